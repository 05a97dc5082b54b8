from models.strategy import Order


def strategy(game, minute=70, stake=10):
    """Lay the leader after 70 minutes, if the data is sound and the market agrees that it leads."""
    if game.status == "live" and (game.elapsed or 0) >= 60 * minute and not game.doubts:
        side, lead = ("home" if game.home_score > game.away_score else "away"), game.home_score - game.away_score
        price, chance = game.price("moneyline", side, side="lay"), game.market("moneyline", side) or 0
        if lead and price and 0.5 < chance < 0.95 and not game.position("moneyline", side):
            yield Order("moneyline", side, side="lay", stake=stake, limit=1.05 * price.lay)
