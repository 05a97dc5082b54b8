"""Where nobody reports a soccer match's score or clock, works them out from the prices and the time since kick-off."""

from typing import TYPE_CHECKING, Final

import numpy as np
from msgspec.structs import replace

from models.events import SECOND_NS, GameState, MarketListed, Quote
from models.markets import Pick, parse_score, pick_of
from models.outcomes import Array, ScoreGrid, log_odds
from models.skellam import score_grid
from tracker.engine.estimator import Estimator
from tracker.engine.scoreboard import OVER

if TYPE_CHECKING:
    from tracker.engine.game import Game

FIRST_HALF_S: Final = 47 * 60  # with usual added time
INTERVAL_S: Final = 15.5 * 60
LONGEST_HALF_S: Final = 55 * 60
TRADE_NS: Final = 90 * SECOND_NS  # older trades may be from before a goal
SLACK: Final = 0.5  # in log odds: how far right prices may lie from the rough rates used here
WORST_MISS: Final = 4.0  # one price counts for no more than this, since dead runners stay quoted
GOAL_COST: Final = 5.0  # how much better another score must explain the prices, for each goal added
RECALL_COST: Final = 9.0  # and for each goal taken away
_CLIP: Final = 0.004


class Inference:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self.scored_ns = 0
        self._score = (0, 0)
        self._kick_off_ns = 0
        self._saw_start = self._sided = False
        self._least_goals = 0  # as settled totals show
        self._result: tuple[int, int] | None = None  # as the settled correct score shows

    def note_results(self, event: MarketListed) -> None:
        for selection, grade in event.results if event.market.modelled else ():
            if grade > 0 and event.market.kind == "total" and selection == "over":
                self._least_goals = max(self._least_goals, int((event.market.line or 0) + 0.5))
            elif grade > 0 and event.market.kind == "score":
                self._result = parse_score(selection)

    def complete(self, state: GameState, game: "Game", now_ns: int) -> GameState:
        """Fill in what a soccer state lacks, and mark it as inferred if anything was."""
        if state.status == "pre":
            self._saw_start = True
        if self._estimator.sport.model != "skellam" or state.status == "pre":
            return state
        if state.status in OVER:
            if state.home_score is None and self._result:
                return replace(state, home_score=self._result[0], away_score=self._result[1], inferred=True)
            return state
        if state.elapsed_s is None and state.period is None and state.status != "break":
            state = self._with_clock(state, game, now_ns)
        if (state.home_score is None or state.away_score is None) and self._can_tell(game):
            if game.scoreboard.score != (0, 0) and game.scoreboard.score:
                self._score = max(self._score, game.scoreboard.score)
            self._follow_score(game, now_ns)
            state = replace(state, home_score=self._score[0], away_score=self._score[1], inferred=True)
        return state

    def _can_tell(self, game: "Game") -> bool:
        """Totals alone can say that there was a goal, but not whose."""
        self._sided = self._sided or any(market.modelled and market.tells_teams_apart for _, market in game.books)
        return self._sided

    def _with_clock(self, state: GameState, game: "Game", now_ns: int) -> GameState:
        if not self._kick_off_ns:
            scheduled_ns = game.listing.start_ns
            self._kick_off_ns = min(scheduled_ns, now_ns) if scheduled_ns and not self._saw_start else now_ns
        since_s, half_s = (now_ns - self._kick_off_ns) / SECOND_NS, self._estimator.sport.period_s
        if since_s <= FIRST_HALF_S:
            return replace(state, period=1, elapsed_s=since_s, inferred=True)
        if since_s < FIRST_HALF_S + INTERVAL_S:
            status = "break" if state.status == "live" else state.status
            return replace(state, status=status, period=1, elapsed_s=half_s, inferred=True)
        second_s = min(since_s - FIRST_HALF_S - INTERVAL_S, LONGEST_HALF_S)
        return replace(state, period=2, elapsed_s=half_s + second_s, inferred=True)

    def _follow_score(self, game: "Game", now_ns: int) -> None:
        """Move to a nearby score if the prices fit it clearly better.

        A back price caps a selection's probability and a lay price floors it. So a dead runner offered at long odds
        counts against a score that would make it likely, a live one against a score that rules it out, and filler
        counts for nothing.
        """
        picks, lows, highs = _bounds(game, now_ns)
        home, away = self._score
        if not picks:
            return
        rates, left = self._estimator.closing or self._estimator.usual, self._estimator.left
        further = score_grid(rates.home * left, rates.away * left, rates.dependence).p

        def cost(score: tuple[int, int]) -> float:
            wins, loses = ScoreGrid(*score, further).chances(picks)
            chances = log_odds(wins / np.maximum(wins + loses, 1e-12), _CLIP)
            misses = np.maximum(np.maximum(lows - chances, chances - highs) - SLACK, 0)
            steps = (score[0] - home, score[1] - away)
            moving = sum(GOAL_COST * step if step > 0 else -RECALL_COST * step for step in steps)
            return (
                float(np.minimum(misses * misses, WORST_MISS).sum()) + moving + 100 * (sum(score) < self._least_goals)
            )

        if cost(self._score) > GOAL_COST:
            nearby = [(h, a) for h in range(max(home - 1, 0), home + 3) for a in range(max(away - 1, 0), away + 3)]
            if (best := min(nearby, key=cost)) != self._score:
                self._score, self.scored_ns = best, now_ns


def _bounds(game: "Game", now_ns: int) -> tuple[tuple[Pick, ...], Array, Array]:
    """The picks that are quoted now, with the least and most log odds that their prices allow."""
    quotes: list[tuple[Pick, Quote]] = [
        (pick_of(book.market, quote.selection, book.selections), quote)
        for book in game.books.values()
        if book.market.modelled and book.status == "open"
        for quote in book.current(now_ns)
        if quote.back or quote.lay or (quote.last and now_ns - book.confirmed_ns(quote) <= TRADE_NS)
    ]
    lows = np.array([1 / (quote.lay or quote.last or np.inf) for _, quote in quotes])
    highs = np.array([1 / (quote.back or quote.last or 1.0) for _, quote in quotes])
    if not any(book.terms.exchange for book in game.books.values()):
        lows = np.maximum(lows, highs / 1.5 * (highs > 0.05))  # a bookmaker's price is near the truth on both sides
    return tuple(pick for pick, _ in quotes), log_odds(lows, _CLIP), log_odds(highs, _CLIP)
