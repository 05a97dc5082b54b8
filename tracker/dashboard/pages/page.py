"""What the app asks of a screen."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from models.markets import Pick
from models.rows import SignalRow
from tracker.dashboard.drawing.table import Cursor
from tracker.dashboard.drawing.text import Line
from tracker.dashboard.view import View


class Subject(NamedTuple):
    """What a bet slip opens on."""

    game: str
    pick: Pick | None = None
    signal: SignalRow | None = None


class Page(ABC):
    def __init__(self, view: View) -> None:
        self.view = view
        self.cursor: Cursor[Any] = Cursor()

    @abstractmethod
    def draw(self, width: int, height: int) -> list[Line]:
        """Exactly `height` lines."""

    def move(self, rows: int) -> None:
        self.cursor.move(rows)

    def turn(self, steps: int) -> None:  # noqa: B027
        """Go to another of its views, if it has several."""

    def subject(self) -> Subject | None:
        return Subject(self.view.game.id) if self.view.game else None

    def open(self) -> None:
        if subject := self.subject():
            self.view.open_game(subject.game)

    def click(self, key: object) -> None:
        """The first click chooses a row, and the second opens it."""
        if self.cursor.key == key:
            self.open()
        self.cursor.choose(key)
