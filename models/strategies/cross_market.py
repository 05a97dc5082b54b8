"""Each market against the fit of the game's others."""

from collections.abc import Iterator
from math import hypot
from typing import Final

from models.books import MarketView, Problem
from models.markets import Market
from models.strategy import GameView, Opinion
from models.valuation.valuation import modelled_prices

ERRORS: Final = 2.0  # among a game's dozens of prices, some will be one error from the rest with nothing wrong
_WHY: Final = ("the game's other markets, fitted without this one",)


def cross_market(game: GameView) -> Iterator[Opinion]:
    """An old price in the fit would make the fresh ones look wrong, so then there is no opinion.

    Totals alone can't price a market that turns on who scores, nor one line of a smooth curve another line.
    """
    books = game.books
    if game.valuation is None:
        return
    markets = {priced.pick.market for priced in modelled_prices(game.rules, books)}
    if len(markets) < 2 or not all(_has_fresh_price(market, books) for market in markets):
        return
    sided = {market for market in markets if market.tells_teams_apart}
    judged = markets if len(sided) > (2 if game.rules.grain else 1) else markets - sided
    fit = game.valuation.fit if judged and not books.indicative else None
    for priced, estimate in zip(fit.priced, fit.held_out(), strict=True) if fit else ():
        market, selection, _ = priced.pick
        if estimate and market in judged:
            probability, error = estimate
            yield Opinion(market, selection, probability, why=_WHY, error=ERRORS * hypot(error, priced.error))


def _has_fresh_price(market: Market, books: MarketView) -> bool:
    return any(offer.problem is not Problem.STALE for offer in books.offers_in(market))
