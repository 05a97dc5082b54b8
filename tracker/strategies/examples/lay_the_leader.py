from models.strategy import Order


def strategy(game, minute=70, stake=10):
    """Lay the leader after 70 minutes, unless the score is in doubt."""
    if game.status == "live" and (game.elapsed or 0) >= 60 * minute and not game.doubts:
        side = "home" if game.home_score > game.away_score else "away"
        price = game.price("moneyline", side, side="lay")
        if game.home_score != game.away_score and price and not game.position("moneyline", side):
            yield Order("moneyline", side, side="lay", stake=stake, limit=1.05 * price.lay)
