"""Profit is payout less cost and fees, and nothing fills beyond what was on offer.

Random orders and the built-in strategies trade at four kinds of venue, through restarts and corrected results. What
is expected is worked out here from the generated prices, with none of the product's arithmetic.
"""

import random
from collections import Counter, defaultdict

import pytest

from feeds.common.contracts import BinaryContract, Meaning
from feeds.venues import terms_of
from models.events import SECOND_NS, GameListed, GameState, MarketListed, Prices
from models.markets import TWO_WAY, spread, total
from models.rows import Rows
from models.strategy import Order, Strategy
from tests.scripted import at
from tracker.engine import Engine, EngineSetup

MARKETS = {"moneyline": TWO_WAY, "total": total(5.5), "spread": spread("home", -0.75)}
FEE_RATES = {"kalshi": 0.07, "polymarket": 0.05, "betfair": 0.0, "shop": 0.0}
DELAYS_S = {"kalshi": 1, "polymarket": 3, "betfair": 5, "shop": 1}
MIRRORED = {("polymarket", name) for name in MARKETS} | {("kalshi", "total"), ("kalshi", "spread")}
BOOKS = [(venue, name) for venue in FEE_RATES for name in MARKETS]


class Session:
    """One generated game. `tops[time][venue, market]` is the bid and the ask for the first selection, in cents."""

    def __init__(self, seed):
        self.rng, self.rows, self.tops, self.paid = random.Random(seed), Rows(), {}, {}
        self.now_s, self.engine = 0, None
        self.restart()
        middles = dict.fromkeys(BOOKS, 50)
        for _ in range(30):
            self.maybe_restart(0.08)
            middles = {book: cents + self.rng.choice((-2, -1, 0, 0, 0, 1, 2)) for book, cents in middles.items()}
            self.quote(
                {book: (min(max(cents, 5), 95) - 1, min(max(cents, 5), 95) + 1) for book, cents in middles.items()}
            )
        for _ in range(self.rng.randint(1, 3)):
            self.maybe_restart(0.5)
            self.score = (self.rng.randint(2, 4), self.rng.randint(2, 4))
            self.send(GameState(self.tick(), "g", "final", *self.score))
        for venue in self.rng.choices(("kalshi", "polymarket"), k=self.rng.randint(0, 3)):
            self.maybe_restart(0.5)
            self.paid[venue] = paid = self.rng.choice((0.3, 0.5, 0.85))
            payouts = (("home", paid), ("away", 1 - paid))
            self.send(MarketListed(self.tick(), "g", venue, TWO_WAY, "closed", payouts=payouts))

    @property
    def bets(self):
        return list({row.bet: row for row in self.rows.bets}.values())

    def tick(self):
        self.now_s += self.rng.randint(1, 4)
        return at(self.now_s)

    def send(self, *events):
        self.engine.process(events)
        made = self.engine.drain()
        self.rows.bets += made.bets
        self.rows.orders += made.orders

    def maybe_restart(self, chance):
        if self.rng.random() < chance:
            self.restart()

    def restart(self):
        self.engine = Engine(EngineSetup(open_bets=tuple(self.bets)), [Strategy("random", self.orders)])
        now_ns = self.tick()
        listed = (
            MarketListed(now_ns, "g", v, MARKETS[m], terms=terms_of(v, MARKETS[m], sport="afl")) for v, m in BOOKS
        )
        self.send(GameListed(now_ns, "g", "darts", "Ants", "Bees"), *listed)

    def orders(self, game):
        for venue, name in self.rng.choices(BOOKS[: 3 * self.rng.randint(2, 4)], k=3):
            selection, side = self.rng.choice(MARKETS[name].sides), self.rng.choice(("back", "lay"))
            yield Order(MARKETS[name], selection, stake=self.rng.uniform(1, 40), side=side, venue=venue)

    def quote(self, tops):
        now_ns, by_venue = self.tick(), defaultdict(list)
        self.tops[now_ns] = tops
        for (venue, name), (bid, ask) in tops.items():
            contract = BinaryContract(Meaning(MARKETS[name], *MARKETS[name].sides), terms_of(venue))
            by_venue[venue] += contract.quotes((bid / 100, resting(bid), ask / 100, resting(ask)))
        self.send(*(Prices(now_ns, "g", venue, quotes) for venue, quotes in by_venue.items()))


def resting(cents):
    """The contracts on offer at a price. They are never refilled."""
    return 40 + 7 * (cents % 5)


def buys_first(bet):
    """Whether the bet gains if the market's first selection wins."""
    return (bet.selection == MARKETS[bet.market].sides[0]) == (bet.side == "back")


def level(bet, tops):
    """The price that the bet meets, as the first selection's in cents, and what one of its own contracts costs."""
    bid, ask = tops[bet.venue, bet.market]
    return (ask, ask / 100) if buys_first(bet) else (bid, 1 - bid / 100)


def shares(bet, session):
    """The share of a bet on the first selection that wins, and that is refunded."""
    home, away = session.score
    if bet.market == "total":
        return float(home + away > 5), 0
    if bet.market == "spread":
        return (0.5, 0.5) if home - away == 1 else (float(home > away), 0)
    if bet.venue in session.paid:
        return session.paid[bet.venue], 0
    return (float(home > away), 0) if home != away else (0, 1) if bet.venue == "shop" else (0.5, 0)


@pytest.mark.parametrize("seed", range(20))
def test_the_ledger_keeps_its_law(seed):
    session = Session(seed)
    bets = session.bets
    filled = [order for order in session.rows.orders if order.filled]
    assert len(bets) == len(filled) > 10
    assert all(order.ts_ns - order.placed_ns >= DELAYS_S[order.venue] * SECOND_NS for order in filled)

    accounts, booked = Counter(), Counter()
    for bet in bets:
        stake, (_, price) = bet.stake * bet.bankroll, level(bet, session.tops[bet.ts_ns])
        fee = FEE_RATES[bet.venue] * price * (1 - price)
        contracts = stake / (price + fee)
        assert (bet.contracts, bet.cost, bet.fee) == pytest.approx((contracts, contracts * price, contracts * fee))
        assert bet.profit * bet.bankroll == pytest.approx(bet.payout - bet.cost - bet.fee, abs=1e-6)
        won, refunded = shares(bet, session)
        account = (bet.ground, bet.venue, bet.market)
        accounts[account] += contracts * (won if buys_first(bet) else 1 - won - refunded) + stake * refunded - stake
        booked[account] += bet.profit * bet.bankroll
    for account, gross in accounts.items():
        assert booked[account] == pytest.approx(
            gross * (0.95 if account[1] == "betfair" and gross > 0 else 1), abs=1e-5
        )

    taken = Counter()
    for now_ns, tops in session.tops.items():
        for key in list(taken):
            book, buying, cents, _ = key
            if (tops[book][1] > cents) if buying else (tops[book][0] < cents):  # those orders have left the book
                del taken[key]
        for bet in (bet for bet in bets if bet.ts_ns == now_ns):
            book, (cents, _) = (bet.venue, bet.market), level(bet, tops)
            key = (book, buys_first(bet), cents, None if book in MIRRORED else bet.side)
            taken[key] += bet.contracts
            assert taken[key] <= resting(cents) + 1e-3
