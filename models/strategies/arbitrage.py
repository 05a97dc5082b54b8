"""Bets at more than one venue that can't lose together, after fees."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from models.books import Offer
from models.markets import Market, Pick
from models.money import Ending, Leg, losing_endings
from models.strategy import Arbitrage, GameView, Order

LEAST_RETURN: Final = 0.002


class _Bet(NamedTuple):
    offer: Offer
    lay: bool

    @property
    def net(self) -> float:
        return self.offer.net(self.lay) or 0.0


def arbitrage(game: GameView) -> Iterator[Arbitrage]:
    """Each market gives its best set that loses in no outcome, a tie or a retirement included."""
    books = game.books
    if len(books.paces) < 2:
        return
    venues: dict[Market, int] = defaultdict(int)
    for _, market in books.books:
        venues[market] += 1
    for market in (market for market, count in venues.items() if count > 1):
        sound = [offer for offer in books.offers_in(market) if offer.priced and not offer.problem]
        for bets in sorted(_covers(market, sound), key=_cost):
            if _cost(bets) >= 1 - LEAST_RETURN:
                break
            legs = [(_leg(bet), bet.offer.terms) for bet in bets]
            if not losing_endings(legs, map(Ending, game.rules.endings_ahead(books.conditions.state))):
                yield Arbitrage(tuple(map(_order, bets)))
                break


def _covers(market: Market, offers: Sequence[Offer]) -> list[list[_Bet]]:
    """The best back against the best lay of each selection, and the best back of every selection."""
    by_pick: dict[Pick, list[Offer]] = defaultdict(list)
    for offer in offers:
        by_pick[offer.pick].append(offer)
    backs = [_Bet(max(found, key=lambda offer: offer.back_net or 0), False) for found in by_pick.values()]
    lays = [_Bet(max(found, key=lambda offer: offer.lay_net or 0), True) for found in by_pick.values()]
    covers = [[back, lay] for back, lay in zip(backs, lays, strict=True)]
    if market.sides and len(backs) == len(market.sides):
        covers.insert(0, backs)
    return [bets for bets in covers if all(bet.net for bet in bets) and len({bet.offer.venue for bet in bets}) > 1]


def _cost(bets: Sequence[_Bet]) -> float:
    """What must be risked to be paid one unit whatever happens."""
    return sum(1 / bet.net for bet in bets)


def _leg(bet: _Bet) -> Leg:
    return Leg(bet.offer.venue, bet.offer.pick, bet.lay, bet.offer.odds(bet.lay) or 0.0, None, 100 / bet.net)


def _order(bet: _Bet) -> Order:
    market, selection, _ = bet.offer.pick
    return Order(market, selection, stake=1 / bet.net, side="lay" if bet.lay else "back", venue=bet.offer.venue)
