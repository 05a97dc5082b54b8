"""Where nobody reports a soccer match's score or clock, works them out from the prices and the time since kick-off."""

from typing import Final

import numpy as np
from msgspec.structs import replace

from models.estimates import Clues
from models.events import SECOND_NS, GameState
from models.forecast.model import GameModel
from models.markets import Prior, parse_score
from models.outcomes import Array, ScoreGrid, log_odds
from models.rules import OVER, score_of
from models.skellam import score_grid

FIRST_HALF_S: Final = 47 * 60  # with usual added time
INTERVAL_S: Final = 15.5 * 60
LONGEST_HALF_S: Final = 55 * 60
SLACK: Final = 0.5  # in log odds: how far right prices may lie from the rough rates used here
WORST_MISS: Final = 4.0  # one price counts for no more than this, since dead runners stay quoted
GOAL_COST: Final = 5.0  # how much better another score must explain the prices, for each goal added
RECALL_COST: Final = 9.0  # and for each goal taken away
_CLIP: Final = 0.004

# With no closing price, a short price may be a strong side's. So a score is judged by whichever of these suits it best.
_MATCH_UPS: Final = tuple(
    Prior(*rates[::side]) for rates in ((1.3, 1.1), (1.9, 0.9), (2.5, 0.7), (3.2, 0.55), (4.2, 0.4)) for side in (1, -1)
)


def complete(model: GameModel, state: GameState, clues: Clues) -> GameState:
    """Fill in what the state lacks, and mark it as inferred if anything was."""
    if state.status in OVER:
        for pick in clues.winners:
            if pick.market.kind == "score" and (final := parse_score(pick.selection)):
                return replace(state, home_score=final[0], away_score=final[1], inferred=True)
        return state
    if state.elapsed_s is None and state.period is None and state.status != "break":
        state = _with_clock(state, (clues.now_ns - clues.kick_off_ns) / SECOND_NS, model.sport.period_s)
    if score_of(state) is None and clues.sided:  # totals alone can say that there was a goal, but not whose
        home, away = _likeliest_score(max(clues.inferred, clues.reported or (0, 0)), model.left(state), clues)
        state = replace(state, home_score=home, away_score=away, inferred=True)
    return state


def _with_clock(state: GameState, since_s: float, half_s: float) -> GameState:
    if since_s <= FIRST_HALF_S:
        return replace(state, period=1, elapsed_s=since_s, inferred=True)
    if since_s < FIRST_HALF_S + INTERVAL_S:
        status = "break" if state.status == "live" else state.status
        return replace(state, status=status, period=1, elapsed_s=half_s, inferred=True)
    second_s = min(since_s - FIRST_HALF_S - INTERVAL_S, LONGEST_HALF_S)
    return replace(state, period=2, elapsed_s=half_s + second_s, inferred=True)


def _likeliest_score(last: tuple[int, int], left: float, clues: Clues) -> tuple[int, int]:
    """Move to a nearby score if the prices fit it clearly better.

    A back price caps a selection's probability and a lay price floors it. So a dead runner offered at long odds counts
    against a score that would make it likely, a live one against a score that rules it out, and filler for nothing.
    """
    if not clues.quotes:
        return last
    picks, (lows, highs) = tuple(pick for pick, _ in clues.quotes), _bounds(clues)
    priors = (clues.closing,) if clues.closing else _MATCH_UPS
    further = [score_grid(prior.home * left, prior.away * left, prior.dependence).p for prior in priors]
    overs = [pick.market.line or 0 for pick in clues.winners if pick.selection == "over"]
    least_goals = int(max(overs, default=0) + 0.5)

    def misfit(grid: ScoreGrid) -> float:
        wins, loses = grid.chances(picks)
        chances = log_odds(wins / np.maximum(wins + loses, 1e-12), _CLIP)
        misses = np.maximum(np.maximum(lows - chances, chances - highs) - SLACK, 0)
        return float(np.minimum(misses * misses, WORST_MISS).sum())

    def cost(score: tuple[int, int]) -> float:
        steps = (score[0] - last[0], score[1] - last[1])
        moving = sum(GOAL_COST * step if step > 0 else -RECALL_COST * step for step in steps)
        return min(misfit(ScoreGrid(*score, p)) for p in further) + moving + 100 * (sum(score) < least_goals)

    if cost(last) <= GOAL_COST:
        return last
    homes, aways = (range(max(goals - 1, 0), goals + 3) for goals in last)
    return min(((home, away) for home in homes for away in aways), key=cost)


def _bounds(clues: Clues) -> tuple[Array, Array]:
    """The least and most log odds that each quote allows."""
    lows = np.array([1 / (quote.lay or quote.last or np.inf) for _, quote in clues.quotes])
    highs = np.array([1 / (quote.back or quote.last or 1.0) for _, quote in clues.quotes])
    if not clues.exchange:
        lows = np.maximum(lows, highs / 1.5 * (highs > 0.05))  # a bookmaker's price is near the truth on both sides
    return log_odds(lows, _CLIP), log_odds(highs, _CLIP)
