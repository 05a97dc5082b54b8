"""Reads the two sides' scoring rates from a game's moneyline, run lines and totals.

The chain is played out only at the corners of a lattice of rates, once for each state of the game. A tick's fit
interpolates between them in plain floats.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import exp, floor, hypot, log, sqrt
from typing import Final, NamedTuple

from models.goal_rates import Equations, solve
from models.lazy import lazy
from models.markets import Market, Pick, Priced, Prior
from models.outcomes import fair_probabilities
from models.sports.baseball.chain import Spot, Start, play_out
from models.sports.baseball.innings import MOST_ON_A_PLAY, USUAL_RATE, Figures
from models.sports.baseball.outcomes import RunGrid
from models.sports.baseball.rules import FIRST, SECOND, THIRD

LATTICE: Final = 0.16  # between corners, in log rate
LEVEL_SD: Final = 0.2  # how far the two log rates may be from those expected: their mean,
GAP_SD: Final = 0.8  # and their difference
SHAPE_ERRORS: Final = {"moneyline": 0.002, "total": 0.005, "spread": 0.02}  # by how much the chain may miss each price
HELD_OUT_ERROR: Final = 0.015  # of a price judged by the others, at the start; it grows as single plays count for more
LOADED: Final = FIRST | SECOND | THIRD
_SURE: Final = 1e-6


class Sloped(NamedTuple):
    """A quantity, and how fast it changes with each side's log rate."""

    value: float
    by_home: float
    by_away: float


class Rates(NamedTuple):
    """The log of each side's rate over `USUAL_RATE`, with their variances and covariance."""

    home: float
    away: float
    home_variance: float
    away_variance: float
    covariance: float

    @property
    def prior(self) -> Prior:
        return Prior(USUAL_RATE * exp(self.home), USUAL_RATE * exp(self.away))

    def error_of(self, quantity: Sloped) -> float:
        _, home, away = quantity
        variance = home**2 * self.home_variance + away**2 * self.away_variance + 2 * home * away * self.covariance
        return sqrt(max(variance, 0.0))


def log_rates(prior: Prior) -> tuple[float, float]:
    """As in `Rates`."""
    return log(prior.home / USUAL_RATE), log(prior.away / USUAL_RATE)


class _Cell(NamedTuple):
    """Each quantity at the four corners of one cell of the lattice."""

    log_odds: tuple[tuple[float, ...], ...]
    moments: tuple[tuple[float, ...], ...]


@lru_cache(maxsize=1024)
def _cell(figures: Figures, spot: Spot, picks: tuple[Pick, ...], row: int, column: int) -> _Cell:
    corners = [
        play_out(figures, spot, USUAL_RATE * exp(home * LATTICE), USUAL_RATE * exp(away * LATTICE))
        for home in (row, row + 1)
        for away in (column, column + 1)
    ]
    log_odds = [[_log_odds(chance) for chance in fair_probabilities(grid, picks)] for grid in corners]
    return _Cell(tuple(zip(*log_odds, strict=True)), tuple(zip(*(grid.moments for grid in corners), strict=True)))


def _log_odds(chance: float | None) -> float:
    chance = 0.5 if chance is None else min(max(chance, _SURE), 1 - _SURE)
    return log(chance / (1 - chance))


def _between(corners: tuple[float, ...], down: float, across: float) -> Sloped:
    first, next_away, next_home, last = corners
    twist = last - next_home - next_away + first
    by_home, by_away = next_home - first + twist * across, next_away - first + twist * down
    return Sloped(first + by_home * down + (next_away - first) * across, by_home / LATTICE, by_away / LATTICE)


def _chance(log_odds: Sloped) -> Sloped:
    chance = 1 / (1 + exp(-log_odds.value))
    slope = chance * (1 - chance)
    return Sloped(chance, slope * log_odds.by_home, slope * log_odds.by_away)


@dataclass(frozen=True)
class RunFit:
    """The rates that come nearest to the prices. What those leave open, such as a missing total, is `expected`'s."""

    figures: Figures
    spot: Spot
    priced: tuple[Priced, ...]
    expected: Prior
    left: float
    guess: tuple[float, float] = (0.0, 0.0)  # where the search for `Rates.home` and `Rates.away` sets out

    @lazy
    def _picks(self) -> tuple[Pick, ...]:
        return tuple([item.pick for item in self.priced])

    @lazy
    def _one_a_market(self) -> dict[Market, int]:
        """The place of a price in each market. A book's other side says nothing more."""
        return {pick.market: place for place, pick in enumerate(self._picks) if pick.market.kind in SHAPE_ERRORS}

    @lazy
    def _weights(self) -> dict[int, float]:
        """Of each of those prices: one over its variance."""
        places = self._one_a_market.items()
        return {at: hypot(self.priced[at].error, SHAPE_ERRORS[market.kind]) ** -2 for market, at in places}

    def _locate(self, home: float, away: float) -> tuple[_Cell, float, float]:
        row, column = floor(home / LATTICE), floor(away / LATTICE)
        return _cell(self.figures, self.spot, self._picks, row, column), home / LATTICE - row, away / LATTICE - column

    def _search(self, places: Sequence[int], guess: tuple[float, float]) -> Rates:
        centre_home, centre_away = log_rates(self.expected)
        level, gap = 0.25 / LEVEL_SD**2, 1 / GAP_SD**2
        own, cross = level + gap, level - gap
        targets = [(place, self.priced[place].probability, self._weights[place]) for place in places]

        def equations_at(home: float, away: float, _: float) -> Equations:
            cell, down, across = self._locate(home, away)
            off_home, off_away = centre_home - home, centre_away - away
            home_home, home_away, away_away = own, cross, own
            pull_home, pull_away = own * off_home + cross * off_away, cross * off_home + own * off_away
            for place, probability, weight in targets:
                chance, by_home, by_away = _chance(_between(cell.log_odds[place], down, across))
                home_home += weight * by_home * by_home
                home_away += weight * by_home * by_away
                away_away += weight * by_away * by_away
                pull_home += weight * by_home * (probability - chance)
                pull_away += weight * by_away * (probability - chance)
            return (home_home, home_away, 0.0, away_away, 0.0, 1.0), (pull_home, pull_away, 0.0)

        (home, away, _), spread = solve(equations_at, (*guess, 0.0), step=0.01)
        return Rates(home, away, *spread)

    @lazy
    def rates(self) -> Rates:
        return self._search(list(self._one_a_market.values()), self.guess)

    @lazy
    def moments(self) -> list[Sloped]:
        """The home side's runs to come, the away side's, and the standard deviation of the final margin."""
        cell, down, across = self._locate(self.rates.home, self.rates.away)
        return [_between(corners, down, across) for corners in cell.moments]

    @property
    def mean(self) -> float:
        """Of the final margin."""
        home, away, _ = self.moments
        return self.spot.home + home.value - self.spot.away - away.value

    @property
    def sd(self) -> float:
        return self.moments[-1].value

    @lazy
    def outcomes(self) -> RunGrid:
        prior = self.rates.prior
        return play_out(self.figures, self.spot, prior.home, prior.away)

    def held_out(self) -> list[tuple[float, float] | None]:
        """A total is judged only where there is another, and a moneyline or run line only by another of those."""
        shape_error = HELD_OUT_ERROR / self.left * (2 if self.spot.blind else 1)
        found: list[tuple[float, float] | None] = [None] * len(self.priced)
        for market in self._one_a_market:
            others = {other: place for other, place in self._one_a_market.items() if other != market}
            if not any(other.tells_teams_apart == market.tells_teams_apart for other in others):
                continue
            rates = self._search(list(others.values()), (self.rates.home, self.rates.away))
            cell, down, across = self._locate(rates.home, rates.away)
            for place, pick in enumerate(self._picks):
                if pick.market == market:
                    chance = _chance(_between(cell.log_odds[place], down, across))
                    found[place] = (chance.value, hypot(rates.error_of(chance), shape_error))
        judged = zip(self.priced, found, strict=True)
        at_odds = any(other and abs(item.probability - other[0]) > other[1] for item, other in judged)
        return [None] * len(found) if at_odds and self._ahead_of_the_score else found

    @property
    def _ahead_of_the_score(self) -> bool:
        """Whether the prices agree far better with play that no feed has reported yet: outs, runners or runs."""
        spot = self.spot._replace(start=Start(None, None))
        later = [spot._replace(start=start) for start in (Start(3, 0), Start(self.spot.start.outs, LOADED))] + [
            spot._replace(home=spot.home + home, away=spot.away + away)
            for runs in range(1, MOST_ON_A_PLAY + 1)
            for home, away in ((runs, 0), (0, runs))
        ]
        enough, guess = self._misfit / 2, log_rates(self.expected)
        return any(replace(self, spot=one, guess=guess)._misfit < enough for one in later)

    @property
    def _misfit(self) -> float:
        """The sum of the squares that the search made least."""
        home, away, *_ = self.rates
        cell, down, across = self._locate(home, away)
        centre_home, centre_away = log_rates(self.expected)
        off_home, off_away = home - centre_home, away - centre_away
        misfit = ((off_home + off_away) / 2 / LEVEL_SD) ** 2 + ((off_home - off_away) / GAP_SD) ** 2
        for place in self._one_a_market.values():
            item, fitted = self.priced[place], _chance(_between(cell.log_odds[place], down, across))
            misfit += self._weights[place] * (item.probability - fitted.value) ** 2
        return misfit
