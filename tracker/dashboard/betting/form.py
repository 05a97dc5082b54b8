"""What the forms for real bets share: their fields, waiting for the desk, and asking about a doubtful bet."""

from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime, time, timedelta
from typing import Any, ClassVar, Final

from msgspec.structs import replace
from textual import events
from textual.binding import Binding, BindingType
from textual.widgets import Input

from feeds.venues import terms_of
from models.errors import InplayError, InputError
from models.events import SECOND_NS
from models.money import Position
from models.rows import BetRow
from tracker.bets import BetSlip, describe_bet
from tracker.dashboard.betting.desk import BetDesk
from tracker.dashboard.dialogs import Dialog
from tracker.dashboard.drawing.table import Cursor
from tracker.dashboard.drawing.text import Line, wrap
from tracker.output import printable

BET_ROWS: Final = (("Price", "Stake", "Contracts"), ("Venue", "Side", "Fee"), ("Placed", "Note"))
_HINTS: Final = {"Price": "2.5, +150, 57c", "Fee": "the venue's", "Placed": "now, or 19:45", "Side": "back or lay"}
_SLIP_NAMES: Final = {"Price": "odds"}
_OTHER_SIZE: Final = {"stake": "Contracts", "contracts": "Stake"}


def read_slip(texts: Mapping[str, str], now_ns: int) -> BetSlip:
    """From the fields' texts, by their labels."""
    given = {_SLIP_NAMES.get(label, label.lower()): text for label, text in texts.items()}
    return replace(BetSlip.read(given), at_ns=read_time(texts.get("Placed", ""), now_ns))


def read_time(text: str, now_ns: int) -> int | None:
    """In the screen's own time zone, unless it has an offset. A time of day is the last such."""
    text, now = text.strip(), datetime.fromtimestamp(now_ns / SECOND_NS)
    if text.casefold() in ("", "now"):
        return None
    try:
        if ":" in text[:3]:
            today = datetime.combine(now.date(), time.fromisoformat("0" * (text[1:2] == ":") + text))
            ahead = today.timestamp() > (now + timedelta(minutes=15)).timestamp()
            return int((today - timedelta(days=ahead)).timestamp()) * SECOND_NS
        if 2000 <= (moment := datetime.fromisoformat(text)).year < 2200:
            return int(moment.timestamp()) * SECOND_NS
    except ValueError:
        pass
    raise InputError(f"placed: {text[:30]!r} is not a time such as 19:45 or 2026-09-06 19:45")


def price_field(odds: float, venue: str) -> str:
    return f"{round(100 / odds, 2):g}c" if terms_of(venue).contracts else f"{odds:.5g}"


def side_field(lay: bool, venue: str) -> str:
    return (("buy", "sell") if terms_of(venue).contracts else ("back", "lay"))[lay]


def bet_words(desk: BetDesk, bet: BetRow) -> str:
    return describe_bet(Position.of(bet), desk.teams(bet.game), desk.view.odds_format)


class DeskDialog(Dialog[None]):
    """It stays open until the desk has answered, so nothing typed is lost to a refusal."""

    def __init__(
        self, desk: BetDesk, heading: str, keys: str, fields: dict[str, str], rows: tuple[tuple[str, ...], ...] = ()
    ) -> None:
        super().__init__(desk.view, heading, keys, fields, rows)
        self.desk, self.busy = desk, False
        self._doubted: tuple[BetSlip, list[str]] | None = None
        for name in self.fields.keys() & _HINTS.keys():
            self.fields[name].placeholder = _HINTS[name]

    def on_input_changed(self, event: Input.Changed) -> None:
        """A bet has one size."""
        self._doubted = None
        if event.value and (other := self.fields.get(_OTHER_SIZE.get(event.input.id or "", ""))):
            other.value = ""

    def ask(self, work: Callable[[], Awaitable[str | None]]) -> None:
        """Do `work` without holding up the screen. The form closes once it says what was done."""

        async def run() -> None:
            try:
                done = await work()
            except InplayError as error:
                done, self.error = None, str(error)
            self.busy = False
            if not self.is_current:  # closed meanwhile
                why = self.error or ("the bet needs confirming" if self._doubted else "")
                done = done or (why and f"Not done: {why}.")
            elif done:
                self.dismiss(None)
            else:
                self.redraw()
            if done:
                app.clear_notifications()
                app.notify(printable(done) + " On screen only." * bool(self.view.playback), markup=False)

        if not self.busy:
            app, self.busy, self.error = self.app, True, ""
            app.run_worker(run())

    def record(self, slip: BetSlip, bet: BetRow | None = None) -> None:
        """Add a bet, or change `bet`. One that looks mistyped needs Enter a second time."""

        async def work() -> str | None:
            confirmed = self._doubted and self._doubted[0] == slip
            if not confirmed and (doubts := await self.desk.doubts(slip, bet)):
                self._doubted = (slip, doubts)
                return None
            if bet:
                return f"Changed to: {bet_words(self.desk, await self.desk.edit(bet, slip))}."
            return f"Recorded: {bet_words(self.desk, (await self.desk.add(slip))[0])}."

        self.ask(work)

    def status(self, width: int) -> list[Line]:
        """What stands between the form and the record, if anything does."""
        if self.error:
            return wrap(self.error[0].upper() + self.error[1:], width, "bad bold")
        if self.busy:
            return wrap("Saving…", width, "dim")
        if self._doubted:
            doubts = wrap(f"! Check it: {'; '.join(self._doubted[1])}.", width, "warn bold")
            return wrap("Press Enter again to record it anyway.", width, "bold") + doubts
        return []


class ListDialog(DeskDialog):
    """One with a list, whose cursor the arrows and the mouse move."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-5)"),
        Binding("pagedown", "move(5)"),
    ]
    cursor: Cursor[Any]

    def action_move(self, rows: int) -> None:
        self.cursor.move(rows)
        self.moved()

    def on_click(self, event: events.Click) -> None:
        event.stop()
        if callable(click := self.canvas.click_at(*(event.screen_offset - self.canvas.region.offset))):
            click()
            self.moved()

    def moved(self) -> None:
        self.error, self._doubted = "", None
        self.redraw()
