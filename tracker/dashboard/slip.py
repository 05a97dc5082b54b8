"""The bet slip: a selection, the user's price for it, and what the engine makes of that price."""

import re
from collections.abc import Mapping
from functools import partial
from math import isclose
from typing import Final

from models.checks import meaning_of
from models.errors import InputError
from models.events import BetEntered
from models.markets import Pick
from models.prices.fees import net_odds
from models.prices.odds import parse_odds
from models.rows import SignalRow
from tracker.dashboard import words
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
OWN_VENUE: Final = "my bookmaker"
_AMOUNT: Final = re.compile(r"[$£€]?\s*((?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d+)?)")
_COLUMNS: Final = (
    Column("Selection", 18, grow=20),
    Column("Best", 8, ">"),
    Column("At", 10, grow=4),
    Column("Market", 7, ">"),
    Column("Fair odds", 9, ">"),
)


def parse_amount(name: str, text: str) -> float:
    """A comma may only group thousands, so that 12,50 is never taken for 1250."""
    match = _AMOUNT.fullmatch(text.strip())
    if not (match and match[1] and (amount := float(match[1].replace(",", ""))) > 0):
        raise InputError(f"{name}: {text[:20]!r} is not a number above 0, such as 25 or 0.5.")
    return amount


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
        """What to fill the form with. Only a staked signal suggests a stake."""
        pick, display = self._pick, GameDisplay(self.view, self._game)
        fields = {"Price": "", "Stake": "", "Venue": OWN_VENUE, "Side": "back"}
        signal = (self._signal[0] == pick and self._signal[1]) or display.signal_on(pick)
        if self._own[0] == pick:
            fields["Price"], signal = self._own[1], self._appraise(parse_odds(self._own[1]))
        elif signal and signal.reason is None:
            fields |= {"Price": f"{signal.odds:.4g}", "Venue": signal.venue, "Side": signal.side}
        elif offered := display.offers(pick.market, pick.selection):
            fields |= {"Price": f"{offered[0].odds(lay=False):.4g}", "Venue": offered[0].venue}
        if signal and signal.reason is None and (signal.tested or signal.own_weight):
            fields["Stake"] = f"{signal.stake * self.view.staking.bankroll:.2f}"
        return fields

    def bet(self, price: str, stake: str, venue: str, side: str) -> BetEntered:
        odds, amount, bankroll = parse_odds(price), parse_amount("Stake", stake), self.view.staking.bankroll
        if amount > bankroll:
            raise InputError(f"Stake: {words.money(amount)} is more than the bankroll of {words.money(bankroll)}.")
        if side.strip().lower() not in ("back", "lay"):
            raise InputError(f"Side: {side[:20]!r} is neither back nor lay.")
        place = self._venue(venue)
        market, selection, _ = self._pick
        lay = side.strip().lower() == "lay"
        return BetEntered(self.view.now_ns, self._name, place, market, selection, odds, amount / bankroll, lay)

    def draw(self, fields: Mapping[str, str], error: str, width: int, height: int) -> list[Line]:
        display, table = GameDisplay(self.view, self._game), Table(_COLUMNS, width - 1)
        scope = Span("replay: on screen only" if self.view.playback else "", "dim")
        lines = [ends(Span(words.title(self._name, display.teams), "bold"), scope, width)]
        lines.append([Span(" "), *table.header({"Best": "Best "})])
        for pick in self.cursor.window(self.picks, height - VERDICT_LINES - 3):
            row = table.row(self._cells(display, pick), self.cursor.style(pick), partial(self.cursor.choose, pick))
            lines.append([self.cursor.mark(pick), *row])
        verdict = wrap(error, width, "bad bold") if error else self._verdict(fields, width)
        return [*lines, [], *block(verdict, width, VERDICT_LINES)]

    @property
    def _game(self) -> GameSnapshot:
        self._last_seen = self.view.state.games.get(self._name, self._last_seen)
        return self._last_seen

    @property
    def _pick(self) -> Pick:
        return self.cursor.key or self.picks[0]

    def _venue(self, typed: str) -> str:
        known = {name.casefold(): name for name in self._game.market.paces}
        return known.get(typed.strip().casefold(), typed.strip() or OWN_VENUE)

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

    def _verdict(self, fields: Mapping[str, str], width: int) -> list[Line]:
        price = fields["Price"]
        if fields.get("Side", "").strip().lower() == "lay":
            return wrap("For a lay, give the liability as the stake: the most that you can lose.", width, "warn")
        if not price.strip():
            return wrap("Type the price that you are offered, to see its edge and stake.", width, "dim")
        try:
            odds = parse_odds(price)
        except InputError as error:
            return wrap(str(error), width, "dim")
        book = self._game.market.books.get((self._venue(fields.get("Venue", "")), self._pick.market))
        net = net_odds(odds, book.terms) if book else odds
        row = self._appraise(net)
        if row is None:
            return wrap("○ No stake: the tracked markets give no sound view of this.", width, "bold")
        limit = words.limit(row, self.view.odds_format) if isclose(net, odds) else ""
        figures = f"At {odds:.4g} the edge is {row.edge:+.1%}, on a chance of {row.fair_prob:.1%}."
        figures += f" Take {limit}." if limit else " That is after this venue's fees."
        if row.reason:
            sound = row.worst_odds is not None  # a signal on doubtful data is given no limit
            return wrap(f"○ No stake: {meaning_of(row.reason)}.", width, "bold") + wrap(figures * sound, width)
        mark, stake = signal_mark(row), words.money(row.stake * self.view.staking.bankroll)
        verdict = f"{mark.text} Stake {stake} ({row.stake:.2%} of the bankroll)."
        caution = "That is at your own weight." if row.own_weight else "The weight is untested." * (not row.tested)
        return wrap(verdict, width, mark.style) + wrap(figures, width) + wrap(caution, width, "dim")
