"""Paper accounts kept beside the engine's own, with the same exchange and the same settlement."""

from math import inf

from models.events import MarketListed
from models.money import PaperOrder, Portfolio
from models.money.marks import MARK_SLACK_NS, MARKS
from models.rows import BetRow, OrderRow, Rows
from models.strategy import GameView, Order
from tracker.engine.account import Account
from tracker.engine.situation import Situation


class Ledger:
    """One account's bets on one game. What it takes of a venue's size, no other account misses."""

    def __init__(self, game: str, bankroll: float) -> None:
        self.portfolio = Portfolio()
        self.account = Account(game, self.portfolio)
        self.bankroll = bankroll
        self.rows = Rows()  # only its orders are kept here
        self.bets: dict[str, BetRow] = {}
        self.due_ns = inf  # until then, only news of the result can change it
        self.at_risk: dict[object, float] = {}  # for its owner to remember sums in; emptied by any change
        self._marking: dict[str, BetRow] = {}

    def update(self, situation: Situation, fault: str | None) -> None:
        ordering = self.account.ordering
        self.account.update(situation, self.portfolio, self.bankroll, self.rows)
        self.account.settle(situation, fault, self.portfolio, self.rows)
        if ordering or self.rows.bets:
            self.at_risk.clear()
        for row in self.rows.bets:
            self.bets[row.bet] = self._marking[row.bet] = row
        self.rows.bets.clear()
        waiting = not self.account.exchange.idle or (self.bets and situation.state.status == "pre")
        self.due_ns = 0 if waiting else self._next_mark_ns(situation.now_ns)

    def _next_mark_ns(self, now_ns: int) -> float:
        due_ns = inf
        for bet in list(self._marking.values()):
            times = [bet.ts_ns + after_ns for column, after_ns in MARKS if getattr(bet, column) is None]
            times = [ts_ns for ts_ns in times if now_ns <= ts_ns + MARK_SLACK_NS]
            if times:
                due_ns = min(due_ns, bet.ts_ns if bet.market_prob is None else times[0])
            else:
                del self._marking[bet.bet]
        return due_ns


class Ledgers:
    """All the ledgers of one game. Most ticks concern none of them, and cost next to nothing."""

    def __init__(self, game: str) -> None:
        self.game = game
        self.used: dict[Ledger, None] = {}  # those that have had an order
        self._closed: list[MarketListed] = []
        self._due_ns = inf
        self._result: object = None  # all that settlement looks at

    def order(self, ledger: Ledger, order: Order, ground: str, view: GameView) -> list[OrderRow]:
        """Send a strategy's order as the engine would, and return its row if that is refused."""
        before = len(ledger.rows.orders)
        ledger.account.order(order, ground, view, ledger.bankroll, ledger.rows)
        self._wake(ledger)
        return ledger.rows.orders[before:]

    def submit(self, ledger: Ledger, order: PaperOrder) -> None:
        ledger.account.submit(order)
        self._wake(ledger)

    def note_closed(self, listing: MarketListed) -> None:
        self._closed.append(listing)
        self._result = None
        for ledger in self.used:
            ledger.portfolio.note_closed(listing, ledger.rows)
            ledger.at_risk.clear()

    def update(self, situation: Situation, fault: str | None) -> None:
        state, now_ns = situation.state, situation.now_ns
        result = (situation.score.results, state.status, state.ending, situation.doubts, situation.released, fault)
        news = result != self._result
        if news or now_ns >= self._due_ns:
            self._result = result
            for ledger in self.used:
                if news or now_ns >= ledger.due_ns:
                    ledger.update(situation, fault)
            self._due_ns = min([ledger.due_ns for ledger in self.used], default=inf)

    def _wake(self, ledger: Ledger) -> None:
        if ledger not in self.used:
            self.used[ledger] = None
            for listing in self._closed:
                ledger.portfolio.note_closed(listing, ledger.rows)
        ledger.at_risk.clear()
        ledger.due_ns = self._due_ns = 0
