"""Goal rates from a 1X2 book alone, in plain floats: the quickest way to turn three prices into two rates."""

from math import exp, log

from models.brownian.formulas import probit
from models.errors import NoEstimate
from models.skellam.grid import MAX_RATE, USUAL_DEPENDENCE, allowed_dependence


def rates_from_1x2(home: float, draw: float, away: float, dependence: float = USUAL_DEPENDENCE) -> tuple[float, float]:
    """The two goal rates that give these chances from a level score. The chances are scaled to sum to 1.

    Three prices can't tell the dependence, so it is given. At 0, they imply too few goals.
    """
    if not (home > 0 and draw > 0 and away > 0):
        raise NoEstimate(f"1X2 chances of {home:g}, {draw:g} and {away:g} must all be above 0")
    want_home, want_away = home / (home + draw + away), away / (home + draw + away)
    x, y = _first_guess(want_home, want_away)
    for _ in range(40):
        wins, loses, level, up, down = _skellam(x, y)
        moved = allowed_dependence(dependence, x, y) * exp(-x - y)
        wins, loses = wins - moved * x * y, loses - moved * x * y
        by_x, by_y = moved * y * (1 - x), moved * x * (1 - y)
        # A home goal turns a draw into a win and a loss by one into a draw, which gives the slopes.
        a, b, c, d = x * (level - by_x), y * (-up - by_y), x * (-down - by_x), y * (level - by_y)
        gap_home, gap_away = wins * log(want_home / wins), loses * log(want_away / loses)
        det = a * d - b * c
        dx, dy = (d * gap_home - b * gap_away) / det, (a * gap_away - c * gap_home) / det
        longest = max(abs(dx), abs(dy), 1e-12)
        share = min(0.7 / longest, 1.0)
        x, y = x * exp(share * dx), y * exp(share * dy)
        if max(x, y) > (MAX_RATE if longest < 1e-4 else 3 * MAX_RATE):
            break
        if longest < 1e-4:
            return x, y
    raise NoEstimate(f"no goal rates up to {MAX_RATE:g} give 1X2 chances of {home:g}, {draw:g} and {away:g}")


def _first_guess(home: float, away: float) -> tuple[float, float]:
    """Treat the margin as normal, with a draw between -1/2 and 1/2."""
    above, below = (probit(min(max(chance, 1e-9), 1 - 1e-9)) for chance in (home, away))
    sd = 1 / max(-above - below, 0.3)
    mean, variance = sd * (above - below) / 2, sd * sd + 0.35 * (1 - (1 - home - away) ** 2)
    return max((variance + mean) / 2, home / 2), max((variance - mean) / 2, away / 2)


def _skellam(x: float, y: float) -> tuple[float, float, float, float, float]:
    """The chances that Poisson(x) - Poisson(y) is above 0, below 0, exactly 0, exactly 1 and exactly -1."""
    p = q = level = q_below = p_below = 1.0
    wins = loses = up = down = goals = 0.0
    small = 1e-9 * min(x, y, 1.0)
    while p + q > small * p_below:
        goals += 1.0
        last_p, last_q = p, q
        p, q = p * x / goals, q * y / goals
        wins += p * q_below
        loses += q * p_below
        level += p * q
        up += p * last_q
        down += q * last_p
        p_below += p
        q_below += q
    whole = p_below * q_below
    return wins / whole, loses / whole, level / whole, up / whole, down / whole
