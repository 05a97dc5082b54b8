"""Scores and clocks from a tick file, laid over a recording that has only prices."""

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from feeds.files.ticks import TickFile
from models.events import Damage, Event, GameListed, GameReleased, GameState, Tick
from models.sports import SPORTS
from models.teams import same_team
from tracker.live.sides import flip


class GivenState(Struct):
    listed: GameListed
    states: list[GameState]


def read_states(file: TickFile, games: Collection[str]) -> tuple[dict[str, GivenState], list[Damage]]:
    """The state rows of these games, and the file's damage."""
    given: dict[str, GivenState] = {}
    damage = []
    for tick in file.ticks(state_source="state file"):
        for event in tick:
            if isinstance(event, GameListed) and event.game in games:
                given.setdefault(event.game, GivenState(event, [])).listed = event
            elif isinstance(event, GameState) and event.game in given:
                given[event.game].states.append(event)
            elif isinstance(event, Damage):
                damage.append(event)
    return {game: found for game, found in given.items() if found.states}, damage


def with_state(ticks: Iterator[Tick], given: Mapping[str, GivenState]) -> Iterator[Tick]:
    """A game's states begin once the recording lists it, and it is not released before the last of them."""
    due: list[tuple[int, int, Event]] = []
    order = count()
    begun: set[str] = set()
    for tick in ticks:
        ts_ns = tick[0].ts_ns
        while due and due[0][0] < ts_ns:
            yield [heapq.heappop(due)[2]]
        events: list[Event] = []
        for event in tick:
            if isinstance(event, GameListed) and event.game in given:
                event = _completed(event, given[event.game].listed)
                if event.game not in begun:
                    begun.add(event.game)
                    for state in _states_from(event, given[event.game]):
                        heapq.heappush(due, (state.ts_ns, next(order), state))
            elif isinstance(event, GameReleased) and event.game in given:
                last_ns = given[event.game].states[-1].ts_ns
                if last_ns > ts_ns:
                    heapq.heappush(due, (last_ns, next(order), replace(event, ts_ns=last_ns)))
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
    return replace(listed, sport=given.sport) if given.sport in SPORTS else listed


def _states_from(listed: GameListed, given: GivenState) -> Sequence[Event]:
    """The states from the listing on, with their sides settled by team. The one then in force is moved up to it."""
    states = [state for state in given.states if state.ts_ns > listed.ts_ns]
    if earlier := len(given.states) - len(states):
        last = given.states[earlier - 1]
        sport = SPORTS.get(listed.sport)
        if sport and sport.clock_runs_on and last.status == "live" and last.elapsed_s is not None:
            last = replace(last, elapsed_s=last.elapsed_s + (listed.ts_ns - last.ts_ns) / 1e9)
        states.insert(0, replace(last, ts_ns=listed.ts_ns))
    return [flip(state) for state in states] if is_swapped(given.listed, listed) else states


def is_swapped(ours: GameListed, theirs: GameListed) -> bool:
    """Whether two listings of a game have its teams the other way round."""

    def matches(home: str, away: str) -> int:
        pairs = ((home, theirs.home), (away, theirs.away))
        return sum(bool(one and other) and same_team(one, other, None, theirs.sport) for one, other in pairs)

    return matches(ours.away, ours.home) > matches(ours.home, ours.away)
