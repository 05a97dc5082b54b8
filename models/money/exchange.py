"""Fills paper orders as a venue would have: after its delay, at the price then on offer, up to the size on offer."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import Final, NamedTuple

from msgspec.structs import replace

from models.books import MarketView
from models.events import SECOND_NS, Terms
from models.money.instruments import TakenSize
from models.money.orders import Fill, Leg, Miss, MissReason, PaperOrder
from models.money.positions import Position
from models.prices.fees import gross_odds, net_odds
from models.rows import USER

LEAST_DELAY_S: Final = 1.0  # nobody acts on a price faster than this
ORDER_LIFE_NS: Final = 300 * SECOND_NS  # an opinion, or an arbitrage, that no quote has met for this long is dropped
LEAST_STAKE: Final = 0.005  # less rounds to no money
LEVEL_WITHIN: Final = 0.001  # legs whose returns differ by a smaller share need no closing


class _Ready(NamedTuple):
    """A price that a leg could take now."""

    odds: float
    net: float
    room: float
    terms: Terms


@dataclass(slots=True)
class _Part:
    """How one leg of an order stands."""

    leg: Leg  # as it was last sent
    sent_ns: int
    planned: float = 0.0  # what it was to return on a win
    returns: float = 0.0  # and what its fills do
    spent: float = 0.0
    pending: bool = True
    unsent: bool = False  # a closing leg for which no venue has a price yet


@dataclass(slots=True)
class _Working:
    order: PaperOrder
    parts: list[_Part]
    closing_ns: int | None = None  # since when it has been levelling a lone leg

    @property
    def closing(self) -> bool:
        return self.closing_ns is not None

    @property
    def share(self) -> float:
        """How much of the planned order the best-filled leg stands for."""
        return max(part.returns / part.planned for part in self.parts)

    def shortfall(self, part: _Part) -> float:
        """How much more the leg must return for the order to be level."""
        return self.share * part.planned - part.returns


class PaperExchange:
    """One game's paper orders in flight. `filled` is what earlier runs took, which can't be taken again.

    An arbitrage's legs fill while the whole still pays. If some miss, the rest are levelled at the best price to be had
    at the order's venues, after another delay. A `Miss` that is `closing` says that this could not be done.
    """

    def __init__(self, filled: Iterable[Position] = ()) -> None:
        self._working: list[_Working] = []
        self._taken = TakenSize()
        self._count = 0
        for position in filled:
            if position.ground != USER:
                self._taken.take(position.venue, position.pick, position.lay, position.odds, position.stake)

    def submit(self, order: PaperOrder) -> None:
        """Send an order. One with a leg of no money is no order."""
        if not all(leg.stake > 0 for leg in order.legs):
            return
        order = replace(order, id=f"{order.game}/{order.placed_ns}/order {self._count}")
        self._count += 1
        self._working.append(_Working(order, [_Part(leg, order.placed_ns) for leg in order.legs]))

    @property
    def working(self) -> tuple[PaperOrder, ...]:
        """The orders in flight, each with only the legs that are neither filled nor missed."""
        return tuple(
            replace(working.order, legs=tuple(part.leg for part in working.parts if part.pending))
            for working in self._working
        )

    @property
    def at_risk(self) -> float:
        """What the orders in flight may come to risk."""
        return sum(part.leg.stake for working in self._working for part in working.parts if part.pending)

    @property
    def idle(self) -> bool:
        """Whether `match` has nothing to follow until the next order."""
        return not (self._working or self._taken)

    def match(self, market: MarketView, halted: bool) -> list[Fill | Miss]:
        """Call on every tick of the game, to follow the books. `halted` misses every order: it is suspended or over."""
        self._taken.forget_passed(market)
        if not self._working:
            return []
        executions: list[Fill | Miss] = []
        for working in self._working:
            executions += self._advance(working, market, halted)
        self._working = [working for working in self._working if any(part.pending for part in working.parts)]
        return executions

    def _advance(self, working: _Working, market: MarketView, halted: bool) -> list[Fill | Miss]:
        for part in working.parts:
            if not part.planned:
                book = market.books.get((part.leg.venue, part.leg.pick.market))
                part.planned = part.leg.stake * net_odds(part.leg.odds, book.terms if book else Terms(), part.leg.lay)
        if working.closing:
            return self._close(working, market, halted)
        executions: list[Fill | Miss] = []
        ready: list[tuple[_Part, _Ready]] = []
        for part in working.parts:
            found = self._look(working, part, market, halted) if part.pending else None
            if isinstance(found, MissReason):
                executions.append(_miss(working, part, market.now_ns, found))
            elif found:
                ready.append((part, found))
        if len(working.parts) == 1:
            return executions + [self._take_one(working, part, price, market.now_ns) for part, price in ready]
        if ready:
            executions += self._take_legs(working, ready, market.now_ns)
        if not any(part.pending for part in working.parts):
            working.closing_ns = market.now_ns
            for part in working.parts:
                _reopen_if_short(working, part)
            executions += self._close(working, market, halted)
        return executions

    def _look(self, working: _Working, part: _Part, market: MarketView, halted: bool) -> _Ready | MissReason | None:
        """The price that a leg meets, or why it meets none; None while it must wait."""
        leg = part.leg
        if halted:
            return MissReason.HALTED
        perishable = leg.fair_prob is not None or len(working.parts) > 1
        if perishable and market.now_ns - part.sent_ns > ORDER_LIFE_NS:
            return MissReason.EXPIRED
        book = market.books.get((leg.venue, leg.pick.market))
        if book is not None and book.status != "open":
            return MissReason.HALTED
        confirmed_ns = market.confirmed_ns(leg.venue, leg.pick.market, leg.pick.selection)
        if book is None or not confirmed_ns:
            return MissReason.WITHDRAWN
        if confirmed_ns < part.sent_ns + int(max(book.terms.delay_s, LEAST_DELAY_S) * SECOND_NS):
            return None
        return self._price(leg.venue, leg, market)

    def _price(self, venue: str, leg: Leg, market: MarketView) -> _Ready | MissReason:
        offer = market.offer(venue, leg.pick.market, leg.pick.selection)
        odds = offer and (offer.quote.lay if leg.lay else offer.quote.back)
        if offer is None or not odds:
            return MissReason.WITHDRAWN
        if offer.problem is not None:
            return MissReason.BAD_QUOTE
        room = self._taken.left(venue, leg.pick, leg.lay, offer.quote, offer.terms)
        if room < LEAST_STAKE:
            return MissReason.NO_SIZE
        return _Ready(odds, net_odds(odds, offer.terms, leg.lay), room, offer.terms)

    def _take_one(self, working: _Working, part: _Part, price: _Ready, now_ns: int) -> Fill | Miss:
        if not part.leg.accepts(price.odds, part.leg.limit):
            return _miss(working, part, now_ns, MissReason.PRICE_MOVED)
        return self._fill(working, part, price, part.leg.stake, now_ns)

    def _take_legs(self, working: _Working, ready: list[tuple[_Part, _Ready]], now_ns: int) -> list[Fill | Miss]:
        """Take every price if the arbitrage still pays at them, and otherwise those that are no worse than asked."""
        cost = sum(part.planned / price.net for part, price in ready)
        for part in working.parts:
            if all(part is not other for other, _ in ready):
                cost += part.planned * part.spent / part.returns if part.returns else part.leg.stake
        pays = cost < min(part.planned for part in working.parts)
        taken = [(part, price) for part, price in ready if pays or part.leg.accepts(price.odds, part.leg.odds)]
        share = working.share
        if not share:  # the first fills set the size: within the amount asked for, and what each of them can get
            budget = sum(leg.stake for leg in working.order.legs)
            rooms = [price.room * price.net / part.planned for part, price in taken]
            share = min(1.0, budget / cost if pays else 1.0, *rooms)
        executions: list[Fill | Miss] = []
        for part, price in taken:
            executions.append(self._fill(working, part, price, share * part.planned / price.net, now_ns))
        return executions + [_miss(working, part, now_ns, MissReason.PRICE_MOVED) for part, _ in ready if part.pending]

    def _close(self, working: _Working, market: MarketView, halted: bool) -> list[Fill | Miss]:
        """Keep sending each short leg until it is level, the game stops or time runs out."""
        expired = market.now_ns - (working.closing_ns or 0) > ORDER_LIFE_NS
        executions: list[Fill | Miss] = []
        for part in [part for part in working.parts if part.pending]:
            if halted or expired:
                reason = MissReason.HALTED if halted else MissReason.EXPIRED
                executions.append(_miss(working, part, market.now_ns, reason))
                continue
            found = None if part.unsent else self._look(working, part, market, halted)
            if isinstance(found, _Ready):
                executions.append(self._fill(working, part, found, working.shortfall(part) / found.net, market.now_ns))
            if found is not None:
                _reopen_if_short(working, part)
            if part.unsent:
                self._send(working, part, market)
        return executions

    def _send(self, working: _Working, part: _Part, market: MarketView) -> None:
        """Send a closing leg to whichever of the order's venues has the best price, if any has one."""
        prices = {leg.venue: self._price(leg.venue, part.leg, market) for leg in working.order.legs}
        on_offer = {venue: price for venue, price in prices.items() if isinstance(price, _Ready)}
        if on_offer:
            venue, best = max(on_offer.items(), key=lambda item: item[1].net)
            part.leg = replace(part.leg, venue=venue, odds=best.odds, stake=working.shortfall(part) / best.net)
            part.sent_ns, part.unsent = market.now_ns, False

    def _fill(self, working: _Working, part: _Part, price: _Ready, wanted: float, now_ns: int) -> Fill:
        leg, stake = part.leg, min(wanted, price.room)
        if price.room < inf:
            self._taken.take(leg.venue, leg.pick, leg.lay, price.odds, stake)
        part.pending = False
        part.spent += stake
        part.returns += stake * price.net
        return Fill(
            order=working.order,
            leg=leg,
            ts_ns=now_ns,
            odds=price.odds,
            stake=stake,
            terms=price.terms,
            whole=wanted - stake < LEAST_STAKE,
            closing=working.closing,
        )


def _miss(working: _Working, part: _Part, now_ns: int, reason: MissReason) -> Miss:
    part.pending = False
    return Miss(order=working.order, leg=part.leg, ts_ns=now_ns, reason=reason, closing=working.closing)


def _reopen_if_short(working: _Working, part: _Part) -> None:
    """A leg that returns less than the rest is to be sent again, at any price."""
    shortfall = working.shortfall(part)
    if shortfall > max(LEVEL_WITHIN * working.share * part.planned, LEAST_STAKE):
        stake = shortfall / gross_odds(part.leg.odds, part.leg.lay)
        part.leg = replace(part.leg, stake=stake, limit=None, fair_prob=None)
        part.pending = part.unsent = True
