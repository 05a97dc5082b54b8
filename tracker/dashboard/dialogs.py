"""The forms: a bet slip, the staking settings, an alert, and the board's search."""

from collections.abc import Callable
from typing import ClassVar, Final, TypeVar

import msgspec
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Label

from models.errors import InputError
from models.events import BetEntered, StakingChanged
from models.markets import Pick
from models.signals.policy import Staking
from tracker.alerts.alert import AddAlert, check_room
from tracker.alerts.rules import EXAMPLES, Watched, parse_rule
from tracker.alerts.watching import named_sides
from tracker.dashboard import words
from tracker.dashboard.drawing.canvas import Canvas
from tracker.dashboard.drawing.text import Line, Span, block, wrap
from tracker.dashboard.pages.page import Subject
from tracker.dashboard.slip import Slip, parse_amount
from tracker.dashboard.view import View
from tracker.engine.snapshot import GameSnapshot

T = TypeVar("T")
LONGEST_ENTRY: Final = 120


class Dialog(ModalScreen[T | None]):
    """Fields under a few lines that are drawn again as the user types, and as prices move."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]
    AUTO_FOCUS = "Input"

    def __init__(self, view: View, heading: str, keys: str, fields: dict[str, str]) -> None:
        super().__init__()
        self.view, self._heading, self._keys = view, heading, keys
        self.canvas = Canvas()
        self.fields = {
            name: Input(value, compact=True, max_length=LONGEST_ENTRY, id=name.split()[0].lower())
            for name, value in fields.items()
        }
        self.error = ""

    def compose(self) -> ComposeResult:
        with Vertical() as form:
            form.border_title, form.border_subtitle = self._heading, self._keys
            yield self.canvas
            for name, field in self.fields.items():
                yield Horizontal(Label(name), field)

    def on_mount(self) -> None:
        self.redraw()
        self.set_interval(0.25, self.redraw)

    def on_input_changed(self) -> None:
        self.error = ""
        self.redraw()

    def on_input_submitted(self) -> None:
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


class SlipDialog(Dialog[BetEntered | Slip]):
    """Takes down a bet if `record`. Otherwise it checks a price, and returns its slip to have that recorded."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-5)"),
        Binding("pagedown", "move(5)"),
    ]

    def __init__(self, slip: Slip, *, record: bool) -> None:
        fields = slip.suggestion() if record else {"Price": ""}
        keys = f"↑↓ selection · {'Tab field · Enter record' if record else 'Enter record it as a bet'} · Esc close"
        super().__init__(slip.view, "Record a bet that you placed" if record else "Your own price", keys, fields)
        self._slip, self._record = slip, record
        self.fields["Price"].placeholder = "2.5, +150, 6/4 or 40%"

    def action_move(self, rows: int) -> None:
        self._slip.cursor.move(rows)
        self._suggest()

    def on_click(self, event: events.Click) -> None:
        event.stop()
        if callable(click := self.canvas.click_at(*(event.screen_offset - self.canvas.region.offset))):
            click()
            self._suggest()

    def draw(self, width: int) -> list[Line]:
        height = min(self.app.size.height - len(self.fields) - 3, 20)
        return self._slip.draw({name: field.value for name, field in self.fields.items()}, self.error, width, height)

    def submit(self) -> None:
        if self._record:
            self.dismiss(self._slip.bet(*(field.value for field in self.fields.values())))
        else:
            self._slip.keep_price(self.fields["Price"].value)
            self.dismiss(self._slip)

    def _suggest(self) -> None:
        """A price typed for one selection must not be judged as another's."""
        for name, value in (self._slip.suggestion() if self._record else {"Price": ""}).items():
            self.fields[name].value = value
        self.redraw()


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
