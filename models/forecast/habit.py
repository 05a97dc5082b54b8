"""m̂, the price that the market usually makes in a given state, which the decorrelated model leans away from.

It is the textbook price from the closing line, moved in log odds by a small regression on live prices where one has
been fitted. Nothing in it depends on the sport.
"""

from collections.abc import Iterable
from math import exp, log
from typing import Final, NamedTuple

import numpy as np

from models.forecast.parameters import Terms
from models.forecast.tilt import dial, within
from models.outcomes import Result

LONGEST: Final = 4.0  # in log odds: beyond it, a price is only the shortest that the venue quotes
RIDGE_GAMES: Final = 0.2  # each coefficient is drawn to 0 as if by this many games with a feature of 1
_LEAST: Final = 1e-9


class Textbook(NamedTuple):
    """All that m̂ may depend on. The live price is not among it."""

    result: Result  # the plain formula's
    model: Result  # the calibrated model's
    drift: float  # the closing margin
    margin_sd: float
    left: float


def _side(result: Result) -> float:
    return within(log((result.home + _LEAST) / (result.away + _LEAST)), LONGEST)


def _draw(result: Result) -> float:
    return within(log((result.draw + _LEAST) / (result.home + result.away + _LEAST)), LONGEST)


def _features(now: Textbook) -> Terms:
    """All are 0 at the start, where the market's price is the closing one."""
    plain, played = _side(now.result), 1 - now.left
    return {
        "side": {
            "textbook": plain * played,
            "textbook, late": plain * played**3,
            "model": _side(now.model) - plain,
            "closing": now.drift / now.margin_sd * now.left * played,
        },
        "draw": {"model": _draw(now.model) - _draw(now.result), "played": played},
    }


def habitual_price(now: Textbook, coefficients: Terms) -> Result:
    if not coefficients:
        return now.result
    features, (home, draw, away) = _features(now), now.result
    decided = home + away
    home *= exp(dial(features["side"], coefficients.get("side")))
    draw *= exp(dial(features["draw"], coefficients.get("draw")))
    share, whole = home / (home + away) if decided else 0.5, decided + draw
    return Result(share * decided / whole, draw / whole, (1 - share) * decided / whole)


def regress(quotes: Iterable[tuple[Textbook, Result]], games: int, draws: bool) -> Terms:
    """Least squares of the market's log odds, less the textbook's, on the features.

    A quote counts for less the nearer it is to certainty, so that the fit is close in probability.
    """
    seen = [(_features(now), now.result, market) for now, market in quotes]
    fitted: Terms = {}
    for name, log_odds in (("side", _side), ("draw", _draw))[: 1 + draws]:
        features = np.array([list(terms[name].values()) for terms, _, _ in seen])
        plain, priced = np.array([(log_odds(plain), log_odds(market)) for _, plain, market in seen]).T
        weights = np.cosh(plain / 2) ** -4
        weighted = features.T * (weights * games / weights.sum())
        ridge = RIDGE_GAMES * np.eye(features.shape[1])
        solved = np.linalg.solve(weighted @ features + ridge, weighted @ (priced - plain))
        fitted[name] = dict(zip(seen[0][0][name], solved.round(4).tolist(), strict=True))
    return fitted
