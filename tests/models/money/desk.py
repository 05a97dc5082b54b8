"""One game's books, paper exchange and portfolio, wired as the engine wires them."""

from models.books import Books, Conditions
from models.events import SECOND_NS, GameState, MarketListed, Prices, Quote, Terms
from models.markets import TWO_WAY, Pick
from models.money import Leg, PaperExchange, PaperOrder, Portfolio
from models.rows import Rows

START_NS = 1_800_000_000 * SECOND_NS


def leg(selection="home", odds=2.0, stake=100.0, *, venue="v", market=TWO_WAY, lay=False, limit=None, fair=None):
    return Leg(venue, Pick(market, selection), lay, odds, limit, stake, fair)


class Desk:
    def __init__(self, open_bets=(), now_ns=START_NS):
        self.books, self.rows, self.portfolio = Books(), Rows(), Portfolio(open_bets)
        self.exchange = PaperExchange(self.portfolio.positions("g"))
        self.now_ns, self.status, self.results = now_ns, "pre", {}

    def list(self, terms=None, venue="v", market=TWO_WAY, **fields):
        event = MarketListed(self.now_ns, "g", venue, market, terms=terms or Terms(), **fields)
        self.books.list_market(event)
        if event.status == "closed":
            self.portfolio.note_closed(event, self.rows)

    def close(self, venue="v", market=TWO_WAY, *, payouts=None, **grades):
        self.list(
            None, venue, market, status="closed", results=tuple(grades.items()), payouts=tuple((payouts or {}).items())
        )

    def quote(self, venue="v", market=TWO_WAY, **prices):
        """Each selection's back price, or its (back, lay, back size, lay size)."""
        quotes = [Quote(market, name, *(p if isinstance(p, tuple) else (p,))) for name, p in prices.items()]
        self.books.take_prices(Prices(self.now_ns, "g", venue, quotes), self.state)

    @property
    def state(self):
        return GameState(self.now_ns, "g", self.status)

    @property
    def market(self):
        return self.books.view(self.now_ns, Conditions(self.state))

    def wait(self, seconds):
        self.now_ns += int(seconds * SECOND_NS)

    def order(self, *legs, ground="model"):
        self.exchange.submit(PaperOrder("g", ground, legs, self.now_ns, False, 1000.0))

    def tick(self, status=None, **results):
        if status:
            self.status, self.results = status, results
        market = self.market
        self.portfolio.book(
            self.exchange.match(market, self.status in ("suspended", "final", "void")), market, self.rows
        )
        self.portfolio.review("g", market, self.status, self.results, self.rows)

    def buy(self, bet, terms=None):
        """Have the leg filled at its own price."""
        self.list(terms, bet.venue, bet.pick.market)
        self.order(bet)
        self.wait(10)
        self.quote(bet.venue, bet.pick.market, **{bet.pick.selection: (None, bet.odds) if bet.lay else bet.odds})
        self.tick()

    @property
    def bets(self):
        return list({row.bet: row for row in self.rows.bets}.values())

    @property
    def outcome(self):
        return [(row.result, None if row.profit is None else round(row.profit * row.bankroll, 2)) for row in self.bets]

    def restarted(self):
        return Desk(self.bets, self.now_ns)
