"""The forms for real bets: recording, correcting, settling, deleting and importing them, and a bet's trail."""

from os.path import expanduser
from pathlib import Path
from typing import ClassVar, Final

from msgspec.structs import replace
from textual.binding import Binding, BindingType

from feeds.venues import terms_of
from models.errors import InputError
from models.money import Position
from models.prices.odds import parse_odds
from models.rows import BetRow
from storage.bets import BetChange
from tracker.bets import BetSlip
from tracker.bets.importing import RESULTS, read_result
from tracker.bets.slip import OWN_VENUE
from tracker.dashboard import words
from tracker.dashboard.betting.desk import BetDesk, at_stated_fees
from tracker.dashboard.betting.form import (
    BET_ROWS,
    DeskDialog,
    ListDialog,
    bet_words,
    price_field,
    read_slip,
    side_field,
)
from tracker.dashboard.betting.slip import Slip
from tracker.dashboard.drawing.table import Scroll
from tracker.dashboard.drawing.text import Line, Span, block, wrap

_WHAT_ROWS: Final = (("Game", "Selection"), ("Market", "Line", "Period"))
_SIZED_BY: Final = {"Price", "Stake", "Contracts", "Side", "Venue"}
_LONGEST_PATH: Final = 1000


class SlipDialog(ListDialog):
    """Takes down a bet on a quoted selection if `record`. Otherwise it checks a price, and offers to record that."""

    def __init__(self, desk: BetDesk, slip: Slip, *, record: bool) -> None:
        keys = f"↑↓ selection · {'Tab field · Enter record' if record else 'Enter record it as a bet'} · Esc close"
        self._slip, self._record, self.cursor = slip, record, slip.cursor
        heading = "Record a bet that you placed" if record else "Your own price"
        super().__init__(desk, heading, keys, self._suggestion(), BET_ROWS if record else ())

    def draw(self, width: int) -> list[Line]:
        return self._slip.draw(self.texts, self.status(width), width, min(self.room, 20))

    def submit(self) -> None:
        if self._record:
            self.record(self._slip.bet(self.texts))
        else:
            self._slip.keep_price(self.texts["Price"])
            self.app.switch_screen(SlipDialog(self.desk, self._slip, record=True))

    def moved(self) -> None:
        """A price typed for one selection must not be judged as another's."""
        for name, value in self._suggestion().items():
            self.fields[name].value = value
        super().moved()

    def _suggestion(self) -> dict[str, str]:
        return self._slip.suggestion() if self._record else {"Price": ""}


class BetDialog(DeskDialog):
    """Every field of a bet: to correct one, or to record one on any stored game and any line."""

    def __init__(self, desk: BetDesk, *, bet: BetRow | None = None, game: str = "") -> None:
        rows = (*_WHAT_ROWS, *BET_ROWS)
        given = _fields_of(desk, bet) if bet else {"Game": game, "Market": "moneyline", "Venue": OWN_VENUE}
        self._bet, self._first = bet, {name: given.get(name, "") for row in rows for name in row}
        heading = "Correct a bet" if bet else "Record any bet"
        super().__init__(desk, heading, "Tab field · Enter record · Esc close", self._first, rows)
        self.AUTO_FOCUS = "#price" if bet else "#selection" if game else "#game"  # type: ignore[misc]
        hints = {"Game": "a team, or its id", "Selection": "a team, draw, over, 2-1", "Period": "full"}
        for name, hint in (hints | ({"Fee": f"{bet.fee:.2f}"} if bet and bet.fee else {})).items():
            self.fields[name].placeholder = hint

    def draw(self, width: int) -> list[Line]:
        about = "The market is moneyline, 1x2, dnb, spread, total, score or btts. A lay's stake is its liability."
        lines = _heading(self.desk, self._bet, width) if self._bet else wrap(about, width, "dim")
        return [*lines, *block(self.status(width), width, min(self.room - len(lines), 4))]

    def submit(self) -> None:
        if self._bet:
            self.record(self._changes(self._bet), self._bet)
        else:
            self.record(at_stated_fees(self.view, read_slip(self.texts, self.view.now_ns)))

    def _changes(self, bet: BetRow) -> BetSlip:
        """Only what was altered, so that the rest keeps its full precision."""
        texts = self.texts
        altered = {name for name, text in texts.items() if text != self._first[name]}
        if not altered:
            raise InputError("nothing has been changed")
        if emptied := [name for name in altered - {"Stake", "Contracts", "Line", "Note"} if not texts[name].strip()]:
            raise InputError(f"{emptied[0].lower()}: it can't be left empty")
        resized = bool(altered & _SIZED_BY)
        wanted = altered | ({"Stake", "Contracts"} if resized else set()) | ({"Line"} if "Market" in altered else set())
        changes = read_slip({name: texts[name] for name in wanted}, self.view.now_ns)
        if resized and changes.stake is None and changes.contracts is None:
            raise InputError("give the size of the bet: a stake, or a number of contracts")
        changes = replace(changes, note=changes.note or "") if "Note" in altered else changes
        return at_stated_fees(self.view, changes, BetSlip.of_row(bet).changed(changes)) if resized else changes


class SettleDialog(DeskDialog):
    """Settles a bet by the user's word."""

    def __init__(self, desk: BetDesk, bet: BetRow) -> None:
        super().__init__(desk, "Settle a bet", "Enter settle · Esc close", {"Result": ""})
        self._bet = bet

    def draw(self, width: int) -> list[Line]:
        about = (
            f"Type {', '.join(RESULTS[:-1])}, or what a contract on the selection paid, such as 50c. "
            "Your word stands over any feed's, until you type open."
        )
        return [
            *_heading(self.desk, self._bet, width),
            *block(self.status(width) or wrap(about, width, "dim"), width, 3),
        ]

    def submit(self) -> None:
        text = self.texts["Result"].strip()
        if not text:
            raise InputError("type the result")
        paid = 1 / parse_odds(text) if text.endswith(("c", "¢", "%")) and text[0].isdigit() else None
        result = None if paid else read_result(text)

        async def settle() -> str:
            row = await self.desk.settle(self._bet, result, paid)
            return "The bet is open again." if row.profit is None else f"{_outcome(row).capitalize()}."

        self.ask(settle)


class DeleteDialog(DeskDialog):
    """Asks before a bet is taken out of the record."""

    def __init__(self, desk: BetDesk, bet: BetRow) -> None:
        super().__init__(desk, "Delete this bet?", "Enter delete · Esc keep it", {})
        self._bet = bet

    def draw(self, width: int) -> list[Line]:
        kept = f"Its trail is kept: inplay bet list {self._bet.bet}" * (not self.view.playback)
        return [*_heading(self.desk, self._bet, width), *(self.status(width) or wrap(kept, width, "dim"))]

    def submit(self) -> None:
        async def delete() -> str:
            return f"Deleted: {bet_words(self.desk, await self.desk.delete(self._bet))}."

        self.ask(delete)


class ImportDialog(DeskDialog):
    """Adds a CSV file's bets."""

    def __init__(self, desk: BetDesk) -> None:
        super().__init__(desk, "Import bets", "Enter import · Esc close", {"File": ""})
        self.fields["File"].max_length = _LONGEST_PATH

    def draw(self, width: int) -> list[Line]:
        about = (
            "A CSV file with the columns game, market, selection, odds, and stake or contracts. "
            "One bad row refuses it all, and bets already recorded are skipped."
        )
        return block(self.status(width) or wrap(about, width, "dim"), width, 4)

    def submit(self) -> None:
        name = self.texts["File"].strip().strip("'\"")
        if not name:
            raise InputError("type the file's path")

        async def take() -> str:
            added, known, doubts = await self.desk.take_file(Path(expanduser(name)))
            done = f"Added {added} bet{'s' * (added != 1)}" + f"; {known} already recorded" * bool(known) + "."
            return f"{done} {len(doubts)} to check, such as {doubts[0]}." if doubts else done

        self.ask(take)


class TrailDialog(DeskDialog):
    """Each version of a bet, the newest first."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "move(-1)"), Binding("down", "move(1)")]

    def __init__(self, desk: BetDesk, bet: BetRow) -> None:
        super().__init__(desk, "Changes to this bet", "↑↓ scroll · Esc close", {})
        self._bet, self._scroll = bet, Scroll()
        self._trail: list[BetChange] = []

    def on_mount(self) -> None:
        async def read() -> None:
            self._trail = await self.desk.trail(self._bet)

        self.ask(read)

    def action_move(self, rows: int) -> None:
        self._scroll.move(rows)
        self.redraw()

    def draw(self, width: int) -> list[Line]:
        head, lines = _heading(self.desk, self._bet, width), []
        for change in reversed(self._trail):
            when = Span(words.local_time(change.ts_ns, "%d %b %H:%M:%S "), "dim")
            what = bet_words(self.desk, change.row) + f", {_outcome(change.row)}" * (change.row.profit is not None)
            for number, line in enumerate(wrap(what, width - 24)):
                lines.append([Span(" " * 24), *line] if number else [when, Span(f"{change.action:<8}", "key"), *line])
        rows = self.room - len(head)
        top = self._scroll.top(len(lines) - rows)
        return head + (lines[top : top + rows] or wrap(self.error or "Reading…", width, "dim"))


def _heading(desk: BetDesk, bet: BetRow, width: int) -> list[Line]:
    title = [Span(words.title(bet.game, desk.teams(bet.game), width - 16), "bold"), Span(f"  bet {bet.bet}", "dim")]
    return [title, *wrap(f"{bet_words(desk, bet)}: {_outcome(bet)}", width), []]


def _outcome(bet: BetRow) -> str:
    return bet.result if bet.profit is None else f"{bet.result} {bet.profit * bet.bankroll:+,.2f}"


def _fields_of(desk: BetDesk, bet: BetRow) -> dict[str, str]:
    held, teams = Position.of(bet), desk.teams(bet.game)
    usual = bet.market == "moneyline" and bet.three_way == teams.can_draw
    in_contracts = terms_of(bet.venue).contracts
    return {
        "Game": bet.game,
        "Selection": bet.selection,
        "Market": bet.market if usual else BetSlip.of(held, bet.game).market or "",
        "Line": "" if bet.line is None else f"{bet.line:g}",
        "Period": bet.period,
        "Price": price_field(bet.odds, bet.venue),
        "Contracts" if in_contracts else "Stake": f"{round(held.contracts if in_contracts else held.cost, 2):.12g}",
        "Side": side_field(held.lay, bet.venue),
        "Venue": bet.venue,
        "Placed": words.local_time(bet.ts_ns, "%Y-%m-%d %H:%M:%S"),
        "Note": bet.note or "",
    }
