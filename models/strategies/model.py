"""The in-play model against each quoted price."""

from collections.abc import Iterator

from models.strategy import Basis, GameView, Opinion


def model(game: GameView) -> Iterator[Opinion]:
    """The calibrated model gives the probability, and the decorrelated one says which prices to flag."""
    valuation = game.valuation
    if valuation is None:
        return
    for pick, probability, decorrelated in valuation.opinions(game.books.picks):
        if 0 < probability < 1:  # otherwise the score has settled it
            yield Opinion(pick.market, pick.selection, probability, decorrelated=decorrelated, basis=Basis.MODEL)
