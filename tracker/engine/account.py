"""One game's money: orders to its paper exchange, and their fills and settlement in the run's portfolio."""

from collections.abc import Hashable, Mapping, Sequence

from models.books import MarketView
from models.events import BetEntered, Terms
from models.explain import worst_odds
from models.markets import Pick
from models.money import Leg, MissReason, PaperExchange, PaperOrder, Portfolio, Position, instrument_of
from models.prices.fees import net_odds
from models.rows import OrderRow, Rows
from models.rules import OVER
from models.signals.policy import Staking
from models.signals.signal import Signal
from models.sizing import Holdings
from models.strategy import Exposure, GameView, Order
from tracker.engine.situation import Situation


class Account:
    """What one game has at risk, and the way that orders become positions."""

    def __init__(self, game: str, portfolio: Portfolio) -> None:
        self.exchange = PaperExchange(portfolio.positions(game))
        self.ordering = False  # an order is in flight
        self.entered: list[BetEntered] = []  # real bets that wait for the tick's prices
        self._game = game
        self._positions: Sequence[Position] | None = None  # those that `_exposures` was made from
        self._exposures: Sequence[Exposure] = ()
        self._refusals: dict[tuple[str, Pick, str], str] = {}

    def exposures(self, portfolio: Portfolio, market: MarketView) -> Sequence[Exposure]:
        """The open bets, and the orders that may join them."""
        positions = portfolio.positions(self._game)
        if positions is not self._positions:
            self._positions = positions
            self._exposures = [Exposure(p.ground, p.venue, p.pick, p.lay, p.stake, p.net) for p in positions] + [
                Exposure(order.ground, leg.venue, leg.pick, leg.lay, leg.stake, _net(leg, market))
                for order in self.exchange.working
                for leg in order.legs
            ]
        return self._exposures

    def holdings(self, portfolio: Portfolio, market: MarketView, bankroll: float) -> Holdings:
        here: dict[Hashable, list[Exposure]] = {}
        for held in self.exposures(portfolio, market):
            terms = _terms(held.venue, held.pick, market)
            here.setdefault(instrument_of(held.venue, held.pick, held.lay, terms), []).append(held)
        return Holdings(here, portfolio.at_risk_elsewhere(self._game, market.now_ns) / bankroll)

    def place(self, signals: Sequence[Signal], now_ns: int, staking: Staking) -> None:
        """Send one staked signal, or an arbitrage's legs, as one order. It takes no price that loses its least edge."""
        legs = [
            Leg(
                venue=signal.offer.venue,
                pick=signal.offer.pick,
                lay=signal.lay,
                odds=signal.odds,
                limit=worst_odds(signal, staking.min_edge) or signal.odds,
                stake=signal.stake * staking.bankroll,
                fair_prob=signal.chance(signal.fair),
            )
            for signal in signals
        ]
        first = signals[0]
        self.submit(PaperOrder(self._game, first.ground, tuple(legs), now_ns, first.weight.tested, staking.bankroll))

    def order(self, order: Order, ground: str, view: GameView, bankroll: float, rows: Rows) -> None:
        """Send a strategy's own order to the best sound price. With none, a row says why, once for each reason."""
        pick, now_ns = view.pick(order.market, order.selection, order.line), view.books.now_ns
        price = view.price(pick.market, pick.selection, venue=order.venue, side=order.side)
        key, lay = (ground, pick, order.side), order.side == "lay"
        if price is not None:
            self._refusals.pop(key, None)
            leg = Leg(price.venue, pick, lay, (price.lay if lay else price.back) or 0.0, order.limit, order.stake)
            self.submit(PaperOrder(self._game, ground, (leg,), now_ns, False, bankroll))
        elif self._refusals.get(key) != (row := _refusal(order, pick, ground, view)).reason:
            self._refusals[key] = row.reason or ""
            rows.orders.append(row)

    def update(self, situation: Situation, portfolio: Portfolio, bankroll: float, rows: Rows) -> None:
        """Match the orders in flight against this tick's prices, and book any real bets."""
        market, status = situation.market, situation.state.status
        executions = self.exchange.match(market, status == "suspended" or status in OVER)
        if situation.released and self.ordering:
            executions += self.exchange.match(market, True)
        if self.ordering:
            portfolio.book(executions, market, rows)
            self.ordering, self._positions = bool(self.exchange.working), None
            portfolio.reserve(self._game, self.exchange.at_risk)
        while self.entered:
            portfolio.enter(self.entered.pop(0), market, bankroll, rows)

    def settle(self, situation: Situation, fault: str | None, portfolio: Portfolio, rows: Rows) -> None:
        state, results = situation.state, trusted_results(situation, fault)
        faulted = _distrusted(situation, fault)
        unfinished = situation.sport.unfinished(state) if state.ending and not situation.score.disagree else None
        faulted |= state.ending == "retired" and unfinished is None  # one venue's result then says nothing of another's
        portfolio.review(
            self._game, situation.market, state.status, results, rows, faulted=faulted, unfinished=unfinished
        )

    def submit(self, order: PaperOrder) -> None:
        self.exchange.submit(order)
        self.ordering, self._positions = True, None


def trusted_results(situation: Situation, fault: str | None) -> Mapping[str, tuple[int, int]]:
    """The scores that settle bets, by period: none while the prices contradict them, or a feed doubts the game."""
    return {} if _distrusted(situation, fault) else situation.score.results


def _distrusted(situation: Situation, fault: str | None) -> bool:
    return bool(fault or (situation.doubts and situation.doubts.keys() - {"clock"}))


def _terms(venue: str, pick: Pick, market: MarketView) -> Terms:
    book = market.books.get((venue, pick.market))
    return book.terms if book else Terms()


def _net(leg: Leg, market: MarketView) -> float:
    return net_odds(leg.odds, _terms(leg.venue, leg.pick, market), leg.lay)


def _refusal(order: Order, pick: Pick, ground: str, view: GameView) -> OrderRow:
    market, selection, _ = pick
    lay = order.side == "lay"
    offers = (view.books.offer(venue, market, selection) for venue in view.books.paces)
    offer = next((o for o in offers if o and o.odds(lay) and order.venue in (None, o.venue)), None)
    reason = (offer.problem or "not your venue") if offer else MissReason.WITHDRAWN
    return OrderRow(
        ts_ns=view.books.now_ns,
        placed_ns=view.books.now_ns,
        order_id=f"{view.id}/{view.books.now_ns}/refused {ground} {order.side} {market.describe(selection)}",
        game=view.id,
        ground=ground,
        venue=offer.venue if offer else order.venue or "",
        market=market.label,
        period=market.period,
        selection=selection,
        line=market.line_of(selection),
        three_way=market.three_way,
        side=order.side,
        odds=(offer and offer.odds(lay)) or 0.0,
        worst_odds=order.limit,
        amount=order.stake,
        status="refused",
        filled=0.0,
        filled_odds=None,
        reason=str(reason),
        closing=False,
    )
