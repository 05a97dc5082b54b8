"""The viewer's place in a recording: pause, speed, step and seek. Its engine is a copy, for the screen only."""

import asyncio
import math
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import Final

from msgspec.structs import replace

from models.events import SECOND_NS, BetStored, StakingChanged, Tick
from models.rows import Rows
from models.strategy import Strategy
from tracker.alerts.alert import AlertCommand
from tracker.alerts.desk import AlertDesk
from tracker.dashboard.source import Command, Landmark, LandmarkKind, Replay, UserEvent
from tracker.engine import EngineSetup
from tracker.settings import Settings
from tracker.viewing.buffer import ReplayBuffer
from tracker.viewing.player import Player

DEFAULT_SPEED: Final = 20.0
SPEEDS: Final = (1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 300.0, 1000.0, math.inf)
LEAD_IN_NS: Final = 30 * SECOND_NS
LONGEST_WAIT_S: Final = 5.0  # on the wall, for the next tick
LONGEST_SILENCE_S: Final = 120.0  # a shorter one is played through at any speed
SLICE_S: Final = 0.012  # of work between chances for the screen to answer a key
IDLE_S: Final = 0.03


class Playback(Replay):
    """Plays a recording at the viewer's pace."""

    mode = "REPLAY"

    def __init__(
        self,
        ticks: Iterable[Tick],
        setup: EngineSetup,
        *,
        speed: float | None = None,
        on_rows: Callable[[Rows], None] | None = None,
        alerts: AlertDesk | None = None,
        strategies: Sequence[Strategy] = (),
    ) -> None:
        self.buffer = ReplayBuffer(ticks, Player(setup, strategies), on_rows)
        self._player = self.buffer.checkpoints[0].player.copy()
        self.state = self._player.state
        self.position = self._now_ns = 0
        self.speed = speed or DEFAULT_SPEED
        self.paused = self.held = False
        self.jumps = 0
        self.listeners: list[Callable[[Rows], None]] = []  # given the rows of what is played, not of what is skipped
        self._alerts = alerts or AlertDesk(Settings(), live=False)
        self._shown: tuple[int, int] | None = None  # the position and the time of the last snapshot
        self._wanted: Callable[[], int | None] | None = self._opening  # a time to go to, once it has been read
        self._skip_dead_time = True
        self._stopped = False
        self._staking: StakingChanged | None = None
        self._bets: list[tuple[int, UserEvent]] = []  # each with the position at which it was entered

    @property
    def now_ns(self) -> int:
        return self._now_ns

    @property
    def all_read(self) -> bool:
        return self.buffer.ended

    @property
    def ticks(self) -> tuple[int, int]:
        return self.position, self.buffer.end

    @property
    def landmarks(self) -> Sequence[Landmark]:
        return self.buffer.landmarks

    @property
    def seeking(self) -> bool:
        return self._wanted is not None

    @property
    def at_end(self) -> bool:
        return self.buffer.ended and self.position == self.buffer.end

    def refresh(self) -> None:
        self._show(quietly=False)

    def _show(self, *, quietly: bool) -> None:
        if self._shown != (self.position, self._now_ns):
            self._shown = (self.position, self._now_ns)
            self.state.show(self._player.engine.snapshot(self._now_ns))
            self._alerts.check(self.state.snapshot, quietly=quietly)
        self.state.alerts, self.problem = self._alerts.status, str(self.buffer.error or "")

    async def run(self) -> None:
        last_s = time.perf_counter()
        async with self._alerts.delivering():
            while not self._stopped:
                now_s = time.perf_counter()
                busy = self.advance(min(now_s - last_s, 1.0))
                last_s = now_s
                await asyncio.sleep(0.002 if busy else IDLE_S)

    def stop(self) -> None:
        self._stopped = True

    def advance(self, wall_s: float, work_s: float = SLICE_S) -> bool:
        """Let `wall_s` pass, working for about `work_s` at most. Says whether there is more to do at once."""
        deadline_s = time.perf_counter() + work_s
        self._go_if_read()
        behind = not (self.paused or self.held or self._wanted) and self._play(wall_s, deadline_s)
        self.buffer.forget_before(self.position)
        if reading := self.buffer.wants_reading(self.position):
            self.buffer.read(deadline_s)
            self._go_if_read()
        return reading or behind

    def submit(self, command: Command | BetStored) -> None:
        self._shown = None
        if isinstance(command, AlertCommand):
            self._alerts.obey(command)
            return
        if isinstance(command, StakingChanged):
            self._staking = command
        else:
            self._bets.append((self.position, command))
        self._apply(command)

    def change_speed(self, steps: int) -> None:
        faster, slower = [s for s in SPEEDS if s > self.speed], [s for s in SPEEDS if s < self.speed]
        self.speed = min(faster, default=self.speed) if steps > 0 else max(slower, default=self.speed)

    def seek(self, ts_ns: int) -> None:
        self._skip_dead_time = ts_ns >= self.now_ns
        self._want(lambda: ts_ns if self.buffer.engine.now_ns > ts_ns or self._read_enough() else None)

    def seek_by(self, seconds: float) -> None:
        """Move by so much of the recording's time, and at least as far as the next tick that way."""
        buffer, ts_ns = self.buffer, self.now_ns + int(seconds * SECOND_NS)
        if seconds > 0 and self.position < buffer.end:
            ts_ns = max(ts_ns, buffer.time_of(self.position))
        elif seconds < 0 and (earlier := bisect_left(buffer.times, self._player.engine.now_ns)):
            ts_ns = min(ts_ns, buffer.times[earlier - 1])
        self.seek(ts_ns)

    def seek_share(self, share: float) -> None:
        """Go to a point on the timeline of what has been read."""
        if lengths := self.buffer.lengths:
            index = bisect_left(lengths, lengths[0] + share * (lengths[-1] - lengths[0]))
            self.seek(self.buffer.times[min(index, len(lengths) - 1)])

    def share_at(self, ts_ns: int) -> float:
        lengths = self.buffer.lengths
        index = max(self.buffer.position_at(ts_ns) - self.buffer.first - 1, 0)
        return (lengths[index] - lengths[0]) / ((lengths[-1] - lengths[0]) or 1) if lengths else 0.0

    def step(self, direction: int) -> None:
        self.paused = True
        self.seek_by(direction / SECOND_NS)

    def restart(self) -> None:
        self._skip_dead_time = True
        self._want(self._opening)

    def jump(
        self, kind: LandmarkKind, direction: int, game: str | None, on_arrival: Callable[[Landmark | None], object]
    ) -> None:
        from_ns = self.now_ns

        def find() -> int | None:
            marks = self.buffer.landmarks[::direction]
            ahead = (mark for mark in marks if direction * (mark.ts_ns - from_ns) > 0 and game in (None, mark.game))
            found = next((mark for mark in ahead if mark.kind == kind), None)
            if found is None and direction > 0 and not self._read_enough():
                return None
            self.paused |= found is not None
            on_arrival(found)
            return found.ts_ns if found else from_ns

        self._want(find)

    def _opening(self) -> int | None:
        """Just before the first game starts, or the first tick if none does."""
        start = next((mark for mark in self.buffer.landmarks if mark.kind == "start"), None)
        return start.ts_ns - LEAD_IN_NS if start else 0 if self._read_enough() else None

    def _read_enough(self) -> bool:
        return not self.buffer.wants_reading(self.position)

    def _want(self, find: Callable[[], int | None]) -> None:
        self._wanted = find
        self._go_if_read()

    def _go_if_read(self) -> None:
        if self._wanted and (ts_ns := self._wanted()) is not None:
            self._wanted = None
            self._go(ts_ns)

    def _go(self, ts_ns: int) -> None:
        buffer = self.buffer
        if not buffer.times:
            return
        ts_ns = min(max(ts_ns, buffer.times[0]), buffer.times[-1])
        target = buffer.position_at(ts_ns)
        checkpoint = buffer.checkpoint_before(target)
        if not checkpoint.position <= self.position <= target:
            self.position, self._player = checkpoint.position, checkpoint.player.copy()
            self.state, self._shown = self._player.state, None
            for event in (self._staking, *(bet for position, bet in self._bets if position <= self.position)):
                if event:
                    self._apply(event)
        while self.position < target:
            self._play_tick()
        self._now_ns = ts_ns
        self.jumps += 1
        self._show(quietly=True)

    def _play(self, wall_s: float, deadline_s: float) -> bool:
        """Play what is due, and say whether some of it had to be left."""
        buffer = self.buffer
        if self.position == buffer.end:
            return False
        if (
            self._skip_dead_time
            and self.position > buffer.first
            and not buffer.in_play[self.position - buffer.first - 1]
        ):
            starts = (mark.ts_ns for mark in buffer.landmarks if mark.kind == "start" and mark.ts_ns > self.now_ns)
            if (start_ns := next(starts, 0)) - self.now_ns > LONGEST_SILENCE_S * SECOND_NS:
                self._go(start_ns - LEAD_IN_NS)
        due_ns = min(self.now_ns + int(wall_s * min(self.speed, 1e9) * SECOND_NS), buffer.times[-1])
        if (
            buffer.time_of(self.position) - self.now_ns
            > max(LONGEST_WAIT_S * self.speed, LONGEST_SILENCE_S) * SECOND_NS
        ):
            due_ns = buffer.time_of(self.position)
        while self.position < buffer.end and buffer.time_of(self.position) <= due_ns:
            self._now_ns = buffer.time_of(self.position)
            rows = self._play_tick()
            for listener in self.listeners:
                listener(rows)
            if time.perf_counter() > deadline_s:
                return True
        self._now_ns = max(due_ns, self.now_ns)
        return False

    def _play_tick(self) -> Rows:
        rows = self._player.play(self.buffer.ticks[self.position - self.buffer.first])
        self.position += 1
        for position, bet in self._bets:
            if position == self.position:
                self._apply(bet)
        return rows

    def _apply(self, event: UserEvent) -> None:
        if isinstance(event, BetStored):
            self._player.take_bet(event.row)
        else:
            self._player.play([replace(event, ts_ns=self._player.engine.now_ns)])
