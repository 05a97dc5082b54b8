"""The plain values that pass between the valuation stage and a sport's model."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from models.events import GameState, Quote
from models.markets import Pick, Priced, Prior


class Moment(Struct, frozen=True, gc=False):
    """What a model is given to read the market by."""

    priced: Sequence[Priced]
    state: GameState
    left: float  # the share of the game's scoring still to come
    closing: Prior | None  # the market's view before the start; None until then
    memory: object = None  # what `GameModel.estimates` last returned for this game
    league: str = ""  # for a model whose usual figures depend on it, until `closing` is known


class Clues(NamedTuple):
    """What there is to infer a score or a clock from."""

    now_ns: int
    kick_off_ns: int  # as well as it is known
    quotes: Sequence[tuple[Pick, Quote]]  # the current ones that the full-time score settles
    exchange: bool  # some of them are an exchange's
    sided: bool  # the game has had a market that depends on which side scores
    winners: Sequence[Pick]  # selections that a venue has already paid out on
    closing: Prior | None
    reported: tuple[int, int] | None  # the last score that a feed gave
    inferred: tuple[int, int]  # and the last one worked out


class Estimates(Struct, frozen=True, gc=False):
    """What prices imply beyond who wins, as columns of the `estimates` table. None is unknown or meaningless."""

    implied_vol: float | None = None
    implied_vol_raw: float | None = None  # from this tick's prices alone
    implied_vol_se: float | None = None
    rate_home: float | None = None  # goals still to come
    rate_away: float | None = None
    rate_home_se: float | None = None
    rate_away_se: float | None = None
    margin: float | None = None  # the final margin that the market expects
    serve_home: float | None = None  # the chance of winning a point on serve
    serve_away: float | None = None


class Surprise(NamedTuple):
    """The market's expected margin less the model's, in units of the least move that suggests unreported news."""

    size: float
    error: float
