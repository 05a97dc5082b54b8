"""What can be bet on, and how a final score settles it."""

from functools import lru_cache
from typing import Any, Final, Literal, NamedTuple

from msgspec import Struct

Kind = Literal["moneyline", "spread", "total", "score", "btts", "other"]

FULL_TIME: Final = "full"
SHORTENED: Final = "shortened"  # among results by period, in place of full time: a game stopped early that stands
MAX_LINE: Final = 1000.0
OTHER_SCORES: Final = ("other_home", "other_draw", "other_away")


class Market(Struct, frozen=True, cache_hash=True):
    """One book of mutually exclusive selections, the same at every venue that offers it.

    | kind      | selections                                                                      |
    | --------- | ------------------------------------------------------------------------------- |
    | moneyline | home, away, and draw if `three_way`; a tie pushes a two-way moneyline           |
    | spread    | home, away; `line` is the home side's handicap                                  |
    | total     | over, under; `line` is the total                                                |
    | score     | `2-1` and the like; `other_home`, `other_draw`, `other_away` or one `other`     |
    | btts      | yes, no                                                                         |
    | other     | the venue's own names or ids; `name` tells such markets apart; never modelled   |
    """

    kind: Kind
    line: float | None = None
    period: str = FULL_TIME  # anything else, such as "first_half", is tracked and never fitted
    three_way: bool = False
    name: str = ""

    @property
    def modelled(self) -> bool:
        """Whether the full-time score settles this market."""
        return self.period == FULL_TIME and self.kind != "other"

    @property
    def tells_teams_apart(self) -> bool:
        """Whether its prices depend on which team scores."""
        return self.kind not in ("total", "btts")

    @property
    def label(self) -> str:
        """The `market` column of the history: the kind, or the name of a market of no known kind."""
        return self.name if self.kind == "other" else self.kind

    @property
    def sides(self) -> tuple[str, ...]:
        """The selections of a whole book, or none where the venue chooses them."""
        return ("home", "draw", "away") if self.three_way else _SIDES.get(self.kind, ())

    def line_of(self, selection: str) -> float | None:
        """The selection's own handicap, or the total."""
        if self.kind == "spread" and selection == "away" and self.line is not None:
            return 0.0 - self.line
        return self.line

    def describe(self, selection: str) -> str:
        """Name a selection as a bettor would: `home -3.5`, `over 2.5`, `score 2-1`."""
        line = self.line_of(selection)
        if line is not None:
            text = f"{selection} {line:g}" if self.kind == "total" else f"{selection} {line:+g}"
        else:
            text = selection if self.kind == "moneyline" else f"{self.label} {selection}"
        return text if self.period == FULL_TIME else f"{text} ({self.period})"


_SIDES: Final[dict[str, tuple[str, ...]]] = {
    "moneyline": ("home", "away"),
    "spread": ("home", "away"),
    "total": ("over", "under"),
    "btts": ("yes", "no"),
}

TWO_WAY: Final = Market("moneyline")
THREE_WAY: Final = Market("moneyline", three_way=True)
REGULATION: Final = Market("moneyline", period="regulation", three_way=True)  # a 1X2 where overtime follows a draw
SCORE: Final = Market("score")
BTTS: Final = Market("btts")


class Pick(NamedTuple):
    """One selection of one market. `listed` is needed only for an "any other" score."""

    market: Market
    selection: str
    listed: tuple[str, ...] = ()


class Priced(NamedTuple):
    """What a market says of one pick: one over its fair odds, and the standard error of that."""

    pick: Pick
    probability: float
    error: float


class Prior(NamedTuple):
    """Each side's expected goals or points over a whole game, as seen before it began."""

    home: float
    away: float
    dependence: float = 0.0  # soccer: the joint fit's term for draws
    margin_sd: float | None = None  # other sports: the spread of margins that the prices gave


def spread(selection: str, line: float, period: str = FULL_TIME) -> Market:
    """The spread market in which `selection` has the handicap `line`."""
    return Market("spread", 0.0 + line if selection == "home" else 0.0 - line, period)


def total(line: float, period: str = FULL_TIME) -> Market:
    return Market("total", 0.0 + line, period)


def is_line(line: float) -> bool:
    """Whether a handicap or a total is one that could be offered: in steps of 0.25, and not absurd or NaN."""
    return abs(line) <= MAX_LINE and line * 4 % 1 == 0


def market_of(
    label: str, selection: str, line: float | None, three_way: bool = False, period: str = FULL_TIME
) -> Market:
    """The market that a row of the history names."""
    if label == "spread":
        return spread(selection, line or 0.0, period)
    if label == "total":
        return total(line or 0.0, period)
    if label == "moneyline":
        return Market("moneyline", period=period, three_way=three_way or selection == "draw")
    if label in ("score", "btts"):
        return Market("score" if label == "score" else "btts", period=period)
    return Market("other", line, period, name=label)


@lru_cache(maxsize=4096)
def pick_of(market: Market, selection: str, listed: tuple[str, ...]) -> Pick:
    """A pick that carries the market's selections only if it needs them, so that equal bets compare equal."""
    return Pick(market, selection, listed if market.kind == "score" and selection.startswith("other") else ())


@lru_cache(maxsize=1024)
def parse_score(selection: str) -> tuple[int, int] | None:
    """Read `2-1` as (2, 1); None for any other selection."""
    home, _, away = selection.partition("-")
    return (int(home), int(away)) if home.isdecimal() and away.isdecimal() else None


def settle(market: Market, selection: str, margin: Any, points: Any, listed: tuple[str, ...] = ()) -> Any:
    """Grade a back bet: 1 won, 0.5 half won, 0 pushed, -0.5 half lost, -1 lost.

    `margin` is home minus away and `points` is home plus away, as numbers or numpy arrays. `listed` is every selection
    of a score market, which says what its "any other" cells hold.
    """
    if market.kind == "score":
        return 2.0 * _score_wins(selection, margin, points, listed) - 1.0
    if market.kind == "btts":
        return (2.0 * (points > abs(margin)) - 1.0) * (1 if selection == "yes" else -1)
    if market.three_way:
        return 2.0 * _result_is(selection, margin) - 1.0
    line = market.line or 0.0
    clear_by = points - line if market.kind == "total" else margin + line
    if selection in ("away", "under"):
        clear_by = -clear_by
    if (line * 4) % 2 == 1:  # a quarter line splits the stake over its two neighbours
        return (_sign(clear_by - 0.25) + _sign(clear_by + 0.25)) / 2
    return _sign(clear_by)


def _sign(value: Any) -> Any:
    return 1.0 * (value > 0) - 1.0 * (value < 0)


def _result_is(side: str, margin: Any) -> Any:
    return margin > 0 if side == "home" else margin < 0 if side == "away" else margin == 0


def _score_wins(selection: str, margin: Any, points: Any, listed: tuple[str, ...]) -> Any:
    if score := parse_score(selection):
        return (margin == score[0] - score[1]) & (points == score[0] + score[1])
    wins = points >= 0 if selection == "other" else _result_is(selection.removeprefix("other_"), margin)
    for home, away in filter(None, map(parse_score, listed)):
        wins = wins & ((margin != home - away) | (points != home + away))
    return wins
