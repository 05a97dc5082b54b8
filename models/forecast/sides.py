"""Training the decorrelated output, which picks the side, on games that have both live prices and state."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Final, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.optimize import minimize

from models import decorrelation
from models.forecast.clock import locate
from models.forecast.parameters import LiveModels, SportModel
from models.forecast.predict import forecast, side_features
from models.forecast.training import PlayedGame
from models.outcomes import Array, Result
from models.scoring import Interval, bootstrap_interval
from models.sports import Sport

GAMMAS: Final = (0.0, 0.2, 0.4, 0.6, 0.8)
QUOTED_GAMES_NEEDED: Final = 100
_FOLDS: Final = 4
_RIDGE: Final = 1e-4
_SIGNS: Final = np.array([0.5, 0.0, -0.5])


class _Quotes(NamedTuple):
    """A row for each quote; the tables have a column for a home win, a draw and an away win."""

    game: NDArray[np.intp]
    features: Array
    logits: Array  # the calibrated model's
    market: Array
    result: Array

    def of_games(self, first: int, end: int) -> "_Quotes":
        rows = (first <= self.game) & (self.game < end)
        return _Quotes(self.game[rows], self.features[rows], self.logits[rows], self.market[rows], self.result[rows])

    def moved(self, coefficients: Array) -> Array:
        logits: Array = self.logits + np.outer(self.features @ coefficients, _SIGNS)
        return logits


def fit_sides(
    models: LiveModels, sport: Sport, games: Sequence[PlayedGame]
) -> tuple[SportModel, dict[float, Interval]]:
    """Train the decorrelated output on games in time order, and give each γ's gain on games after those trained on.

    The gain is the profit per quote, at fair prices, of buying one contract on the side that the calibrated and the
    decorrelated model both pick. The default γ stands unless another clearly beats it, or it is no better than 0.
    With too few quoted games, the model comes back as it was.
    """
    model = models.sports.get(sport.forecaster, SportModel())
    quoted = [game for game in games if any(game.market)]
    if len(quoted) < QUOTED_GAMES_NEEDED:
        return model, {}
    names, quotes = _collect(models, sport, quoted)
    cuts = [len(quoted) * fold // _FOLDS for fold in range(1, _FOLDS + 1)]
    gains = {
        gamma: np.concatenate(
            [_gains(quotes.of_games(cut, end), _train(quotes.of_games(0, cut), gamma)) for cut, end in pairwise(cuts)]
        )
        for gamma in GAMMAS
    }
    scored = quotes.of_games(cuts[0], len(quoted)).game
    gamma = max(GAMMAS, key=lambda candidate: float(gains[candidate].sum()))
    if bootstrap_interval(gains[gamma] - gains[decorrelation.DEFAULT_GAMMA], scored).low <= 0:
        gamma = decorrelation.DEFAULT_GAMMA
    if gains[gamma].sum() <= gains[0.0].sum():
        gamma = 0.0
    learnt = dict(zip(names, _train(quotes, gamma).round(4).tolist(), strict=True)) if gamma else {}
    sweep = {candidate: bootstrap_interval(values, scored) for candidate, values in gains.items()}
    return replace(model, gamma=gamma, decorrelation=learnt), sweep


def _collect(models: LiveModels, sport: Sport, games: Sequence[PlayedGame]) -> tuple[list[str], _Quotes]:
    rows = []
    features: dict[str, float] = {}
    for index, game in enumerate(games):
        result = (game.home > game.away, game.home == game.away, game.home < game.away)
        for state, market in zip(game.states, game.market, strict=True):
            if market:
                features = side_features(sport, game.prior, locate(models, sport, state))
                chances = Result.of(forecast(models, sport, game.prior, state).outcomes)
                rows.append((index, list(features.values()), chances, (*market, 1 - sum(market)), result))
    which, values, model, prices, results = (np.array(column) for column in zip(*rows, strict=True))
    return list(features), _Quotes(which, values, np.log(np.maximum(model, 1e-9)), prices, 1.0 * results)


def _train(quotes: _Quotes, gamma: float) -> Array:
    """What γ adds to plain squared error. The rest would be a refit of the calibrated model on far fewer games."""
    return _minimise(quotes, gamma) - _minimise(quotes, 0.0)


def _minimise(quotes: _Quotes, gamma: float) -> Array:
    def objective(coefficients: Array) -> tuple[float, Array]:
        logits = quotes.moved(coefficients)
        losses = decorrelation.loss(decorrelation.probabilities(logits), quotes.result, quotes.market, gamma)
        slopes = decorrelation.derivatives(logits, quotes.result, quotes.market, gamma)[0] @ _SIGNS
        penalty = _RIDGE * float(coefficients @ coefficients)
        return float(losses.mean()) + penalty, slopes @ quotes.features / len(slopes) + 2 * _RIDGE * coefficients

    return np.asarray(minimize(objective, np.zeros(quotes.features.shape[1]), jac=True, method="L-BFGS-B").x)


def _gains(quotes: _Quotes, coefficients: Array) -> Array:
    price = quotes.market[:, 0]
    calibrated = np.sign(decorrelation.probabilities(quotes.logits)[:, 0] - price)
    picked = np.sign(decorrelation.probabilities(quotes.moved(coefficients))[:, 0] - price)
    gains: Array = (calibrated == picked) * picked * (quotes.result[:, 0] - price)
    return gains
