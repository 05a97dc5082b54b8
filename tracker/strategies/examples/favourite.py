"""Back a side once, when its price first gives it this chance."""

from models.strategy import Order


def strategy(game, level=0.9):
    for side in ("home", "away"):
        price = game.price("moneyline", side)  # None if stale, suspended or not on offer
        if price and 1 / price.back >= level and not game.position("moneyline", side):
            yield Order("moneyline", side, stake=10)
