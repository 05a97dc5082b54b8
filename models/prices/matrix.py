"""How much of a game a bookmaker's list of correct scores covers, when it has no "any other" cell."""

from collections.abc import Mapping
from math import exp, lgamma, log

from models.goal_rates import Equations, solve
from models.prices.overround import remove_overround


def listed_share(odds: Mapping[tuple[int, int], float], score: tuple[int, int] = (0, 0)) -> float:
    """The chance that the game ends on a listed score, under Poisson rates fitted to those scores alone.

    A list whose prices sum to well under 1 plainly leaves out too much, and gets 0.
    """
    if len(odds) < 3 or sum(1 / price for price in odds.values()) < 0.95:
        return 0.0
    further = [(home - score[0], away - score[1]) for home, away in odds]
    cells = [(i, j, lgamma(i + 1) + lgamma(j + 1)) for i, j in further]
    quoted = list(zip(further, remove_overround(list(odds.values())).probabilities, strict=True))
    home, away = (max(sum(goals[side] * chance for goals, chance in quoted), 1e-3) for side in (0, 1))

    def chances(x: float, y: float) -> list[float]:
        goals = exp(x) + exp(y)
        return [exp(i * x + j * y - goals - orders) for i, j, orders in cells]

    def equations_at(x: float, y: float, _: float) -> Equations:
        """The list cuts off high scores, so the rates are those at which its own mean goals are the quoted ones."""
        whole, mean_i, mean_j, ii, ij, jj = 1e-300, 0.0, 0.0, 0.0, 0.0, 0.0
        for (i, j), chance in zip(further, chances(x, y), strict=True):
            whole, mean_i, mean_j = whole + chance, mean_i + i * chance, mean_j + j * chance
            ii, ij, jj = ii + i * i * chance, ij + i * j * chance, jj + j * j * chance
        mean_i, mean_j = mean_i / whole, mean_j / whole
        ii, ij, jj = ii / whole - mean_i * mean_i, ij / whole - mean_i * mean_j, jj / whole - mean_j * mean_j
        return (ii + 1e-6, ij, 0.0, jj + 1e-6, 0.0, 1.0), (home - mean_i, away - mean_j, 0.0)

    (x, y, _), _ = solve(equations_at, (log(home), log(away), 0.0), step=0.05)
    share = sum(chances(x, y))
    return min(share, 1.0) if share >= 0.5 else 0.0
