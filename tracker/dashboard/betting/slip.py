"""The bet slip: a selection, the user's price for it, and what the engine makes of that price."""

from collections.abc import Mapping
from functools import partial
from math import floor, isclose
from typing import Final

from models.checks import meaning_of
from models.errors import InputError
from models.markets import Pick
from models.money import Position
from models.prices.fees import net_odds
from models.prices.odds import parse_odds
from models.rows import SignalRow
from tracker.bets import BetSlip, describe_bet
from tracker.bets.slip import OWN_VENUE
from tracker.bets.words import price_text
from tracker.dashboard import words
from tracker.dashboard.betting.desk import at_stated_fees, position_on, terms_at
from tracker.dashboard.betting.form import BET_ROWS, price_field, read_slip, side_field
from tracker.dashboard.display import GameDisplay
from tracker.dashboard.drawing.table import Column, Cursor, Table
from tracker.dashboard.drawing.text import Cell, Line, Span, block, ends, wrap
from tracker.dashboard.marks import flawed, signal_mark
from tracker.dashboard.pages.page import Subject
from tracker.dashboard.panels.prices import picks_of
from tracker.dashboard.view import View
from tracker.describe.prices import market_chance
from tracker.engine.snapshot import GameSnapshot

VERDICT_LINES: Final = 5
_COLUMNS: Final = (
    Column("Selection", 18, grow=20),
    Column("Best", 8, ">"),
    Column("At", 10, grow=4),
    Column("Market", 7, ">"),
    Column("Fair odds", 9, ">"),
)


class Slip:
    """The selections of one game, with a cursor on one."""

    def __init__(self, view: View, subject: Subject) -> None:
        self.view, self._name = view, subject.game
        self._last_seen = view.state.games[subject.game]
        display = GameDisplay(view, self._game)
        first = subject.pick or next((idea.signals[0].offer.pick for idea in display.ideas if idea.stake), None)
        self.picks = picks_of(display)
        if first and first not in self.picks:
            self.picks.insert(0, first)
        self.cursor: Cursor[Pick] = Cursor()
        self.cursor.key = first
        self.cursor.window(self.picks, len(self.picks))
        self._signal = (first, subject.signal)
        self._own: tuple[Pick | None, str] = (None, "")

    def keep_price(self, text: str) -> None:
        """Start the record of a bet from the price that was just checked."""
        parse_odds(text)
        self._own = (self.cursor.key, text)

    def suggestion(self) -> dict[str, str]:
        """What to fill the form with. Only a staked signal suggests a size."""
        pick, display = self._pick, GameDisplay(self.view, self._game)
        price, venue, lay = "", OWN_VENUE, False
        signal = (self._signal[0] == pick and self._signal[1]) or display.signal_on(pick)
        if self._own[0] == pick:
            price, signal = self._own[1], self._appraise(parse_odds(self._own[1]))
        elif signal and signal.reason is None:
            price, venue, lay = price_field(signal.odds, signal.venue), signal.venue, signal.side == "lay"
        elif offered := display.offers(pick.market, pick.selection):
            venue = offered[0].venue
            price = price_field(odds, venue) if (odds := offered[0].odds(lay=False)) else ""
        fields = {name: "" for row in BET_ROWS for name in row}
        fields |= {"Price": price, "Venue": venue, "Side": side_field(lay, venue)}
        if signal and signal.reason is None and (signal.tested or signal.own_weight):
            fields |= self._size(venue, lay, signal.odds, signal.stake * self.view.staking.bankroll)
        return fields

    def bet(self, fields: Mapping[str, str]) -> BetSlip:
        """The bet that the form describes, on the chosen selection."""
        slip = read_slip(fields, self.view.now_ns).on(self._pick, self._name)
        return at_stated_fees(self.view, slip)

    def _size(self, venue: str, lay: bool, odds: float, stake: float) -> dict[str, str]:
        """A suggested stake includes the fee, and the form's size does not."""
        terms = terms_at(self.view, self._game, venue, self._pick.market)
        held = Position.risking(venue, self._pick, lay, odds, stake, terms)
        if terms.contracts:
            return {"Contracts": str(floor(held.contracts + 1e-9) or "")}
        return {"Stake": f"{held.cost:.2f}"}

    def draw(self, fields: Mapping[str, str], status: list[Line], width: int, height: int) -> list[Line]:
        """`status` takes the verdict's place."""
        display, table = GameDisplay(self.view, self._game), Table(_COLUMNS, width - 1)
        scope = Span("replay: on screen only" if self.view.playback else "", "dim")
        lines = [ends(Span(words.title(self._name, display.teams), "bold"), scope, width)]
        lines.append([Span(" "), *table.header({"Best": "Best "})])
        below = min(VERDICT_LINES + ("Stake" in fields), height - 4)
        for pick in self.cursor.window(self.picks, height - below - 3):
            row = table.row(self._cells(display, pick), self.cursor.style(pick), partial(self.cursor.choose, pick))
            lines.append([self.cursor.mark(pick), *row])
        verdict = status or self._summary(fields, width) + self._verdict(fields, width)
        return [*lines, [], *block(verdict, width, below)]

    @property
    def _game(self) -> GameSnapshot:
        self._last_seen = self.view.state.games.get(self._name, self._last_seen)
        return self._last_seen

    @property
    def _pick(self) -> Pick:
        return self.cursor.key or self.picks[0]

    def _appraise(self, odds: float) -> SignalRow | None:
        return self._game.appraise(self._pick, odds) if GameDisplay(self.view, self._game).current else None

    def _cells(self, display: GameDisplay, pick: Pick) -> dict[str, Cell]:
        offered, chance = display.offers(pick.market, pick.selection), market_chance(self._game.market, pick)
        flaw = display.flaw(offered[0].problem if offered else None)
        return {
            "Selection": words.selection_name(pick.market, pick.selection, display.teams, 30),
            "Best": [display.price(offered[0]), Span(" ")] if offered else "",
            "At": Span(offered[0].venue if offered else "", "dim"),
            "Market": flawed(words.percent(chance), flaw, "market"),
            "Fair odds": flawed(words.fair_odds(chance, self.view.odds_format), flaw),
        }

    def _summary(self, fields: Mapping[str, str], width: int) -> list[Line]:
        """The bet in money, once enough of it has been typed."""
        try:
            held = position_on(self.view, self._game, self.bet(fields))
        except InputError:
            return []
        cost = f"{held.cost:,.2f}" + f" and a fee of {held.fee:,.2f}" * bool(held.fee)
        what = describe_bet(held, self._game.teams, self.view.odds_format)
        return wrap(f"{what}: risks {cost}, to win {held.stake * (held.net - 1):,.2f}.", width, "accent")

    def _verdict(self, fields: Mapping[str, str], width: int) -> list[Line]:
        price = fields["Price"]
        if fields.get("Side", "").strip().lower() in ("lay", "sell"):
            return wrap("Give a lay's liability as its stake. A sale nets off against what you hold.", width, "dim")
        if not price.strip():
            return wrap("Type the price that you are offered, to see its edge and stake.", width, "dim")
        try:
            odds = parse_odds(price)
        except InputError as error:
            return wrap(str(error), width, "dim")
        terms = terms_at(self.view, self._game, fields.get("Venue", "").strip(), self._pick.market)
        net = net_odds(odds, terms)
        row = self._appraise(net)
        if row is None:
            return wrap("○ No stake: the tracked markets give no sound view of this.", width, "bold")
        limit = words.limit(row, self.view.odds_format) if isclose(net, odds) else ""
        shown = price_text(odds, terms) if terms.contracts else f"{odds:.4g}"
        figures = f"At {shown} the edge is {row.edge:+.1%}, on a chance of {row.fair_prob:.1%}."
        figures += f" Take {limit}." if limit else " That is after this venue's fees."
        if row.reason:
            sound = row.worst_odds is not None  # a signal on doubtful data is given no limit
            return wrap(f"○ No stake: {meaning_of(row.reason)}.", width, "bold") + wrap(figures * sound, width)
        mark, stake = signal_mark(row), words.money(row.stake * self.view.staking.bankroll)
        verdict = (
            f"{mark.text} Stake {stake}{' with the fee' * bool(terms.fee_rate)} ({row.stake:.2%} of the bankroll)."
        )
        caution = "That is at your own weight." if row.own_weight else "The weight is untested." * (not row.tested)
        return wrap(verdict, width, mark.style) + wrap(figures, width) + wrap(caution, width, "dim")
