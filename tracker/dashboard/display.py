"""One game's snapshot, arranged for drawing. It judges nothing: the engine says what is sound and staked."""

from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import Final

from models.books import Book, Offer, Problem
from models.books.book import TRADE_LIFE_S
from models.books.view import PRE_GAME_GRACE_S
from models.events import SECOND_NS, Quote
from models.ideas import Idea, Standing
from models.markets import FULL_TIME, Market, Pick
from models.money import Position
from models.money.holdings import holdings
from models.outcomes import Outcomes
from models.rows import USER, EstimateRow, SignalRow
from models.rules import OVER
from models.valuation import Valuation
from tracker.bets.exits import Exits
from tracker.dashboard import words
from tracker.dashboard.drawing.text import Line, Span
from tracker.dashboard.history import GameHistory
from tracker.dashboard.marks import INFERRED, SOUND, flashing, flawed
from tracker.dashboard.source import QUIET_NS
from tracker.dashboard.view import View
from tracker.describe.prices import TRUST, offers_to_back
from tracker.engine.snapshot import GameSnapshot

_FLAW_WORDS: Final = {None: "", Problem.STALE: "STALE", Problem.SUSPENDED: "SUSP", Problem.THIN: "thin"}


def results(row: EstimateRow | None, whose: str) -> dict[str, float | None]:
    home, draw = getattr(row, f"{whose}_home", None), getattr(row, f"{whose}_draw", None)
    return {"home": home, "draw": draw, "away": None if home is None else max(1 - home - (draw or 0), 0)}


class GameDisplay:
    """Made afresh for each frame. Each part is worked out only if it is drawn."""

    def __init__(self, view: View, game: GameSnapshot) -> None:
        self.view, self.game = view, game
        self.sport, self.teams = game.sport, game.teams
        self.history = view.state.histories.get(game.id) or GameHistory()
        self.over = game.over or game.id not in view.state.snapshot.games
        self.current = not (self.over or view.stopped)  # its prices and signals stand now
        self.silent = view.now_ns - game.heard_ns > QUIET_NS

    # The game

    @property
    def in_play(self) -> bool:
        return not self.over and self.game.state.status != "pre"

    @property
    def scores(self) -> tuple[Span, Span]:
        row, reported = self.game.row, self.game.score.reported
        if row is None or row.home_score is None:
            return Span(""), Span("")
        flaw = INFERRED if reported.home_score is None or reported.inferred else SOUND
        style = "bold warn" if flaw else "bold"
        return flawed(str(row.home_score), flaw, style), flawed(str(row.away_score), flaw, style)

    @property
    def clock(self) -> Span:
        state, start_ns = self.game.state, self.game.listing.start_ns
        if self.over and state.status not in OVER:
            return Span("Ended", "dim")
        if state.status == "pre" and start_ns:
            wait_s = (start_ns - self.view.now_ns) / SECOND_NS
            return Span(f"in {words.duration(wait_s)}" if wait_s > 0 else "Due", "dim")
        text = self.sport.show_clock(state)
        if self.in_play and (self.silent or not self.current):
            return flawed(text, Problem.STALE)
        guessed = state.inferred and state.elapsed_s is not None and self.game.score.reported.elapsed_s is None
        return flawed(text, INFERRED if guessed and self.in_play else SOUND, "good" if self.in_play else "dim")

    @property
    def situation(self) -> str:
        return self.sport.situation(self.game.state) if self.in_play else ""

    @property
    def score_lag(self) -> str:
        """How far the score has been measured to run behind the prices."""
        lag_s = self.game.score_lag_s
        return "" if lag_s is None else f"{abs(lag_s):.0f}s {'early' if round(lag_s) < 0 else 'late'}"

    @property
    def warning(self) -> str:
        """Why the game's data is not to be trusted, if it is not."""
        return next(iter(self.game.warnings), "") if self.game.fault or not self.over else ""

    # Its prices

    @cached_property
    def markets(self) -> dict[Market, list[Book]]:
        found: dict[Market, list[Book]] = {}
        for book in self.game.market.books.values():
            if book.quotes:
                found.setdefault(book.market, []).append(book)
        return found

    @cached_property
    def headline(self) -> Market | None:
        """The market on who wins, or else the first one quoted."""
        usual = self.sport.headline
        if usual in self.markets:
            return usual
        return min(self.markets, key=lambda one: (one.kind != "moneyline", one.period != FULL_TIME), default=None)

    def main_line(self, kind: str) -> Market | None:
        """The full-time spread or total that is priced nearest to evens."""
        lines = [market for market in self.markets if market.kind == kind and market.modelled]
        return min(lines, key=lambda market: (self.dormant(market), self._from_evens(market)), default=None)

    def _from_evens(self, market: Market) -> float:
        return min(
            max(abs(1 / (quote.back or quote.last or inf) - 0.5) for quote in book.quotes.values())
            if len(book.quotes) > 1
            else 0.5
            for book in self.markets[market]
        )

    def dormant(self, market: Market) -> bool:
        """Whether no venue has confirmed a price in it for a long while."""
        limit_s = TRADE_LIFE_S + (PRE_GAME_GRACE_S if self.game.state.status == "pre" else 0.0)
        return all(self._age_s(book, q) > limit_s for book in self.markets[market] for q in book.quotes.values())

    def _age_s(self, book: Book, quote: Quote) -> float:
        pace = self.game.market.paces[book.venue]
        confirmed_ns = book.confirmed_ns(quote, pace)
        return (self.view.now_ns - confirmed_ns) / SECOND_NS + book.terms.lag_s + pace.lag_s if confirmed_ns else inf

    def flaw(self, problem: Problem | None) -> Problem | None:
        """A price's problem. Every price is stale once the game is over, or the data has stopped."""
        return problem if self.current or problem is Problem.SUSPENDED else Problem.STALE

    def offers(self, market: Market, selection: str) -> list[Offer]:
        """Each venue's price to back, the best first."""
        return offers_to_back(self.game.market, market, selection, self.view.staking)

    def price(self, offer: Offer, style: str = "") -> Span:
        return flawed(self.view.odds(offer.odds(lay=False)), self.flaw(offer.problem), style)

    def best_price(self, market: Market | None, selection: str) -> Line:
        for best in self.offers(market, selection) if market else ():
            key = (self.game.id, market, selection)
            return flashing(self.view, key, best.odds(lay=False) or 0.0, self.price(best))
        return [Span(f"{words.NOTHING} ", "faint")]

    @cached_property
    def freshness(self) -> tuple[Problem | None, float]:
        """The problem and the age in seconds of the soundest price in the headline market."""
        found = [
            (self.flaw(offer.problem), self._age_s(book, offer.quote))
            for book in (self.markets[self.headline] if self.headline else ())
            for offer in self.game.market.offers_of(book).values()
        ]
        return min(found, key=lambda pair: (TRUST.index(pair[0]), pair[1]), default=(Problem.STALE, inf))

    @property
    def data(self) -> tuple[Span, Span]:
        """The age of the prices, and a word for what is wrong with them."""
        if self.over or not self.markets:
            return Span(words.NOTHING, "faint"), Span("")
        problem, age_s = self.freshness
        style = "dim" if problem in (None, Problem.THIN) else "warn bold"
        return Span(words.duration(age_s) if age_s < inf else "lost", style), Span(_FLAW_WORDS[problem], style)

    # What the market and the model make of it

    @cached_property
    def market(self) -> tuple[EstimateRow | None, Problem | None]:
        """The latest estimate that holds the market's view, and its flaw."""
        estimate, problem = self.game.estimate, self.freshness[0]
        if self.over:
            return None, None
        if estimate is None or estimate.market_home is None:
            return self.history.priced, Problem.SUSPENDED if problem is Problem.SUSPENDED else Problem.STALE
        return estimate, problem or (Problem.THIN if estimate.indicative else None)

    def chances(self, whose: str) -> dict[str, Span]:
        """The market's or the model's chance of each result, by selection."""
        row, flaw = self.market if whose == "market" else (self.game.estimate, self.model_flaw)
        return {side: flawed(words.percent(value), flaw, whose) for side, value in results(row, whose).items()}

    @property
    def modelled(self) -> bool:
        """Whether there is, or was in play, more to show than the market's probability."""
        estimate = self.game.estimate
        return self.history.modelled or bool(estimate and (estimate.model_home or estimate.implied_vol))

    @property
    def by_rates(self) -> bool:
        """Whether the market is read as two scoring rates, and not as one margin."""
        return self.history.by_rates or bool(self.game.estimate and self.game.estimate.rate_home is not None)

    @property
    def by_scores(self) -> bool:
        """Whether those rates give a grid of exact scores."""
        return self.by_rates and self.sport.poisson_scores

    @property
    def decimals(self) -> int:
        """Of a volatility."""
        return 2 if self.sport.margin_sd < 5 else 1

    def volatility(self, *, with_error: bool = False) -> str:
        estimate, places = self.game.estimate, self.decimals
        if estimate is None or not estimate.implied_vol or self.over:
            return ""
        error = estimate.implied_vol_se if with_error else None
        return f"{estimate.implied_vol:.{places}f}" + (f"±{max(error, 10**-places):.{places}f}" if error else "")

    @property
    def valuation(self) -> Valuation | None:
        return self.game.valuation if self.current else None

    @property
    def fit(self) -> object:
        """The market's, in whatever form the sport has."""
        return self.valuation.fit if self.valuation else None

    @property
    def model(self) -> Outcomes | None:
        forecast = self.valuation.model if self.valuation else None
        return forecast.outcomes if forecast else None

    @property
    def model_flaw(self) -> str:
        return Problem.STALE if self.view.stopped else INFERRED if self.in_play and self.game.state.inferred else SOUND

    # The user's money

    @cached_property
    def bets(self) -> list[Position]:
        """The real ones that are open."""
        let_go = self.game.id not in self.view.state.snapshot.games  # so its snapshot is older than its bets
        return [] if let_go else [position for position in self.game.positions if position.ground == USER]

    @cached_property
    def exits(self) -> list[Exits]:
        """One for each market in which a real bet is open."""
        market = self.game.market if self.current else None
        return [Exits(holding, market, self.view.staking) for holding in holdings(self.bets)]

    # Its signals

    @property
    def ideas(self) -> Sequence[Idea]:
        """Those worth acting on first."""
        return self.game.ideas if self.current else ()

    def signal_on(self, pick: Pick) -> SignalRow | None:
        """The best signal on a selection, of those whose data is sound."""
        return self._sound_signals.get((pick.market, pick.selection))

    @cached_property
    def _sound_signals(self) -> dict[tuple[Market, str], SignalRow]:
        found: dict[tuple[Market, str], SignalRow] = {}
        for idea in (idea for idea in self.ideas if idea.standing is not Standing.REFUSED):
            for signal, row in zip(idea.signals, idea.rows, strict=True):
                if signal.believable:
                    found.setdefault((signal.offer.pick.market, signal.offer.pick.selection), row)
        return found
