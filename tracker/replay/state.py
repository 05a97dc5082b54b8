"""Scores and clocks from a tick file, laid over a recording that has only prices."""

import heapq
from collections.abc import Iterator, Mapping
from itertools import count
from typing import TYPE_CHECKING

from msgspec.structs import replace

from models.events import SECOND_NS, Damage, Doubt, Event, GameListed, GameReleased, GameState, Prices, Tick
from models.sports import SPORTS, sport_named
from tracker.live.matching import is_flipped
from tracker.live.sides import flip
from tracker.replay.lag import earliest_ns, shift_states

if TYPE_CHECKING:
    from feeds.files.ticks.games import TickGame


def with_state(ticks: Iterator[Tick], given: Mapping[str, "TickGame"], lag_s: float) -> Iterator[Tick]:
    """A game's states begin once the recording lists it, and it is not released before the last of them."""
    due: list[tuple[int, int, Event]] = []
    order = count()
    ends_ns: dict[str, int] = {}  # by game: when its last state is due
    for tick in ticks:
        ts_ns = tick[0].ts_ns
        while due and due[0][0] < ts_ns:
            yield [heapq.heappop(due)[2]]
        if len(tick) == 1 and type(tick[0]) is Prices and not (due and due[0][0] == ts_ns):
            yield tick
            continue
        events: list[Event] = []
        for event in tick:
            if isinstance(event, GameListed) and event.game in given:
                event = _completed(event, given[event.game].listing)
                if event.game not in ends_ns:
                    for added in _events_from(event, given[event.game], lag_s):
                        heapq.heappush(due, (added.ts_ns, next(order), added))
                        ends_ns[event.game] = added.ts_ns
            elif isinstance(event, GameReleased) and (end_ns := ends_ns.get(event.game, 0)) >= ts_ns:
                heapq.heappush(due, (end_ns, next(order), replace(event, ts_ns=end_ns)))
                continue
            events.append(event)
        while due and due[0][0] <= ts_ns:
            events.append(heapq.heappop(due)[2])
        if events:
            yield events
    yield from ([event] for *_, event in sorted(due))


def _completed(listed: GameListed, given: GameListed) -> GameListed:
    """Take from the state file the names that the recording lacks, and its word for the sport."""
    if given.home and given.away and (not listed.home or listed.home.isdecimal()):
        listed = replace(listed, home=given.home, away=given.away)
    sport = given.sport if given.sport in SPORTS or not listed.sport else listed.sport
    return replace(listed, sport=sport, real_times=listed.real_times and given.real_times)


def _events_from(listed: GameListed, given: "TickGame", lag_s: float) -> list[Event]:
    """The state file's complaints, then its states from the listing on, with their sides settled by team.

    The state then in force is moved up to the listing.
    """
    events = [event for tick in given.ticks(state_source="state file") for event in tick]
    recorded = [event for event in events if isinstance(event, GameState)]
    shifted = shift_states(recorded, lag_s, not_before_ns=earliest_ns(listed.ts_ns))
    states = [state for state in shifted if state.ts_ns > listed.ts_ns]
    if earlier := len(shifted) - len(states):
        last = shifted[earlier - 1]
        if sport_named(listed.sport).clock_runs_on and last.status == "live" and last.elapsed_s is not None:
            last = replace(last, elapsed_s=last.elapsed_s + (listed.ts_ns - last.ts_ns) / SECOND_NS)
        states.insert(0, replace(last, ts_ns=listed.ts_ns))
    complaints = [replace(event, ts_ns=listed.ts_ns) for event in events if isinstance(event, Damage | Doubt)]
    if is_flipped(given.listing, listed):
        return [*complaints, *(flip(state, listed.sport) for state in states)]
    return [*complaints, *states]
