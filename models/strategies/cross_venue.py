"""Each venue against the others, who count for their share of the precision."""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import Final

from models.books import MarketView, Offer
from models.books.pooling import pool_by
from models.events import SECOND_NS
from models.names import venue_name
from models.strategy import Basis, GameView, Opinion

LAG_NS: Final = 120 * SECOND_NS  # the longest that one price runs behind another in play
PRE_GAME_LAG_NS: Final = 600 * SECOND_NS
WARM_UP_NS: Final = 60 * SECOND_NS  # of prices in play, before a lag can be ruled out
_STEPS: Final = 30  # views kept over that span


def cross_venue(game: GameView) -> Iterator[Opinion]:
    books = game.books
    if len(books.paces) < 2:
        return
    past = remember(game)
    for pick, offers in books.offers_by_pick.items():
        pooled = books.pools(pick.market).get(pick) if len(offers) > 1 else None
        if pooled is None or len(pooled.shares) < 2:
            continue
        for offer in offers:
            if offer.priced is None or offer.venue not in pooled.shares:
                continue
            others = [price for price in pooled.prices if price.venue != offer.venue]
            probability = pool_by(others, pooled.shares)
            yield Opinion(
                pick.market,
                pick.selection,
                probability,
                why=_agreeing(tuple([price.venue for price in others])),
                venue=offer.venue,
                prior_weight=(1 - pooled.shares[offer.venue]) * share_standing(offer, probability, books, past),
                basis=Basis.PRICES,
            )


def longest_lag_ns(game: GameView) -> int:
    return PRE_GAME_LAG_NS if game.status == "pre" else LAG_NS


def remember(game: GameView) -> deque[MarketView]:
    """The market's recent views, the oldest first, with this one added if it is time."""
    past: deque[MarketView] = game.memory.setdefault("past", deque())
    now_ns, span_ns = game.books.now_ns, longest_lag_ns(game)
    if not past or now_ns - past[-1].now_ns >= span_ns // _STEPS:
        past.append(game.books)
    while len(past) > 1 and past[1].now_ns <= now_ns - span_ns:
        past.popleft()
    return past


def share_standing(offer: Offer, others: float, books: MarketView, past: deque[MarketView]) -> float:
    """The share of a gap to other venues that does not come from this one having just moved.

    A venue that has moved away from the rest has probably heard something first, so that part is no mispricing.
    """
    if offer.priced is None or not _beats_price(offer, others):
        return 1.0
    own = offer.priced.probability
    earlier = [
        (view.now_ns, old.priced.probability)
        for view in past
        if (old := view.offer(offer.venue, offer.pick.market, offer.pick.selection)) and old.priced
    ]
    if books.conditions.state.status != "pre" and not (earlier and earlier[0][0] <= books.now_ns - WARM_UP_NS):
        return 0.0
    moved = max(((before - own) / (others - own) for _, before in earlier), default=0.0)
    return min(max(1 - moved, 0.0), 1.0)


def _beats_price(offer: Offer, probability: float) -> bool:
    return probability * (offer.back_net or 0) > 1 or (1 - probability) * (offer.lay_net or 0) > 1


@lru_cache(maxsize=1024)
def _agreeing(venues: tuple[str, ...]) -> tuple[str, ...]:
    *first, last = map(venue_name, venues)
    return (f"{', '.join(first)} and {last} agree" if first else f"by {last}'s price",)
