"""What the dashboard asks of whatever it is showing: a live run, a recorder elsewhere, or a replay."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Final, Literal, NamedTuple, TypeAlias

from models.events import SECOND_NS, BetStored, StakingChanged
from tracker.alerts.alert import AlertCommand
from tracker.dashboard.state import DashboardState

QUIET_NS: Final = 1200 * SECOND_NS  # a game that has been silent this long is no longer taken to be in play

UserEvent: TypeAlias = BetStored | StakingChanged
Command: TypeAlias = StakingChanged | AlertCommand  # a live run hears of bets only from the store
LandmarkKind: TypeAlias = Literal["start", "goal", "signal"]


class Landmark(NamedTuple):
    """A moment of a replay that the viewer can jump to."""

    ts_ns: int
    kind: LandmarkKind
    game: str


class Source(ABC):
    """Keeps `state` up to date while `run` runs, and takes the user's commands."""

    state: DashboardState
    mode: str  # the word in the screen's corner
    problem = ""  # why no data is coming, while none is

    @property
    @abstractmethod
    def now_ns(self) -> int: ...

    @abstractmethod
    def refresh(self) -> None:
        """Bring `state` up to now, for a drawing."""

    @abstractmethod
    def submit(self, command: Command) -> None:
        """Raises `InplayError` if it can't be carried out."""

    @abstractmethod
    async def run(self) -> None: ...

    @abstractmethod
    def stop(self) -> None:
        """Make `run` return."""


class Replay(Source):
    """A source in which the viewer can move through time."""

    speed: float
    paused: bool
    held: bool  # by a dialog
    jumps: int  # how often it has moved other than by playing

    @abstractmethod
    def submit(self, command: Command | BetStored) -> None:
        """A bet stays on the screen."""

    @property
    @abstractmethod
    def seeking(self) -> bool: ...

    @property
    @abstractmethod
    def at_end(self) -> bool: ...

    @property
    @abstractmethod
    def all_read(self) -> bool: ...

    @property
    @abstractmethod
    def ticks(self) -> tuple[int, int]:
        """How many have been played, and how many read."""

    @property
    @abstractmethod
    def landmarks(self) -> Sequence[Landmark]: ...

    @abstractmethod
    def share_at(self, ts_ns: int) -> float:
        """Where a time lies on the timeline of what has been read, from 0 to 1."""

    @abstractmethod
    def seek_share(self, share: float) -> None: ...

    @abstractmethod
    def seek_by(self, seconds: float) -> None: ...

    @abstractmethod
    def step(self, direction: int) -> None: ...

    @abstractmethod
    def restart(self) -> None: ...

    @abstractmethod
    def change_speed(self, steps: int) -> None: ...

    @abstractmethod
    def jump(
        self, kind: LandmarkKind, direction: int, game: str | None, on_arrival: Callable[[Landmark | None], object]
    ) -> None:
        """Pause at the next landmark that way, of one game or of any. `on_arrival` is told which, if there is one."""
