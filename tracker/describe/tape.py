"""Why did it move: a game's scores, cards, suspensions and large moves, in the order in which they happened."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from copy import copy
from enum import StrEnum
from itertools import pairwise
from typing import Final, NamedTuple

from msgspec.structs import replace

from models.events import SECOND_NS, GameState, Side
from models.markets import FULL_TIME
from models.names import Teams
from models.rows import EstimateRow, QuoteRow
from models.rules import SIDES, Sport, score_of
from tracker.describe.moves import LARGE, QUICK_NS, Move, MoveFinder, Point, Price

NEWS_BEFORE_NS: Final = 60 * SECOND_NS  # a score this long before a move may be its cause
NEWS_AFTER_NS: Final = 120 * SECOND_NS  # and so may one reported this long after it, since scores come late
TAPE_NOTE: Final = (
    f"A move is {100 * LARGE:.0f} points or more within {QUICK_NS // SECOND_NS} s. Each venue is timed at half of "
    "its own move, by when the price reached this machine, so a slow feed looks like a slow venue."
)


class Happening(StrEnum):
    SCORE = "score"
    CARD = "card"
    PERIOD = "period"
    SUSPENSION = "suspension"
    MOVE = "move"


class Entry(NamedTuple):
    """One line of a game's tape."""

    ts_ns: int
    kind: Happening
    what: str
    detail: str = ""
    clock: str = ""  # the game's, as last reported


class Suspension(NamedTuple):
    ts_ns: int
    venue: str
    ended_ns: int | None = None


class _News(NamedTuple):
    """A change of the score or a card, which may explain a move."""

    ts_ns: int
    favours: Side
    name: str


class PriceLog:
    """The moves and suspensions of the market on who wins. Give it a game's quotes in time order."""

    def __init__(self, most: int | None = None) -> None:
        self._finder = MoveFinder(most)
        self._ended: deque[Suspension] = deque(maxlen=most)
        self._suspended: dict[str, int] = {}  # since when, by venue
        self._three_way = False

    @property
    def moves(self) -> list[Move]:
        return self._finder.moves

    @property
    def suspensions(self) -> list[Suspension]:
        return [*self._ended, *(Suspension(ts_ns, venue) for venue, ts_ns in self._suspended.items())]

    def copy(self) -> "PriceLog":
        twin = copy(self)
        twin._finder, twin._ended, twin._suspended = self._finder.copy(), self._ended.copy(), dict(self._suspended)
        return twin

    def add(self, row: QuoteRow) -> None:
        if row.market != "moneyline" or row.period != FULL_TIME or (self._three_way and not row.three_way):
            return
        self._three_way = row.three_way  # beside a 1X2, a two-way moneyline is draw no bet
        if row.status == "suspended":
            self._suspended.setdefault(row.venue, row.ts_ns)
            return
        if row.venue in self._suspended:
            self._ended.append(Suspension(self._suspended.pop(row.venue), row.venue, row.ts_ns))
        if row.probability is not None and row.selection in SIDES:
            self._finder.add(Price(row.venue, row.selection), Point(row.ts_ns, row.probability))


def tape(
    states: Sequence[GameState], prices: PriceLog, sport: Sport, teams: Teams, estimates: Sequence[EstimateRow] = ()
) -> list[Entry]:
    """The earliest first. `estimates` give the clock between two states."""
    states = list(_without_gaps(states))
    news = [item for before, after in pairwise(states) for item in _news(before, after, sport)]
    entries = [entry for before, after in pairwise(states) for entry in _play(before, after, sport, teams)]
    entries += map(_suspension, prices.suspensions)
    entries += (_move(move, news, teams) for move in prices.moves)
    entries.sort(key=lambda entry: entry.ts_ns)
    return [entry._replace(clock=_clock_at(entry.ts_ns, states, estimates, sport)) for entry in entries]


def _without_gaps(states: Sequence[GameState]) -> Iterator[GameState]:
    """Once a score has been seen, a state in play with none is only a gap in the data, as after a restart."""
    seen = False
    for state in states:
        scored = state.status != "pre" and score_of(state) is not None
        if scored or not seen or state.status not in ("pre", "live"):
            yield state
        seen |= scored


def _clock_at(ts_ns: int, states: Sequence[GameState], estimates: Sequence[EstimateRow], sport: Sport) -> str:
    if not (reported := bisect_right(states, ts_ns, key=lambda state: state.ts_ns)):
        return ""
    state = states[reported - 1]
    if estimated := bisect_right(estimates, ts_ns, key=lambda row: row.ts_ns):
        row = estimates[estimated - 1]
        state = replace(state, elapsed_s=row.elapsed) if row.elapsed and row.ts_ns > state.ts_ns else state
    return sport.show_clock(state)


def _gains(before: GameState, after: GameState) -> dict[Side, int]:
    old, new = score_of(before), score_of(after)
    if old is None or new is None or before.status == "pre":
        return {}
    return {side: now - then for side, then, now in zip(SIDES, old, new, strict=True) if now != then}


def _sent_off(before: GameState, after: GameState) -> list[Side]:
    cards = ((after.home_reds or 0) - (before.home_reds or 0), (after.away_reds or 0) - (before.away_reds or 0))
    return [side for side, more in zip(SIDES, cards, strict=True) if more > 0]


def _news(before: GameState, after: GameState, sport: Sport) -> Iterator[_News]:
    """A score that was inferred from the prices explains nothing about them."""
    if gains := {} if after.inferred else _gains(before, after):
        favours: Side = "home" if gains.get("home", 0) > gains.get("away", 0) else "away"
        yield _News(after.ts_ns, favours, sport.show_score(after))
    for side in _sent_off(before, after):
        yield _News(after.ts_ns, "away" if side == "home" else "home", "the red card")


def _play(before: GameState, after: GameState, sport: Sport, teams: Teams) -> Iterator[Entry]:
    """In a sport that scores too often to list, only the score at each new period."""
    gains, source = _gains(before, after), "inferred from the prices" if after.inferred else ""
    if any(points < 0 for points in gains.values()):
        yield Entry(after.ts_ns, Happening.SCORE, f"Score back to {sport.show_score(after)}", source)
    elif gains and sport.big_score:
        scorers = " and ".join(map(teams.name_of, gains))
        yield Entry(after.ts_ns, Happening.SCORE, f"{sport.show_score(after)} {scorers}", source)
    for side in _sent_off(before, after):
        yield Entry(after.ts_ns, Happening.CARD, f"Red card {teams.name_of(side)}")
    if after.status != before.status and after.status == "suspended":
        yield Entry(after.ts_ns, Happening.SUSPENSION, "Play suspended")
    elif name := _stage_begun(before, after, sport):
        yield Entry(after.ts_ns, Happening.PERIOD, f"{name} {sport.show_score(after)}".strip())


def _stage_begun(before: GameState, after: GameState, sport: Sport) -> str:
    if after.status != before.status and after.status in ("final", "void"):
        return after.status.capitalize()
    if after.status == "live" and before.status == "pre":
        return "Under way" if (after.period or 1) == 1 else ""
    return (
        f"{sport.period_name(after.period)} starts"
        if before.period and after.period and after.period > before.period
        else ""
    )


def _suspension(suspension: Suspension) -> Entry:
    ended_ns = suspension.ended_ns
    length = "" if ended_ns is None else f"for {_seconds(ended_ns - suspension.ts_ns)}"
    return Entry(suspension.ts_ns, Happening.SUSPENSION, f"{suspension.venue} suspended", length)


def _move(move: Move, news: Sequence[_News], teams: Teams) -> Entry:
    first, *others = move.arrivals
    together = [arrival.venue for arrival in move.arrivals if arrival.ts_ns == first.ts_ns]
    lead = f"{' and '.join(together)}{' together' if len(together) > 1 else ' first' if others else ''}"
    parts = [lead, *(f"{late.venue} +{_seconds(late.ts_ns - first.ts_ns)}" for late in move.arrivals[len(together) :])]
    causes = [
        item
        for item in news
        if item.favours == move.favours and -NEWS_BEFORE_NS <= item.ts_ns - move.ts_ns <= NEWS_AFTER_NS
    ]
    if cause := min(causes, key=lambda item: abs(item.ts_ns - move.ts_ns), default=None):
        gap_ns = cause.ts_ns - move.ts_ns
        when = f"{_seconds(abs(gap_ns))} {'before' if gap_ns > 0 else 'after'}" if gap_ns else "with"
        parts.append(f"{when} {cause.name}")
    what = f"{teams.name_of(move.side)} {move.before:.0%} → {move.after:.0%}"
    return Entry(move.ts_ns, Happening.MOVE, what, ", ".join(parts))


def _seconds(length_ns: int) -> str:
    seconds = length_ns / SECOND_NS
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
