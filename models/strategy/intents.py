"""What a strategy thinks or wants. Each is checked as it is made, so a mistake is reported at the line that made it."""

from dataclasses import KW_ONLY, dataclass
from enum import IntEnum
from functools import lru_cache
from math import inf
from numbers import Real
from typing import Final, Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from models.errors import InputError
from models.markets import OTHER_SCORES, Market, is_line, market_of, parse_score

_KINDS: Final = ("moneyline", "spread", "total", "score", "btts")


class Basis(IntEnum):
    """What an opinion rests on, each including those before it. It decides which checks on the data apply."""

    PRICES = 1
    STATE = 2  # the score and the clock
    MODEL = 3  # the built-in model


@lru_cache(maxsize=4096)
def named_market(market: "str | Market", selection: str, line: float | None) -> Market:
    """The full-time market that a strategy names, with `line` as the selection's own. A moneyline comes two-way."""
    if isinstance(market, Market):
        return market
    if market not in _KINDS:
        raise InputError(f"{market!r} is not a market: choose from {', '.join(_KINDS)}")
    if (line is None) == (market in ("spread", "total")):
        raise InputError(f"a {market} bet {'needs a line' if line is None else 'has no line'}")
    if line is not None and not is_line(line):
        raise InputError(f"{line!r} is not a line: lines go in steps of 0.25")
    found = market_of(market, selection, line)
    is_score = market == "score" and (parse_score(str(selection)) or selection in ("other", *OTHER_SCORES))
    if not is_score and selection not in found.sides:
        choices = "home, draw, away" if market == "moneyline" else ", ".join(found.sides) or "a score such as 2-1"
        raise InputError(f"{selection!r} is not a selection of {market}: choose from {choices}")
    return found


def _is_between(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= value <= high  # type: ignore[operator]


class _OpinionOptions(Struct, kw_only=True, gc=False):
    """What an `Opinion` takes only as keywords."""

    why: tuple[str, ...] = ()  # short phrases for the signal's explanation
    error: float = 0.0  # a gap smaller than this is not worth flagging
    decorrelated: float | None = None  # a bolder probability, which flags a price and is never staked on
    venue: str | None = None  # judge only this venue's price
    prior_weight: float | None = None  # the opinion's share of the precision, where it is other venues' prices
    basis: Basis = Basis.STATE


class Opinion(_OpinionOptions):
    """A probability that a selection wins, pushes left out. It goes through the weight, the checks and Kelly."""

    market: str | Market
    selection: str
    probability: float
    line: float | None = None

    def __post_init__(self) -> None:
        if type(self.market) is not Market:
            named_market(self.market, self.selection, self.line)
        if type(self.probability) is not float or not 0 <= self.probability <= 1:
            if not _is_between(self.probability, 0, 1):
                raise InputError(f"a probability of {self.probability!r} is not between 0 and 1")
            self.probability = float(self.probability)

    def of_other_side(self, market: Market, selection: str) -> "Opinion":
        """The same opinion, of the other selection in a market of two."""
        bold = None if self.decorrelated is None else 1 - self.decorrelated
        return replace(
            self, market=market, selection=selection, line=None, probability=1 - self.probability, decorrelated=bold
        )


@dataclass(slots=True)
class Order:
    """A paper order. `stake` is the money risked, fees included: for a lay, the liability.

    It fills at the first quote seen after the venue's delay, unless that is past `limit`. With no `venue` it goes to
    the one with the best price.
    """

    market: "str | Market"
    selection: str
    line: float | None = None
    _: KW_ONLY
    stake: float
    side: Literal["back", "lay"] = "back"
    limit: float | None = None  # decimal odds: the lowest to back, or the highest to lay
    venue: str | None = None

    def __post_init__(self) -> None:
        named_market(self.market, self.selection, self.line)
        if not _is_between(self.stake, 1e-9, 1e12):
            raise InputError(f"a stake of {self.stake!r} is not an amount of money above 0")
        if self.side not in ("back", "lay"):
            raise InputError(f"the side {self.side!r} is neither 'back' nor 'lay'")
        if self.limit is not None and not _is_between(self.limit, 1 + 1e-9, inf):
            raise InputError(f"a limit of {self.limit!r} is not decimal odds above 1")
        self.stake = float(self.stake)


@dataclass(slots=True)
class Arbitrage:
    """Bets in one market that can't lose together. They are sized to pay the same, whatever stakes they name."""

    legs: tuple[Order, ...]


Intent: TypeAlias = Opinion | Order | Arbitrage
