"""All that the screens are drawn from: the games now, and the user's choices."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Final, TypeVar

from models.names import Teams
from models.prices.odds import format_odds
from models.signals.policy import Staking
from tracker.dashboard import words
from tracker.dashboard.drawing.table import Cursor
from tracker.dashboard.source import Replay, Source
from tracker.dashboard.state import DashboardState
from tracker.engine.snapshot import GameSnapshot

FLASH_S: Final = 1.2
SLOW_S: Final = 0.7  # how long a chart may lag the figures beside it

T = TypeVar("T")


@dataclass
class View:
    """One terminal's view of a source."""

    source: Source
    label: str = ""
    generated: bool = False
    odds_format: str = "decimal"
    muted: bool = False
    page: str = "board"
    chosen: Cursor[str] = field(default_factory=Cursor)  # the game, on every page
    order: list[str] = field(default_factory=list)  # the games, as the board lists them
    now_ns: int = 0
    _wall_s: float = 0.0
    _jumps: int = 0
    _moves: dict[Hashable, tuple[float, int, float]] = field(default_factory=dict)
    _last_moves: dict[Hashable, tuple[float, int, float]] = field(default_factory=dict)
    _kept: dict[Hashable, tuple[float, int, Any]] = field(default_factory=dict)
    _last_kept: dict[Hashable, tuple[float, int, Any]] = field(default_factory=dict)

    @property
    def state(self) -> DashboardState:
        return self.source.state

    @property
    def staking(self) -> Staking:
        return self.state.snapshot.staking

    @property
    def playback(self) -> Replay | None:
        return self.source if isinstance(self.source, Replay) else None

    @property
    def stopped(self) -> bool:
        """Whether live data has ceased to come, so that nothing shown can be taken to stand."""
        return bool(self.source.problem) and not self.playback

    @property
    def game(self) -> GameSnapshot | None:
        return self.state.games.get(self.chosen.key or "")

    def begin_frame(self, wall_s: float) -> None:
        """Only what the last frame drew is remembered, so nothing grows with the run."""
        self.source.refresh()
        self.now_ns, self._wall_s = self.source.now_ns, wall_s
        self._last_moves, self._moves = self._moves, {}
        self._last_kept, self._kept = self._kept, {}
        if self.playback and self.playback.jumps != self._jumps:
            self._jumps, self._last_moves, self._last_kept = self.playback.jumps, {}, {}

    def forget_drawings(self) -> None:
        self._kept = {}

    def moved(self, key: Hashable, value: float) -> int:
        """1 or -1 while a price that has just risen or fallen should flash, and 0 otherwise."""
        old, direction, since_s = self._last_moves.get(key, (value, 0, 0.0))
        if value != old:
            direction, since_s = (1 if value > old else -1), self._wall_s
        self._moves[key] = (value, direction, since_s)
        return direction if self._wall_s - since_s < FLASH_S else 0

    def slowly(self, key: Hashable, draw: Callable[[], T]) -> T:
        """Reuse something costly until it is `SLOW_S` old and time has moved on."""
        kept = self._last_kept.get(key)
        if kept is None or (self._wall_s - kept[0] >= SLOW_S and kept[1] != self.now_ns):
            kept = (self._wall_s, self.now_ns, draw())
        self._kept[key] = kept
        drawn: T = kept[2]
        return drawn

    def odds(self, odds: float | None) -> str:
        return format_odds(odds, self.odds_format) if odds else words.NOTHING

    def teams(self, game: str) -> Teams:
        known = self.state.games.get(game)
        return known.teams if known else self.state.teams.get(game, Teams())

    def open_game(self, game: str) -> None:
        if game in self.state.games:
            self.chosen.choose(game)
            self.page = "game"
