"""Getting out: the bets that level a holding, what that leaves it worth, and how far Kelly would go."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from models.books import MarketView, Offer
from models.markets import Pick
from models.money.holdings import ANYTHING_ELSE, Holding, holdings
from models.money.instruments import risk_on_offer
from models.money.positions import Position

LEVEL_WITHIN: Final = 0.005  # half a cent
_MOST_STEPS: Final = 200


class Hedge(Struct, frozen=True):
    """Bets that would level a holding, or go part of the way. No bets means that it is level already."""

    holding: Holding
    whole: tuple[Position, ...]  # the bets that level it, whatever the size on offer
    most: float = 1.0  # the share of them that is on offer
    share: float = 1.0  # the share of them that this hedge takes

    @property
    def bets(self) -> tuple[Position, ...]:
        return tuple(bet.scaled(self.share) for bet in self.whole if self.share)

    @property
    def profit_by_winner(self) -> dict[str, float]:
        """The holding's profit after these bets."""
        return self.holding.profit_by_winner(self.bets)

    @property
    def profit_now(self) -> float:
        """The profit that levelling it all at these prices would lock in, after every fee."""
        return min(self.holding.profit_by_winner(self.whole).values())

    @property
    def value(self) -> float:
        """What the holding could be cashed out for: the money at risk, and the profit now."""
        return self.holding.at_risk + self.profit_now

    def part(self, share: float) -> "Hedge":
        """This share of the levelling bets, or as much as is on offer."""
        return replace(self, share=min(max(share, 0.0), self.most))


def level(holding: Holding, offers: Iterable[Offer]) -> Hedge | None:
    """The bets among `offers` that leave the best equal profit whoever wins, cut to the size on offer.

    None if the sound prices on offer can't level it. A push still returns every stake, so on a whole line it pays
    nothing, and on a quarter line the result that splits the stake pays half.
    """
    before = holding.profit_by_winner()
    if max(before.values()) - min(before.values()) < LEVEL_WITHIN:
        return Hedge(holding, ())
    usable = [offer for offer in offers if offer.pick.market == holding.market and offer.problem is None]
    hedges = [_sized(holding, kept, plan) for kept, plan in _plans(before, usable)]
    most = max((hedge.profit_now for hedge in hedges), default=0.0)
    as_good = [hedge for hedge in hedges if hedge.profit_now > most - LEVEL_WITHIN]
    return max(as_good, key=lambda hedge: (hedge.most, -_new_picks(hedge))).part(1.0) if as_good else None


def best_hedge(holding: Holding, market: MarketView, venues: Collection[str] = ()) -> Hedge | None:
    """`level` at the market's prices. With `venues`, only at those and at the ones where the bets are held."""
    allowed = {venue.casefold() for venue in venues}
    allowed |= {venue.casefold() for venue in holding.venues if allowed}
    offers = market.offers_in(holding.market)
    return level(holding, (offer for offer in offers if not allowed or offer.venue.casefold() in allowed))


def profit_now(positions: Iterable[Position], market: MarketView, venues: Collection[str] = ()) -> float | None:
    """What closing all of one game's positions would lock in, after fees. None if any of them has no price."""
    hedges = [best_hedge(holding, market, venues) for holding in holdings(positions)]
    return sum(hedge.profit_now for hedge in hedges if hedge) if all(hedges) else None


def market_chances(holding: Holding, market: MarketView) -> dict[str, float] | None:
    """The market's chance of each of the holding's selections; None if it lacks more than one."""
    return _chances(holding, lambda pick: priced.probability if (priced := market.probability(pick)) else None)


def fair_profit(holding: Holding, probability: Callable[[Pick], float | None]) -> float | None:
    """What levelling the holding would lock in at these chances, with no spread or further fee to pay."""
    chances = _chances(holding, probability)
    return sum(chances[name] * profit for name, profit in holding.profit_by_winner().items()) if chances else None


def _chances(holding: Holding, probability: Callable[[Pick], float | None]) -> dict[str, float] | None:
    picks = {name: Pick(holding.market, name) for name in holding.selections if name != ANYTHING_ELSE}
    picks |= {position.pick.selection: position.pick for position in holding.positions}
    known = {name: chance for name, pick in picks.items() if (chance := probability(pick)) is not None}
    missing = [name for name in holding.selections if name not in known]
    if len(missing) > 1:
        return None
    known |= dict.fromkeys(missing, max(1 - sum(known.values()), 0.0))
    return {name: chance / sum(known.values()) for name, chance in known.items()}


def kelly_hedge(hedge: Hedge, chances: Mapping[str, float], bankroll: float, kelly_fraction: float = 1.0) -> Hedge:
    """The share of the levelling bets that gives the most expected log wealth, which may be none.

    A hedge costs the spread and a fee, so a small holding is best left alone. A fraction of Kelly is full Kelly on
    that fraction of the bankroll. The holding is weighed alone.
    """
    wealth = bankroll * kelly_fraction

    def gains(share: float) -> bool:
        """Whether going a little further than this share is better."""
        here, further = (replace(hedge, share=at).profit_by_winner for at in (share, share + 1e-6))
        ruined = min(here.values()) <= -wealth
        return ruined or sum(chances[name] * (further[name] - here[name]) / (wealth + here[name]) for name in here) > 0

    low, high = 0.0, hedge.most
    if not hedge.whole or not gains(low):
        return hedge.part(0.0)
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if gains(middle) else (low, middle)
    return hedge.part(high)


def _plans(before: Mapping[str, float], offers: Sequence[Offer]) -> Iterator[tuple[str, list[tuple[Offer, bool]]]]:
    """Ways to level: leave one selection alone, lay those that pay more than it, and back those that pay less.

    Each is tried at the best prices, and at each venue alone, where commission is netted against the bets held there.
    """
    places = [offers, *([o for o in offers if o.venue == venue] for venue in dict.fromkeys(o.venue for o in offers))]
    for kept, target in before.items():
        wanted = {name: profit > target for name, profit in before.items() if abs(profit - target) >= LEVEL_WITHIN / 2}
        for place in places:
            plan = [(offer, lay) for name, lay in wanted.items() if (offer := _best_offer(place, name, lay))]
            if len(plan) == len(wanted):
                yield kept, plan


def _best_offer(offers: Sequence[Offer], selection: str, lay: bool) -> Offer | None:
    quoted = (o for o in offers if o.pick.selection == selection and (o.quote.lay if lay else o.quote.back))
    return max(quoted, key=lambda offer: offer.net(lay) or 0.0, default=None)


def _sized(holding: Holding, kept: str, plan: Sequence[tuple[Offer, bool]]) -> Hedge:
    """Each contract closes the gap to the kept selection by 1, less any commission, so a few rounds close it all."""
    units = []
    for offer, lay in plan:
        bet = Position.at(offer.venue, offer.pick, lay, offer.odds(lay) or inf, 1.0, offer.terms)
        units.append(replace(bet.scaled(1 / bet.contracts), ground=holding.ground))
    contracts = [0.0] * len(units)
    for _ in range(_MOST_STEPS):
        bets = tuple(unit.scaled(count) for unit, count in zip(units, contracts, strict=True))
        after = holding.profit_by_winner(bets)
        gaps = [(after[unit.pick.selection] - after[kept]) * (1 if unit.lay else -1) for unit in units]
        if max(map(abs, gaps)) < 1e-9:
            break
        contracts = [max(count + gap, 0.0) for count, gap in zip(contracts, gaps, strict=True)]
    sizes = [(bet, risk_on_offer(offer.quote, lay)) for bet, (offer, lay) in zip(bets, plan, strict=True) if bet.cost]
    most = min([1.0, *(size / bet.cost for bet, size in sizes if size is not None)])
    return Hedge(holding, tuple(bet for bet, _ in sizes), most)


def _new_picks(hedge: Hedge) -> float:
    """Between equal hedges, selling what is held comes before buying its opposite."""
    held = {position.pick for position in hedge.holding.positions}
    return sum(bet.pick not in held for bet in hedge.whole)
