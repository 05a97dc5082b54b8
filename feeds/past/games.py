"""What a source of past games gives, and why it may give nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import Enum
from typing import Any, Final, NamedTuple, Protocol
from zoneinfo import ZoneInfo

from models.errors import InplayError
from models.events import Event, GameListed, GameState
from models.times import DAY_NS, to_datetime, to_ns

_EASTERN: Final = ZoneInfo("America/New_York")
_CORRECTIONS_NS: Final = 2 * DAY_NS


def day_of(ts_ns: int) -> date:
    """The US Eastern date, under which every source files its games."""
    return to_datetime(ts_ns).astimezone(_EASTERN).date()


def day_start_ns(day: date) -> int:
    return to_ns(datetime.combine(day, time(), _EASTERN))


def day_end_ns(day: date) -> int:
    return day_start_ns(day + timedelta(days=1))


def day_settled_ns(day: date) -> int:
    """From when a list of the day's games can be taken as whole and final."""
    return day_end_ns(day) + _CORRECTIONS_NS


class Reason(Enum):
    """Why a game's prices or plays were left out."""

    FAILED = "the service failed"
    UNREADABLE = "its listing could not be read"
    UNSETTLED = "not settled yet"
    NO_MARKET = "none of the chosen markets is listed"
    NO_PRICES = "no minute prices on any route"
    DOUBTFUL_JOIN = "it may be a game that another feed lists under other names"
    NOT_LISTED = "not listed"
    UNFINISHED = "not played to the end"
    NO_PLAYS = "no plays"
    BAD_TIMES = "too many plays have a missing, repeated or impossible time"
    WRONG_SCORE = "the plays do not reach the final score"
    WRONG_WINNER = "the plays' winner is not the one that was paid"


class Skipped(InplayError):
    """One game's prices or plays can't be used. Nothing is remembered of it, so the next run tries again."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(f"{reason.value} ({detail})" if detail else reason.value)
        self.reason = reason


@dataclass(frozen=True, kw_only=True)
class PastGame:
    """A game as one source lists it. Each source adds what it needs to fetch the rest."""

    listing: GameListed
    final: GameState | None = None  # the result, where the list gives one; its time means nothing

    @property
    def start_ns(self) -> int:
        return self.listing.start_ns or self.listing.ts_ns


class DayList(NamedTuple):
    """One source's games of one day, and the names of any that could not be read."""

    games: Sequence[PastGame]
    unreadable: Sequence[str] = ()


class PriceChoice(NamedTuple):
    """Which markets to fetch, and how to turn a midpoint into an offer."""

    kinds: tuple[str, ...] = ()  # of market; none means all
    half_spread: float | None = None  # None: the usual one for each kind of market

    def wants(self, kind: str) -> bool:
        return not self.kinds or kind in self.kinds

    def keeping(self, earlier: "PriceChoice") -> "PriceChoice":
        """With the markets of an earlier choice too, so that a narrower download takes nothing away."""
        return self._replace(kinds=tuple(sorted({*self.kinds, *earlier.kinds})) if self.kinds and earlier.kinds else ())


class PriceHistory(NamedTuple):
    """One venue's markets through a game."""

    events: list[Event]  # in time order: the terms, the prices, the payouts
    ended_ns: int  # by when the game was over
    missing: int  # contracts that had no prices or have no result yet


class Source(Protocol):
    """Built from a `Client` and a `League`. Events name games by the source's own ids, as a live decoder's do."""

    async def games(self, day: date) -> DayList:
        """The games that start on a day. Days are asked for in order."""


class PriceSource(Source, Protocol):
    async def prices(self, game: Any, choice: PriceChoice) -> PriceHistory:
        """Of a game that `games` gave. Raises `Skipped`."""


class PlaySource(Source, Protocol):
    async def plays(self, game: Any) -> list[GameState]:
        """The state after each play, at the time that it became true, ending with the final. Raises `Skipped`."""
