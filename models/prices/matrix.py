"""How much of a game a bookmaker's list of correct scores covers, when it has no "any other" cell."""

from collections.abc import Mapping
from math import exp, lgamma, log

from models.prices.overround import remove_overround


def listed_share(odds: Mapping[tuple[int, int], float], score: tuple[int, int] = (0, 0)) -> float:
    """The chance that the game ends on a listed score, under Poisson rates fitted to those scores alone.

    A list whose prices sum to well under 1 plainly leaves out too much, and gets 0.
    """
    if len(odds) < 3 or sum(1 / price for price in odds.values()) < 0.95:
        return 0.0
    further = [(home - score[0], away - score[1]) for home, away in odds]
    wanted = _mean_goals(further, list(remove_overround(list(odds.values())).probabilities))
    rate_home, rate_away = wanted
    for _ in range(8):  # the list cuts off high scores, so raise the rates until its own means are matched
        log_home, log_away = log(rate_home), log(rate_away)
        chances = [
            exp(i * log_home + j * log_away - rate_home - rate_away - lgamma(i + 1) - lgamma(j + 1)) for i, j in further
        ]
        if sum(chances) < 0.5:
            return 0.0
        got = _mean_goals(further, chances)
        if abs(got[0] - wanted[0]) + abs(got[1] - wanted[1]) < 0.002:
            break
        rate_home *= wanted[0] / got[0]
        rate_away *= wanted[1] / got[1]
    return min(sum(chances), 1.0)


def _mean_goals(scores: list[tuple[int, int]], weights: list[float]) -> tuple[float, float]:
    home, away = (sum(s[side] * w for s, w in zip(scores, weights, strict=True)) / sum(weights) for side in (0, 1))
    return max(home, 1e-9), max(away, 1e-9)
