"""How far a score feed runs behind the prices, measured from the two of them.

A basket moves the market at once, and the model when the feed reports it. So the lag is the shift in time at which the
model's moves best explain the market's.
"""

from bisect import bisect_left
from math import asin, exp
from typing import Any, Final

from models.events import SECOND_NS

REACH_S: Final = 300  # lags are sought this far to either side of the known shift
_STEP_S: Final = 3
_WINDOW_S: Final = 20.0  # a market's move is taken over at least this long, since it answers a play in several steps
_LONGEST_WINDOW_S: Final = 900.0
_UPDATE_S: Final = 180.0
_HALF_LIFE_S: Final = 3600.0  # old moves fade, so that a feed that falls behind is noticed
_LEAST_MOVES: Final = 8
_SURE: Final = 0.99
_LARGE_MOVE: Final = 0.05  # beyond this a move counts by its square root, so that one wild moment can't decide


class ScoreLag:
    """One game's estimate of its score feed's lag, in seconds. It is negative where the score comes first.

    `seconds` is the likeliest lag, to show. `slowest_s` is the most that it may well be, to choose a weight by. Both
    are None until the moves leave no doubt. `shift_s` is a delay that is known to have been added to the feed's own.
    """

    def __init__(self, shift_s: float = 0.0) -> None:
        self.shift_s = shift_s
        self.seconds: float | None = None
        self.slowest_s: float | None = None
        self._start_ns: int | None = None
        self._now_s = self._updated_s = 0.0
        self._last_market: float | None = None
        self._last_model: float | None = None
        self._market_times: list[float] = []
        self._markets: list[float] = []
        self._model_times: list[float] = []
        self._models: list[float] = []
        self._lags: Any = None  # an array of those that are tried
        self._moves = 0.0
        self._market_squares = 0.0
        self._model_squares: Any = 0.0  # these two become arrays, with a sum for each lag
        self._products: Any = 0.0

    def observe(self, now_ns: int, market_home: float | None, model_home: float | None) -> None:
        """Take one tick in play: each side's probability of a home win, or None where it has none."""
        if self._start_ns is None:
            self._start_ns = now_ns
        before_s, now_s = self._now_s, (now_ns - self._start_ns) / SECOND_NS
        self._now_s = now_s
        market_moved = market_home is not None and market_home != self._last_market
        if market_home is not None and market_moved:
            self._last_market = market_home
            if not self._markets or now_s - self._market_times[-1] >= _WINDOW_S:
                self._market_times.append(now_s)
                self._markets.append(_steady(market_home))
        if model_home is not None and model_home != self._last_model:
            self._last_model = model_home
            if self._models:  # news that comes with a price was sampled with it, and happened at some time in between
                self._model_times.append(before_s if market_moved else now_s)
                self._models.append(self._models[-1])
            self._model_times.append(now_s)
            self._models.append(_steady(model_home))
        if now_s - self._updated_s >= _UPDATE_S:
            self._update()

    def _update(self) -> None:
        """Add the market's moves for which the model is now known at every lag, and estimate again."""
        ready = bisect_left(self._market_times, self._now_s - self.shift_s - REACH_S)
        fade = 0.5 ** ((self._now_s - self._updated_s) / _HALF_LIFE_S)
        self._updated_s = self._now_s
        if ready < 2 or not self._models:
            return
        import numpy as np  # a game with no model never needs it

        if self._lags is None:
            self._lags = self.shift_s + np.arange(-REACH_S, REACH_S + 1, _STEP_S)
        lags = self._lags
        times, markets = np.array(self._market_times[:ready]), np.array(self._markets[:ready])
        models = np.interp(times[:, None] + lags, self._model_times, self._models)
        market_moves, model_moves = markets[1:] - markets[:-1], models[1:] - models[:-1]
        if times[-1] - times[0] > _LONGEST_WINDOW_S:
            kept = times[1:] - times[:-1] <= _LONGEST_WINDOW_S
            market_moves, model_moves = market_moves[kept], model_moves[kept]
        market_moves /= np.sqrt(np.abs(market_moves) + _LARGE_MOVE)
        model_moves /= np.sqrt(np.abs(model_moves) + _LARGE_MOVE)
        self._moves = fade * self._moves + len(market_moves)
        self._market_squares = fade * self._market_squares + float(market_moves.dot(market_moves))
        self._model_squares = fade * self._model_squares + np.add.reduce(model_moves * model_moves)
        self._products = fade * self._products + market_moves.dot(model_moves)
        self._forget(ready - 1)
        self.seconds = self.slowest_s = None
        if self._moves >= _LEAST_MOVES:
            explained = np.maximum(self._products, 0) ** 2 / (self._market_squares * self._model_squares + 1e-18)
            log_likelihoods = -0.5 * self._moves * np.log1p(-np.minimum(explained, 0.99))
            best = float(log_likelihoods[log_likelihoods.argmax()])
            likelihoods = np.exp(log_likelihoods - best)
            running = likelihoods.cumsum()
            linked = float(running[-1])
            total = linked + len(lags) * exp(-best)  # at even odds beforehand, no lag links the two
            if linked >= _SURE * total:
                self.seconds = round(float(likelihoods.dot(lags)) / linked, 1)
                self.slowest_s = max(float(lags[running.searchsorted(_SURE * total)]), self.seconds)

    def _forget(self, used: int) -> None:
        del self._market_times[:used], self._markets[:used]
        old = max(bisect_left(self._model_times, self._market_times[0] + self.shift_s - REACH_S) - 1, 0)
        del self._model_times[:old], self._models[:old]


def _steady(probability: float) -> float:
    """On this scale a play moves a long shot about as far as it moves an even chance."""
    return asin(2 * probability - 1 if 0 < probability < 1 else 1 if probability > 0 else -1) / 2
