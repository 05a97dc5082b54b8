"""One game's bets: paper orders waiting out the venue's delay, fills, bets really placed, marks and settlement."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace

from models.events import SECOND_NS, BetEntered, MarketListed, Terms
from models.markets import Market, Pick, market_of, pick_of, settle
from models.prices.fees import net_odds, payoff
from models.rows import USER, BetRow
from models.signals.offers import Candidate, Key, risk_on_offer
from tracker.engine.scoreboard import OVER

if TYPE_CHECKING:
    from tracker.engine.core import Engine
    from tracker.engine.game import Game

LEAST_DELAY_S: Final = 1.0  # nobody acts on a signal faster than this
ORDER_LIFE_NS: Final = 300 * SECOND_NS
RESULTS: Final = {1.0: "won", 0.5: "half won", 0.0: "push", -0.5: "half lost", -1.0: "lost"}
MARKS: Final = (("move_1m", 60 * SECOND_NS), ("move_5m", 300 * SECOND_NS))
MARK_SLACK_NS: Final = 120 * SECOND_NS  # a mark that finds no price for this long is left empty


@dataclass(slots=True)
class Bet:
    """A position. Until it fills it is an order, and its row is not yet in the history."""

    pick: Pick
    lay: bool
    net: float
    stake: float
    row: BetRow
    due_ns: int = 0

    @property
    def key(self) -> Key:
        return Key(self.row.venue, self.pick, self.lay, self.row.ground)


class Ledger:
    def __init__(self, game: str) -> None:
        self._game = game
        self.orders: list[Bet] = []
        self.bets: list[Bet] = []
        self._grades: dict[tuple[str, Market, str], float] = {}  # as the venues settled them

    @property
    def held(self) -> list[Bet]:
        """The open bets, and the orders that may join them."""
        return [bet for bet in self.bets if bet.row.result == "open"] + self.orders

    @property
    def at_risk(self) -> float:
        return sum(bet.stake for bet in self.held) if self.bets or self.orders else 0.0

    def open_rows(self) -> list[BetRow]:
        return [bet.row for bet in self.bets if bet.row.result == "open"]

    def resume(self, rows: Iterable[BetRow]) -> None:
        """Take up bets that an earlier run left open."""
        self.bets += [Bet(_pick(row), row.side == "lay", row.net_odds, row.stake, row) for row in rows]

    def order(self, signal: Candidate, now_ns: int, bankroll: float) -> None:
        """Place a paper order for a staked signal."""
        offer = signal.offer
        row = self._row(
            now_ns, offer.venue, offer.pick, signal.lay, signal.odds, signal.net, signal.stake, bankroll, signal.ground
        )
        row = replace(
            row, tested=signal.tested, market_prob=signal.chance(signal.market), fair_prob=signal.chance(signal.fair)
        )
        due_ns = now_ns + int(max(offer.terms.delay_s, LEAST_DELAY_S) * SECOND_NS)
        self.orders.append(Bet(offer.pick, signal.lay, signal.net, signal.stake, row, due_ns))

    def enter(self, bet: BetEntered, game: "Game", engine: "Engine") -> None:
        """Record a bet that the user really placed."""
        book = game.books.get((bet.venue, bet.market))
        like = book or next((other for other in game.books.values() if other.market == bet.market), None)
        pick = pick_of(bet.market, bet.selection, like.selections if like else ())
        net = net_odds(bet.odds, engine.staking.terms(book.terms) if book else Terms(), bet.lay)
        row = self._row(bet.ts_ns, bet.venue, pick, bet.lay, bet.odds, net, bet.stake, engine.staking.bankroll, USER)
        entered = Bet(pick, bet.lay, net, bet.stake, row)
        entered.row = replace(row, market_prob=_chance(entered, game))
        self.bets.append(entered)
        engine.rows.bets.append(entered.row)

    def note_results(self, event: MarketListed) -> None:
        for bet in self.bets:
            if (bet.row.venue, bet.pick.market) == (event.venue, event.market):
                self._grades |= {(event.venue, event.market, name): grade for name, grade in event.results}

    def update(self, game: "Game", now_ns: int, engine: "Engine") -> None:
        self.orders = [order for order in self.orders if self._still_waiting(order, game, now_ns, engine)]
        for bet in self.bets:
            row = self._marked(bet, self._settled(bet, game), game, now_ns)
            if row != bet.row:
                bet.row = replace(row, updated_ns=now_ns)
                engine.rows.bets.append(bet.row)

    def _still_waiting(self, order: Bet, game: "Game", now_ns: int, engine: "Engine") -> bool:
        """Fill an order if its price is still on offer once the delay has passed; drop it if not."""
        book = game.books.get((order.row.venue, order.pick.market))
        halted = game.state.status in ("suspended", *OVER)
        if book is None or book.status != "open" or book.lost or halted or now_ns - order.due_ns > ORDER_LIFE_NS:
            return False
        quote = book.quotes.get(order.pick.selection)
        if quote is None or book.confirmed_ns(quote) < order.due_ns:
            return quote is not None
        odds = quote.lay if order.lay else quote.back
        if odds is None or (odds > order.row.odds if order.lay else odds < order.row.odds):
            return False
        on_offer = risk_on_offer(quote, order.lay)
        order.stake = order.stake if on_offer is None else min(order.stake, on_offer / order.row.bankroll)
        if order.stake > 0:
            order.row = replace(order.row, ts_ns=now_ns, updated_ns=now_ns, stake=order.stake)
            self.bets.append(order)
            engine.rows.bets.append(order.row)
        return False

    def _settled(self, bet: Bet, game: "Game") -> BetRow:
        """The venue's own result comes first. A score settles only if it was reported and never contradicted."""
        market, selection, listed = bet.pick
        grade = self._grades.get((bet.row.venue, market, selection))
        if grade is None and game.state.status == "void":
            return replace(bet.row, result="void", profit=0.0)
        if grade is None and market.modelled and not game.fault and (score := game.scoreboard.result):
            grade = settle(market, selection, score[0] - score[1], score[0] + score[1], listed)
        if grade is None:
            return bet.row
        result = RESULTS.get(-grade if bet.lay else grade, "push")
        return replace(bet.row, result=result, profit=bet.stake * payoff(grade, bet.net, bet.lay) + 0.0)

    def _marked(self, bet: Bet, row: BetRow, game: "Game", now_ns: int) -> BetRow:
        for column, after_ns in MARKS:
            if row.market_prob is None or getattr(row, column) is not None:
                continue
            late_ns = now_ns - row.ts_ns - after_ns
            chance = _chance(bet, game) if 0 <= late_ns <= MARK_SLACK_NS else None
            if row.result in ("won", "lost") and late_ns <= MARK_SLACK_NS:  # a result is the last price
                chance = float(row.result == "won")
            if chance is not None:
                row = replace(row, **{column: chance - row.market_prob})
        return row

    def _row(
        self,
        ts_ns: int,
        venue: str,
        pick: Pick,
        lay: bool,
        odds: float,
        net: float,
        stake: float,
        bankroll: float,
        ground: str,
    ) -> BetRow:
        market, selection, listed = pick
        return BetRow(
            ts_ns=ts_ns, updated_ns=ts_ns, bet=f"{self._game}/{ts_ns}/{len(self.bets) + len(self.orders)}",
            game=self._game, venue=venue, market=market.label, selection=selection, line=market.line_of(selection),
            three_way=market.three_way, listed=" ".join(listed), side="lay" if lay else "back", odds=odds,
            net_odds=net, stake=stake, bankroll=bankroll, ground=ground, tested=False, market_prob=None, fair_prob=None,
        )  # fmt: skip


def _chance(bet: Bet, game: "Game") -> float | None:
    """The market's probability now that the bet wins."""
    probability = game.analyst.market_probability(bet.pick) if game.analyst else None
    return None if probability is None else 1 - probability if bet.lay else probability


def _pick(row: BetRow) -> Pick:
    return Pick(market_of(row.market, row.selection, row.line, row.three_way), row.selection, tuple(row.listed.split()))
