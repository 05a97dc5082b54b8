"""A game through time, from its rows: the series that the dashboard and the reports both draw.

They are drawn along the game's progress, the share of regulation played, which a sport has even if it has no clock.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Final, Literal, NamedTuple

import numpy as np
from msgspec import convert
from msgspec.structs import asdict, replace

from models.events import GameState
from models.markets import parse_score
from models.outcomes import Array
from models.rows import EstimateRow, StateRow
from models.rules import Incident, Sport, score_of
from models.volatility.realised import realised_volatility

GRID_S: Final = 60.0  # of game clock, between the readings of realised volatility
GRID_STEPS: Final = 54  # the readings in a game that has no clock
MOST_MARKED: Final = 12  # in a sport with a higher usual total, a chart marks the periods and not the scores
_SETTLING_STEPS: Final = 5  # realised volatility over fewer readings is noise
_LAST_SHARE: Final = 0.05  # later than this, a whole-game figure from scoring rates would divide by almost nothing


class Moment(NamedTuple):
    """An incident, and when it was reported."""

    ts_ns: int
    progress: float | None
    incident: Incident


class Course(NamedTuple):
    """A game's estimates in play, and how far it had got at each."""

    rows: list[EstimateRow]
    progress: Array  # never falling


class VolatilityPaths(NamedTuple):
    """Volatility of the final margin through a game, in the sport's unit. NaN is unknown."""

    progress: Array  # never falling
    left: Array  # share of regulation still to play
    implied: Array  # on the scale of a whole game
    error: Array  # its standard error
    realised: Array  # of the market's expected margin since the start, on the same scale
    remaining: Array  # implied, over what is left of the game
    remaining_error: Array
    decay: Array  # what `remaining` would be if the opening volatility had held
    opening: float  # the last implied volatility before the start, or else the first after it
    from_rates: bool  # the market was read as two Poisson rates, and not as one margin


def state_of(row: StateRow) -> GameState:
    """The state that a row of the history records."""
    sets = None if row.set_games is None else [parse_score(games) for games in row.set_games.split()]
    return convert(asdict(row) | {"elapsed_s": row.elapsed, "sets": sets}, GameState)


def moments(states: Iterable[GameState], sport: Sport) -> list[Moment]:
    """What the sport marks on a chart. A card that a feed forgets and reports again is marked once."""
    found: list[Moment] = []
    before, seldom = None, sport.mean_total <= MOST_MARKED
    for state in (state for state in states if score_of(state)):
        if before:
            state = replace(
                state,
                home_reds=max(state.home_reds or 0, before.home_reds or 0),
                away_reds=max(state.away_reds or 0, before.away_reds or 0),
            )
            marked = [one for one in sport.incidents(before, state) if one.notable and (one.kind == "period" or seldom)]
            found += [Moment(state.ts_ns, sport.progress(state), incident) for incident in marked]
        before = state
    return found


def column(rows: Iterable[object], name: str) -> Array:
    """One field of every row, with NaN for None."""
    return np.array([getattr(row, name) for row in rows], dtype=np.float64)


def result_paths(rows: Sequence[EstimateRow], whose: Literal["market", "model"]) -> dict[str, Array]:
    """The chance of each result in each row. The draw's is NaN in a sport that has none."""
    home, draw = column(rows, f"{whose}_home"), column(rows, f"{whose}_draw")
    return {"home": home, "draw": draw, "away": np.maximum(1 - home - np.nan_to_num(draw), 0)}


def never_falling(values: Sequence[float]) -> list[int]:
    """The places of the most values that never fall. Real feeds' clocks jump both ways."""
    ends: list[float] = []  # the lowest value on which a run of each length ends
    lengths = []
    for value in values:
        length = bisect_right(ends, value)
        ends[length : length + 1] = [value]
        lengths.append(length)
    kept: list[int] = []
    for place in reversed(range(len(values))):
        if lengths[place] == len(ends) - 1 - len(kept):
            kept.append(place)
    return kept[::-1]


def course_of(estimates: Sequence[EstimateRow], sport: Sport, states: Sequence[GameState] = ()) -> Course:
    """`states` are needed only in a sport with no clock, where an estimate doesn't say how far the game has got.

    There progress comes in steps, which may be whole innings or games, so estimates are spread over a step by time.
    """
    if sport.has_clock:
        rows = [row for row in estimates if row.elapsed]
        rows = [rows[place] for place in never_falling([row.elapsed or 0.0 for row in rows])]
        return Course(rows, column(rows, "elapsed") / sport.regulation_s)
    reached = [(state.ts_ns, sport.progress(state)) for state in states if state.status != "pre"]
    times = [ts_ns for ts_ns, share in reached if share is not None]
    shares = np.maximum.accumulate([share for _, share in reached if share is not None])
    rows = [row for row in estimates if times and row.ts_ns >= times[0]]
    if not rows:
        return Course(rows, np.empty(0))
    distinct, firsts = np.unique(shares, return_index=True)
    return Course(rows, np.interp(column(rows, "ts_ns"), np.array(times, dtype=np.float64)[firsts], distinct))


def volatility_paths(
    estimates: Sequence[EstimateRow], sport: Sport, states: Sequence[GameState] = ()
) -> VolatilityPaths | None:
    """Implied against realised volatility. None for a game with no known progress or no implied volatility."""
    rows, progress = course_of(estimates, sport, states)
    quoted, quoted_error = column(rows, "implied_vol"), column(rows, "implied_vol_se")
    if not np.isfinite(quoted).any():
        return None
    left = np.clip(1 - progress, 0, 1)
    if sport.volatility_is_remaining:
        to_whole, to_remaining = 1 / np.sqrt(np.where(left > _LAST_SHARE, left, np.nan)), np.ones_like(left)
    else:
        to_whole, to_remaining = np.ones_like(left), np.sqrt(np.where(left > 0, left, np.nan))
    implied = quoted * to_whole
    before = [row.implied_vol for row in estimates if row.ts_ns < rows[0].ts_ns and row.implied_vol and not row.elapsed]
    opening = before[-1] if before else float(next(iter(implied[np.isfinite(implied)]), np.nan))
    step = GRID_S / sport.regulation_s if sport.has_clock else 1 / GRID_STEPS
    grid, path = realised_volatility(progress, column(rows, "margin"), step=step, horizon=1.0)
    path[: _SETTLING_STEPS - 1] = np.nan
    return VolatilityPaths(
        progress=progress,
        left=left,
        implied=implied,
        error=quoted_error * to_whole,
        realised=np.concatenate(([np.nan], path))[np.searchsorted(grid, progress + step * 1e-6, side="right")],
        remaining=quoted * to_remaining,
        remaining_error=quoted_error * to_remaining,
        decay=opening * np.sqrt(left),
        opening=opening,
        from_rates=sport.poisson_scores and any(row.rate_home is not None for row in rows),
    )


def constant_rate_curves(left: Array, totals: Iterable[int] = range(1, 7)) -> dict[int, Array]:
    """Implied volatility if goals came at a constant rate, for each number expected in a whole match."""
    return {goals: np.sqrt(goals * left) for goals in totals}
