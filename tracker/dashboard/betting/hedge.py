"""Getting out: the bets that level a position or part of it, with one key to record them."""

from functools import partial
from typing import ClassVar, Final, NamedTuple

from textual.binding import Binding, BindingType
from textual.widgets import Input

from models.errors import InputError
from models.markets import Market
from models.money.hedging import Hedge
from tracker.bets import BetSlip, describe_bet, describe_net
from tracker.bets.exits import Exits
from tracker.dashboard import words
from tracker.dashboard.betting.desk import BetDesk
from tracker.dashboard.betting.form import ListDialog, bet_words
from tracker.dashboard.dialogs import parse_amount
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.table import Column, Cursor, Table
from tracker.dashboard.drawing.text import Cell, Line, Span, block, ends, wrap
from tracker.dashboard.marks import profit
from tracker.dashboard.panels.positions import no_value
from tracker.engine.snapshot import GameSnapshot

LEVEL, PART, KELLY = WAYS = ("Level", "Part", "Kelly")
_DETAIL_LINES: Final = 5
_COLUMNS: Final = (
    Column("Position", 16, grow=20),
    Column("Hedge", 5),
    Column("Share", 5, ">"),
    Column("Worst case", 10, ">"),
    Column("Best case", 10, ">"),
)


class _Choice(NamedTuple):
    market: Market
    way: str


class HedgeDialog(ListDialog):
    """Follows the prices, unless they are held while the user places the bet. Enter records what is on the screen."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "hold", priority=True)]

    def __init__(self, desk: BetDesk, game: GameSnapshot, market: Market | None) -> None:
        keys = "↑↓ choose · Tab hold prices · Enter record · Esc close"
        super().__init__(desk, "Get out", keys, {"Part, in %": "50"})
        self._game, self._held = game, False
        self._shown: Hedge | None = None
        self.cursor: Cursor[_Choice] = Cursor()
        self.cursor.key = _Choice(market, LEVEL) if market else None

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value != "50" and self.cursor.key:
            self.cursor.choose(self.cursor.key._replace(way=PART))

    def action_hold(self) -> None:
        self._held = not self._held
        self.redraw()

    def draw(self, width: int) -> list[Line]:
        if not self._held:
            self._game = self.view.state.games.get(self._game.id, self._game)
        display, table = GameDisplay(self.view, self._game), Table(_COLUMNS, width - 1)
        choices = {_Choice(exits.holding.market, way): exits for exits in display.exits for way in WAYS}
        scope = Span("replay: on screen only" if self.view.playback else "after fees", "dim")
        if self._held:
            scope = Span(f"prices held at {words.local_time(self._game.market.now_ns)}", "warn bold")
        lines = [ends(Span(words.title(self._game.id, display.teams), "bold"), scope, width)]
        lines.append([Span(" "), *table.header()])
        for choice in self.cursor.window(list(choices), self.room - _DETAIL_LINES - 3):
            cells = self._cells(display, choices[choice], choice.way)
            lines.append(
                [
                    self.cursor.mark(choice),
                    *table.row(cells, self.cursor.style(choice), partial(self.cursor.choose, choice)),
                ]
            )
        key = self.cursor.key
        self._shown = self._hedge(choices[key], key.way) if key else None
        detail = self._detail(display, choices[key], key.way, width) if key else wrap("No bet is open.", width, "dim")
        return [*lines, [], *block(self.status(width) or detail, width, _DETAIL_LINES)]

    def submit(self) -> None:
        if not (self._shown and self._shown.bets):
            raise InputError("there is no bet to record")
        slips = [BetSlip.of(bet, self._game.id) for bet in self._shown.bets]

        async def record() -> str:
            return f"Recorded: {'; '.join(bet_words(self.desk, row) for row in await self.desk.add(*slips))}."

        self.ask(record)

    def _share(self) -> float | None:
        try:
            percent = parse_amount("Part", self.texts["Part, in %"].strip().removesuffix("%"))
        except InputError:
            return None
        return percent / 100 if percent <= 100 else None

    def _hedge(self, exits: Exits, way: str) -> Hedge | None:
        if way == PART:
            return exits.hedge.part(share) if exits.hedge and (share := self._share()) else None
        return exits.hedge if way == LEVEL else exits.kelly

    def _cells(self, display: GameDisplay, exits: Exits, way: str) -> dict[str, Cell]:
        name = describe_net(exits.holding, display.teams, self.view.odds_format)
        cells: dict[str, Cell] = {"Position": name if way == LEVEL else "", "Hedge": way}
        if (hedge := self._hedge(exits, way)) is None:
            return cells | {"Share": Span(words.NOTHING, "faint")}
        after = hedge.profit_by_winner.values()
        share = f"{hedge.share:.0%}" if hedge.bets else "none"
        return cells | {"Share": share, "Worst case": profit(min(after)), "Best case": profit(max(after))}

    def _detail(self, display: GameDisplay, exits: Exits, way: str, width: int) -> list[Line]:
        hedge = self._shown
        if exits.hedge is None:
            return wrap(f"It can't be closed now: {no_value(display)}.", width, "warn")
        if not exits.hedge.whole:
            return wrap("It is level already.", width, "dim")
        if hedge is None:
            why = "Type a share above 0 and up to 100." if way == PART else "Kelly needs the market's probability."
            return wrap(why, width, "dim")
        if not hedge.bets:
            why = "Kelly would not hedge: it costs more than the risk is worth to this bankroll."
            return wrap(why if hedge.most else "Nothing is on offer at the best price.", width)
        bets = [describe_bet(bet, display.teams, self.view.odds_format) for bet in hedge.bets]
        fees = sum(bet.fee for bet in hedge.bets)
        notes = f"The fee is {fees:,.2f}. " * (fees > 0) + "That is all that is on offer. " * (
            hedge.share == hedge.most < 1
        )
        notes += "Place it yourself, then press Enter."
        return [*(line for bet in bets for line in wrap(bet, width, "accent bold")), *wrap(notes, width, "dim")]
