"""The in-play model against each quoted price."""

from models.strategy import Basis, GameView, Opinion


def model(game: GameView) -> list[Opinion]:
    """The calibrated model gives the probability, and the decorrelated one says which prices to flag."""
    views, memory = game.valuation.opinions(game.books.picks) if game.valuation else (), game.memory
    if views is not memory.get("views"):  # they stand for as long as the state does
        memory["views"] = views
        memory["opinions"] = [
            Opinion(pick.market, pick.selection, probability, decorrelated=decorrelated, basis=Basis.MODEL)
            for pick, probability, decorrelated in views
            if 0 < probability < 1  # otherwise the score has settled it
        ]
    opinions: list[Opinion] = memory["opinions"]
    return opinions
