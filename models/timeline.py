"""The story of one game, from its rows: the series that the dashboard and the reports both draw."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Final, Literal, NamedTuple, TypeVar

import numpy as np

from models.outcomes import Array
from models.rows import EstimateRow, StateRow
from models.sports import Sport
from models.volatility.realised import realised_volatility

Clocked = TypeVar("Clocked", EstimateRow, StateRow)

GRID_S: Final = 60.0  # of game clock, between the readings of realised volatility
_SETTLING_STEPS: Final = 5  # realised volatility over fewer readings is noise
_LAST_SHARE: Final = 0.05  # later than this, a whole-game figure for soccer would divide by almost nothing


class Moment(NamedTuple):
    ts_ns: int
    elapsed: float | None
    kind: Literal["goal", "red", "correction", "period"]
    label: str  # the new score, "red (home)", or the period and the score at its start


class VolatilityPaths(NamedTuple):
    """Volatility of the final margin along the game clock, in points or goals. NaN is unknown."""

    elapsed: Array  # seconds, never falling
    left: Array  # share of regulation still to play
    implied: Array  # on the scale of a whole game
    realised: Array  # of the market's expected margin since the start, on the same scale
    remaining: Array  # implied, over what is left of the game
    decay: Array  # what `remaining` would be if the opening volatility had held
    opening: float  # the last implied volatility before the start, or else the first after it


def moments(states: Iterable[StateRow], sport: Sport | None) -> list[Moment]:
    """Goals and red cards; or the start of each period, in a sport that scores too often to mark."""
    found = []
    score: tuple[int, int] | None = None
    reds: tuple[int, int] | None = None
    period = 1
    for state in states:
        if state.home_score is None or state.away_score is None:
            continue
        now = (state.home_score, state.away_score)
        label = f"{now[0]}-{now[1]}"
        if sport and sport.model == "brownian":
            if state.period and state.period > period and state.status == "live":
                period = state.period
                found.append(Moment(state.ts_ns, state.elapsed, "period", f"{sport.period_name(period)} {label}"))
        elif score and now != score:
            rose = now[0] >= score[0] and now[1] >= score[1]
            label = label if rose else f"back to {label}"
            found.append(Moment(state.ts_ns, state.elapsed, "goal" if rose else "correction", label))
        cards = (state.home_reds or 0, state.away_reds or 0)
        for side, before, after in zip(("home", "away"), reds or cards, cards, strict=True):
            if after > before:
                found.append(Moment(state.ts_ns, state.elapsed, "red", f"red ({side})"))
        score, reds = now, (max(cards[0], (reds or cards)[0]), max(cards[1], (reds or cards)[1]))
    return found


def column(rows: Iterable[object], name: str) -> Array:
    """One field of every row, with NaN for None."""
    return np.array([getattr(row, name) for row in rows], dtype=np.float64)


def on_the_clock(recorded: Sequence[Clocked]) -> list[Clocked]:
    """The most rows in play whose clock never runs backwards. Real feeds jump both ways."""
    rows = [row for row in recorded if row.elapsed]
    ends: list[float] = []  # the lowest clock on which a run of each length ends
    lengths = []
    for row in rows:
        length = bisect_right(ends, row.elapsed or 0.0)
        ends[length : length + 1] = [row.elapsed or 0.0]
        lengths.append(length)
    kept: list[Clocked] = []
    for row, length in zip(reversed(rows), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(kept):
            kept.append(row)
    return kept[::-1]


def volatility_paths(estimates: Sequence[EstimateRow], sport: Sport) -> VolatilityPaths | None:
    """Implied against realised volatility. None for a game with no clock or no implied volatility."""
    rows = on_the_clock(estimates)
    elapsed, quoted = column(rows, "elapsed"), column(rows, "implied_vol")
    if not np.isfinite(quoted).any():
        return None
    left = np.clip(1 - elapsed / sport.regulation_s, 0, 1)
    if sport.model == "skellam":
        remaining, implied = quoted, quoted / np.sqrt(np.where(left > _LAST_SHARE, left, np.nan))
    else:
        remaining, implied = np.where(left > 0, quoted * np.sqrt(left), np.nan), quoted
    before = [row.implied_vol for row in estimates if row.ts_ns < rows[0].ts_ns and row.implied_vol and not row.elapsed]
    opening = before[-1] if before else float(next(iter(implied[np.isfinite(implied)]), np.nan))
    grid, path = realised_volatility(elapsed, column(rows, "margin"), step=GRID_S, horizon=sport.regulation_s)
    path[: _SETTLING_STEPS - 1] = np.nan
    realised = np.concatenate(([np.nan], path))[np.searchsorted(grid, elapsed, side="right")]
    return VolatilityPaths(elapsed, left, implied, realised, remaining, opening * np.sqrt(left), opening)


def constant_rate_curves(left: Array, totals: Iterable[int] = range(1, 7)) -> dict[int, Array]:
    """Soccer's implied volatility if goals came at a constant rate, for each number expected in a whole match."""
    return {goals: np.sqrt(goals * left) for goals in totals}
