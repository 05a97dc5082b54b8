"""Plays prices and states through the stages that come before a valuation, as the engine does."""

from models.books import Books, Conditions
from models.events import SECOND_NS, GameListed, GameState, Prices, Quote
from models.sports import sport_named
from models.state import Scoreboard
from models.valuation import Models, Valuer

START_NS = 1_700_000_000 * SECOND_NS


def book(market, *odds):
    return [Quote(market, side, price) for side, price in zip(market.sides, odds, strict=True)]


def fair(market, *chances):
    """A book with no margin. The last selection takes the rest."""
    return book(market, *(1 / chance for chance in (*chances, 1 - sum(chances))))


class Played:
    def __init__(self, sport, saved=None):
        self.sport = sport_named(sport)
        self.listing = GameListed(0, "g", sport, "Reds", "Blues", start_ns=START_NS)
        self.books, self.board, self.valuer = Books(), Scoreboard("g"), Valuer(self.sport, Models(saved))
        self.state = None

    def tick(self, second, quotes=(), *state, **more):
        """`state` is a status, then the scores, period and clock."""
        now_ns = START_NS + int(second * SECOND_NS)
        if state:
            self.board.report(GameState(now_ns, "g", *state, **more), self.sport)
        score = self.board.now(now_ns, self.sport)
        self.books.take_prices(Prices(now_ns, "g", "book", quotes), score.state)
        market = self.books.view(now_ns, Conditions(score.state, self.sport.market_score(score.state)))
        self.state = self.valuer.infer(score.state, market, self.listing, score)
        return self.valuer.value(market, self.state, self.listing, score)
