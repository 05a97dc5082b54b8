"""Moves a recording's scores and clocks in time, to see what a slower or faster score feed would have done."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Final

from msgspec.structs import replace

from feeds.files.ticks.columns import MAX_LAG_S
from models.errors import InputError
from models.events import SECOND_NS, Doubt, Event, GameReleased, GameState, Prices, Tick
from models.times import MILLISECOND_NS
from tracker.live.joiner import STATE_TOPICS

UNDER_WAY_S: Final = 60.0  # a first report with more game clock than this is not the start


def check_lag(lag_s: float) -> None:
    if not abs(lag_s) <= MAX_LAG_S:
        raise InputError(f"--score-lag is {lag_s:g}; it must be from -{MAX_LAG_S:g} to {MAX_LAG_S:g} seconds")


def lag_warning(lag_s: float) -> str:
    return f"an experiment: scores arrive {-lag_s:g} s early, as no feed's do, so no edge or profit here is real"


def earliest_ns(first_tick_ns: int) -> int:
    """No state is brought forward beyond this, so that a game's first prices are seen as they were."""
    return first_tick_ns + MILLISECOND_NS


def shift_states(states: list[GameState], lag_s: float, *, not_before_ns: int) -> list[GameState]:
    """One game's states, each `lag_s` later."""
    if not (lag_ns := round(lag_s * SECOND_NS)):
        return states
    moved = [_moved(state, _due_ns(state.ts_ns, lag_ns, not_before_ns)) for state in states]
    return _stand_in(states[0], lag_ns) + moved


def shift_ticks(ticks: Iterator[Tick], lag_s: float) -> Iterator[Tick]:
    """The same ticks with every reported state, and every doubt about one, `lag_s` later. Prices keep their times.

    A game is not released before its last state.
    """
    return _Shift(round(lag_s * SECOND_NS)).ticks(ticks) if lag_s else ticks


class _Shift:
    """Holds events until nothing still to come can be moved ahead of them."""

    def __init__(self, lag_ns: int) -> None:
        self._lag_ns = lag_ns
        self._held: list[tuple[int, int, list[Event]]] = []  # by time, then in order of arrival
        self._order = count()
        self._first_ns: dict[str, int] = {}  # by game: its first tick
        self._last_due_ns: dict[str, int] = {}  # by game: when its latest state is due

    def ticks(self, ticks: Iterable[Tick]) -> Iterator[Tick]:
        held, late = self._held, self._lag_ns > 0
        for tick in ticks:
            ts_ns = tick[0].ts_ns
            if late and len(tick) == 1 and type(tick[0]) is Prices and not (held and held[0][0] <= ts_ns):
                yield tick
                continue
            if staying := [kept for event in tick for kept in self._place(event)]:
                heapq.heappush(held, (ts_ns, next(self._order), staying))
            while held and held[0][0] <= (ts_ns if late else ts_ns + self._lag_ns - 1):
                yield from self._take_earliest()
        while held:
            yield from self._take_earliest()

    def _place(self, event: Event) -> Iterable[Event]:
        """Hold an event that moves, and return what stays at its time."""
        game = getattr(event, "game", None)
        if game is None:
            return (event,)
        first_ns = self._first_ns.setdefault(game, event.ts_ns)
        if isinstance(event, GameReleased):
            del self._first_ns[game]
            due_ns = self._last_due_ns.pop(game, 0)
            if due_ns <= event.ts_ns:
                return (event,)
            self._hold(replace(event, ts_ns=due_ns))
            return ()
        if not _is_from_score_feed(event):
            return (event,)
        is_first = game not in self._last_due_ns
        due_ns = self._last_due_ns[game] = _due_ns(event.ts_ns, self._lag_ns, earliest_ns(first_ns))
        if due_ns == event.ts_ns:
            return (event,)
        if not isinstance(event, GameState):
            self._hold(replace(event, ts_ns=due_ns))
            return ()
        self._hold(_moved(event, due_ns))
        return _stand_in(event, self._lag_ns) if is_first else ()

    def _hold(self, event: Event) -> None:
        heapq.heappush(self._held, (event.ts_ns, next(self._order), [event]))

    def _take_earliest(self) -> Iterator[Tick]:
        """Everything due at the earliest time. A state joins its game's prices of that time in one tick."""
        ts_ns, _, first = heapq.heappop(self._held)
        due = [first]
        while self._held and self._held[0][0] == ts_ns:
            due.append(heapq.heappop(self._held)[2])
        yield from _fold(due) if len(due) > 1 else due


def _fold(due: list[list[Event]]) -> list[list[Event]]:
    """Join the ticks of one moment that are about the same game, with any release last."""
    by_game: dict[object, list[Event]] = {}
    for place, events in enumerate(due):
        by_game.setdefault(getattr(events[-1], "game", None) or place, []).extend(events)
    return [sorted(events, key=lambda event: isinstance(event, GameReleased)) for events in by_game.values()]


def _is_from_score_feed(event: Event) -> bool:
    if isinstance(event, Doubt):
        return event.topic.endswith(STATE_TOPICS)
    return isinstance(event, GameState) and not event.inferred


def _due_ns(ts_ns: int, lag_ns: int, not_before_ns: int) -> int:
    return max(ts_ns + lag_ns, min(ts_ns, not_before_ns))


def _moved(state: GameState, ts_ns: int) -> GameState:
    return replace(state, ts_ns=ts_ns, source_ns=state.source_ns and state.source_ns + ts_ns - state.ts_ns)


def _stand_in(first: GameState, lag_ns: int) -> list[GameState]:
    """For a game met in play: that it has begun, with no score. Its prices would otherwise pass for pre-game ones."""
    played = first.home_score or first.away_score or (first.elapsed_s or 0) > UNDER_WAY_S or (first.period or 0) > 1
    if lag_ns > 0 and played and first.status not in ("pre", "final", "void"):
        return [GameState(first.ts_ns, first.game, "live", source=first.source)]
    return []
