"""Soccer's in-play model."""

from collections.abc import Iterator, Sequence
from math import ceil, exp
from typing import Final

from models.estimates import Clues
from models.events import GameState
from models.forecast.clock import ClockedForecast, Spot, Unknowns
from models.forecast.goals import GoalModel
from models.forecast.model import PlayedGame
from models.forecast.parameters import LiveModels
from models.forecast.tilt import Piece, tilt
from models.lazy import lazy
from models.markets import Prior
from models.outcomes import FURTHER_GOALS, MAX_GOALS, ScoreGrid
from models.rules import SIDES, Sport
from models.skellam import USUAL_DEPENDENCE, score_grid
from models.sports.soccer import inference
from models.sports.soccer.goals import goals_piece

TEXTBOOK_S: Final = 95 * 60  # a match at constant rates lasts this long, added time included
RED_CARD_JUMP: Final = 0.55  # goals over a whole match: half of what the least sending-off does to the margin
_LAST_ADDED_S: Final = 80.0  # however long added time has run, about this much more is to come
_BREAK_SLACK: Final = 0.25  # a break this far into a half, as a share of it, is the break before that half
_MEN: Final = ("ten", "nine", "eight", "seven")


class SoccerModel(GoalModel):
    """Poisson goals along a curve of when goals come."""

    def __init__(self, sport: Sport, models: LiveModels) -> None:
        super().__init__(sport, models)
        self.curve = models.curve

    @property
    def usual(self) -> Prior:
        return Prior(self.sport.mean_total * 0.55, self.sport.mean_total * 0.45, USUAL_DEPENDENCE)

    def left_at(self, period: int, elapsed_s: float) -> float:
        if period > self.sport.periods:
            return 0.0
        curve, half_s = self.curve, self.sport.period_s
        spans, added = curve.halves[period - 1], curve.added[period - 1]
        later = sum(curve.halves[1]) + curve.added[1] if period == 1 else 0.0
        span_s, into_s = half_s / len(spans), max(elapsed_s - (period - 1) * half_s, 0.0)
        if into_s == 0 and period == 1:
            return 1.0
        if into_s < half_s:
            span, part = divmod(into_s / span_s, 1)
            return later + added + sum(spans[int(span) :]) - part * spans[int(span)]
        # Added time runs down second for second at first. A match that is still going late had more added than most.
        rate = spans[-1] / span_s
        last = min(_LAST_ADDED_S * rate, added / 2)
        return later + last + (added - last) * exp(-(into_s - half_s) * rate / (added - last))

    def clock_in_break(self, period: int | None, elapsed_s: float | None) -> tuple[int, float]:
        """The start of the next half. Feeds call half-time period 1 or 2, so the clock decides where there is one."""
        halves, half_s = self.sport.periods, self.sport.period_s
        if elapsed_s is None:
            played = 1 if (period or 1) <= halves else halves
        else:
            played = max(1, min(ceil(elapsed_s / half_s - _BREAK_SLACK), halves))
        return played + 1, played * half_s

    def forecast(self, prior: Prior, state: GameState, closing: Prior | None = None) -> "SoccerForecast":
        return SoccerForecast(self, prior, state, closing)

    def textbook(self, prior: Prior, state: GameState) -> ScoreGrid:
        """Constant rates over 95 minutes."""
        spot = self.locate(state)
        elapsed_s = self.read_clock(state.period, state.elapsed_s)[1] if spot.left < 1 else 0.0
        if state.status == "break":
            elapsed_s = self.sport.period_s
        left = max(1 - elapsed_s / TEXTBOOK_S, _LAST_ADDED_S / TEXTBOOK_S) if spot.left else 0.0
        return score_grid(prior.home * left, prior.away * left, prior.dependence * left, spot.home, spot.away)

    def time_left(self, spot: Spot) -> str:
        return f"with {spot.left:.0%} of the scoring to come"

    def unknowns(self, spot: Spot) -> Unknowns:
        state = spot.state
        if state.home_reds is None and state.away_reds is None:
            return Unknowns(0.25**2 * spot.left * (1 - spot.left), ("red cards are not reported",))
        cards = zip(SIDES, (state.home_reds, state.away_reds), strict=True)
        short = [(side, min(reds, len(_MEN))) for side, reds in cards if reds and reds > 0]
        return Unknowns(
            sum((0.12 * reds) ** 2 * spot.left for _, reds in short),
            tuple(f"{side} are down to {_MEN[reds - 1]} men" for side, reds in short),
        )

    def infer(self, state: GameState, clues: Clues) -> GameState:
        return inference.complete(self, state, clues)

    def unreported_jump(self, left: float) -> float:
        return RED_CARD_JUMP * max(left, 0.1)

    def lessons(self, games: Sequence[PlayedGame]) -> Iterator[Iterator[tuple[Piece, int]]]:
        spots = sorted(self.spots(games, MAX_GOALS), key=lambda pair: pair[1].left)  # like states pad to like widths
        yield ((goals_piece(game.prior, spot), _cell(game, spot)) for game, spot in spots)

    def score_chances(self, game: PlayedGame) -> Iterator[float]:
        for _, spot in self.spots([game], MAX_GOALS):
            yield float(self.forecast(game.prior, spot.state).outcomes.p.ravel()[_cell(game, spot)])


def _cell(game: PlayedGame, spot: Spot) -> int:
    """Where the final score lies in a flattened grid of further goals."""
    return (game.home - spot.home) * (MAX_GOALS + 1) + game.away - spot.away


class SoccerForecast(ClockedForecast):
    """A grid of the goals to come."""

    @lazy
    def outcomes(self) -> ScoreGrid:
        spot = self.spot
        if not spot.left:
            return score_grid(0.0, 0.0, 0.0, spot.home, spot.away)
        chances = tilt(goals_piece(self.prior, spot), self.model.saved.coefficients)
        return ScoreGrid(spot.home, spot.away, chances.reshape(MAX_GOALS + 1, -1))

    @lazy
    def expected(self) -> tuple[float, float]:
        home, away = FURTHER_GOALS.dot(self.outcomes.p.ravel()).tolist()
        return home, away
