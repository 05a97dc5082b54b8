"""The forms: what they share, the staking settings, an alert, and the board's search."""

import re
from collections.abc import Callable, Sequence
from typing import ClassVar, Final, TypeVar

import msgspec
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Label

from models.errors import InputError
from models.events import StakingChanged
from models.markets import Pick
from models.signals.policy import Staking
from tracker.alerts.alert import AddAlert, check_room
from tracker.alerts.rules import EXAMPLES, Watched, parse_rule
from tracker.alerts.watching import named_sides
from tracker.dashboard import words
from tracker.dashboard.drawing.canvas import Canvas
from tracker.dashboard.drawing.text import Line, Span, block, wrap
from tracker.dashboard.pages.page import Subject
from tracker.dashboard.view import View
from tracker.engine.snapshot import GameSnapshot

T = TypeVar("T")
LONGEST_ENTRY: Final = 200
_AMOUNT: Final = re.compile(r"[$£€]?\s*((?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d+)?)")


def parse_amount(name: str, text: str) -> float:
    """A comma may only group thousands, so that 12,50 is never taken for 1250."""
    match = _AMOUNT.fullmatch(text.strip())
    if not (match and match[1] and (amount := float(match[1].replace(",", ""))) > 0):
        raise InputError(f"{name}: {text[:20]!r} is not a number above 0, such as 25 or 0.5.")
    return amount


class Dialog(ModalScreen[T | None]):
    """Fields under a few lines that are drawn again as the user types, and as prices move."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("enter", "submit"),
        # With priority, or keys that arrive in one burst with a Tab would go to the field before it.
        Binding("tab", "app.focus_next", priority=True),
        Binding("shift+tab", "app.focus_previous", priority=True),
    ]
    AUTO_FOCUS = "Input"

    def __init__(
        self, view: View, heading: str, keys: str, fields: dict[str, str], rows: Sequence[Sequence[str]] = ()
    ) -> None:
        """`rows` puts fields side by side."""
        super().__init__()
        self.view, self._heading, self._keys = view, heading, keys
        self.canvas = Canvas()
        self.fields = {
            name: Input(value, compact=True, max_length=LONGEST_ENTRY, id=name.split()[0].strip(",").lower())
            for name, value in fields.items()
        }
        self.error = ""
        self._rows = rows or [[name] for name in fields]

    @property
    def texts(self) -> dict[str, str]:
        return {name: field.value for name, field in self.fields.items()}

    @property
    def room(self) -> int:
        """The most lines that `draw` may give."""
        return self.app.size.height - len(self._rows) - 2

    def compose(self) -> ComposeResult:
        with Vertical() as form:
            form.border_title, form.border_subtitle = self._heading, self._keys
            yield self.canvas
            for row in self._rows:
                parts = (part for name in row for part in (Label(name), self.fields[name]))
                yield Horizontal(*parts, classes="several" if len(row) > 1 else "")

    def on_mount(self) -> None:
        self.redraw()
        self.set_interval(0.25, self.redraw)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.error = ""
        self.redraw()

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        try:
            self.submit()
        except InputError as error:
            self.error = str(error)
            self.redraw()

    def redraw(self) -> None:
        lines = self.draw(min(self.app.size.width, 78) - 4)
        self.canvas.styles.height = len(lines)
        self.canvas.show(lines, self.app.theme)

    def draw(self, width: int) -> list[Line]:
        return []

    def submit(self) -> None:
        self.dismiss(None)


class StakingDialog(Dialog[StakingChanged]):
    def __init__(self, view: View) -> None:
        fields = {"Bankroll": f"{view.staking.bankroll:.12g}", "Kelly fraction": f"{view.staking.kelly_fraction:g}"}
        super().__init__(view, "Staking", "Tab field · Enter apply · Esc close", fields)

    def draw(self, width: int) -> list[Line]:
        staking = self.view.staking
        text = (
            f"New stakes are this fraction of full Kelly, capped at {staking.game_cap:.0%} of the bankroll on a game "
            f"and {staking.total_cap:.0%} in all. The change lasts until the run ends"
            f"{', and alters no stored row' if self.view.playback else ''}."
        )
        return [*wrap(text, width, "dim"), *wrap(self.error, width, "bad bold")]

    def submit(self) -> None:
        bankroll, fraction = (parse_amount(name, field.value) for name, field in self.fields.items())
        try:
            msgspec.convert({"bankroll": bankroll, "kelly_fraction": fraction}, Staking)
        except msgspec.ValidationError:
            raise InputError(f"The Kelly fraction can be at most 1, and the bankroll {words.money(1e12)}.") from None
        self.dismiss(StakingChanged(self.view.now_ns, fraction, bankroll))


class AlertDialog(Dialog[AddAlert]):
    """An alert that names the chosen game's team, or no team, is for that game alone."""

    def __init__(self, view: View, subject: Subject | None) -> None:
        self._game = view.state.games.get(subject.game) if subject else None
        text = _suggested_alert(self._game, subject.pick) if self._game and subject else ""
        super().__init__(view, "Set an alert", "Enter set it · Esc close", {"Alert": text})
        self.fields["Alert"].select_on_focus = False

    def draw(self, width: int) -> list[Line]:
        lines = [[Span("Write it as one of these:", "dim")], *([Span(f"  {example}")] for example in EXAMPLES)]
        try:
            game = self._command().game
            scope = f"On {words.title(game, self.view.teams(game))} only." if game else "On any game that it fits."
        except InputError:
            scope = ""
        return [*lines, *block(wrap(self.error or scope, width, "bad bold" if self.error else "good"), width, 3)]

    def submit(self) -> None:
        check_room(self.view.state.alerts)
        self.dismiss(self._command())

    def _command(self) -> AddAlert:
        rule, game = parse_rule(self.fields["Alert"].value), self._game
        if game and not game.over and rule.watched is not Watched.FEED and named_sides(rule, game.teams):
            return AddAlert(rule.text, game.id)
        return AddAlert(rule.text)


def _suggested_alert(game: GameSnapshot, pick: Pick | None) -> str:
    """All but the level, for the chosen selection if an alert can name it, and otherwise for the home side."""
    name = game.listing.home
    if pick and pick.market.modelled and pick.market.kind in ("moneyline", "spread", "total"):
        described = pick.market.describe(pick.selection)
        name = game.teams.name_of(pick.selection) + described.removeprefix(pick.selection)
    return f"{name} price above ".lstrip()


class SearchDialog(ModalScreen[None]):
    """One line over the key bar. The board narrows with each letter."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel")]
    AUTO_FOCUS = "Input"

    def __init__(self, text: str, on_change: Callable[[str], None]) -> None:
        super().__init__()
        self._text, self._on_change = text, on_change

    def compose(self) -> ComposeResult:
        hint = "team, league or sport; Enter keeps it, Esc clears it"
        yield Horizontal(Label("Search"), Input(self._text, hint, compact=True, max_length=LONGEST_ENTRY))

    def on_input_changed(self, event: Input.Changed) -> None:
        self._on_change(event.value)

    def on_input_submitted(self) -> None:
        self.dismiss()

    def action_cancel(self) -> None:
        self._on_change("")
        self.dismiss()
