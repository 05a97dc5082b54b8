"""Tells apart the games that share one id in one tick file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from feeds.files.ticks.columns import Names
from feeds.files.ticks.loading import RowArray
from feeds.files.ticks.states import status_is
from models.teams import Likeness, likeness
from models.times import HOUR_NS, MINUTE_NS

COMES_BACK_NS: Final = 12 * HOUR_NS  # a game that was under way and is silent for this long is over
BETWEEN_GAMES_NS: Final = 10 * MINUTE_NS  # the least from one game's last row to the next one's first


@dataclass
class _Fixture:
    """The rows that name one pair of teams, however spelt."""

    spellings: list[Names]
    places: np.ndarray


def games_in(rows: RowArray, names: Sequence[Names], venues: np.ndarray, newest_first: bool) -> list[RowArray]:
    """One id's rows, given in the file's order, as one array for each game, in time order.

    `names` and `venues` are by the rows' `names` and `pick` codes.
    """
    games: list[RowArray] = []
    for own in _by_teams(rows, names, venues):
        own = own[::-1] if newest_first else own
        games += _by_starts(own.take(np.argsort(own["ts"], kind="stable")))
    return sorted(games, key=lambda game: game["ts"][0])


def _by_teams(rows: RowArray, names: Sequence[Names], venues: np.ndarray) -> list[RowArray]:
    """A row that names no teams goes with the last row above it that does."""
    codes = [code for code in np.unique(rows["names"]).tolist() if names[code].home and names[code].away]
    if len({(names[code].home, names[code].away) for code in codes}) < 2:
        return [rows]
    naming = np.flatnonzero(np.isin(rows["names"], codes))
    above = np.maximum(np.searchsorted(naming, np.arange(len(rows)), side="right") - 1, 0)
    owners = rows["names"][naming[above]]
    order = np.argsort(owners, kind="stable")
    fixtures: list[_Fixture] = []
    for code, places in zip(codes, np.split(order, np.flatnonzero(np.diff(owners[order])) + 1), strict=True):
        new = _Fixture([names[code]], places)
        if same := next((old for old in fixtures[-50:] if _is_one_game(old, new, rows, venues)), None):
            same.spellings += new.spellings
            same.places = np.union1d(same.places, places)
        else:
            fixtures.append(new)
    return [rows[fixture.places] for fixture in fixtures]


def _is_one_game(old: _Fixture, new: _Fixture, rows: RowArray, venues: np.ndarray) -> bool:
    """The same teams are one game. So are names that may be another source's spelling, if in use at the same time."""
    shared = max(_teams_shared(spelling, new.spellings[0]) for spelling in old.spellings)
    if shared == 2:
        return True
    old_ns, new_ns = rows["ts"][old.places], rows["ts"][new.places]
    if max(old_ns.min(), new_ns.min()) - min(old_ns.max(), new_ns.max()) > HOUR_NS:
        return False
    old_venues, new_venues = (set(venues[np.unique(rows["pick"][side.places])]) - {""} for side in (old, new))
    return shared == 1 or not old_venues & new_venues


def _teams_shared(a: Names, b: Names) -> int:
    def count(home: str, away: str) -> int:
        pairs = ((a.home, home), (a.away, away))
        return sum(likeness(one, other, None, a.sport or b.sport) is not Likeness.DIFFERENT for one, other in pairs)

    return max(count(b.home, b.away), count(b.away, b.home))


def _by_starts(rows: RowArray) -> Iterator[RowArray]:
    """Split where, after a pause, a game that was over or long under way begins again."""
    times = rows["ts"]
    pauses = (np.flatnonzero(np.diff(times) >= BETWEEN_GAMES_NS) + 1).tolist()
    columns = rows.dtype.names or ()
    if not pauses or not {"status", "home_score"} & {*columns}:
        yield rows
        return
    scores = [rows[name] for name in ("home_score", "away_score") if name in columns] or [np.full(len(rows), -1)]
    points = np.sum(scores, axis=0)  # below 0 where the score is blank
    over, pre = status_is(rows, "final"), status_is(rows, "pre")
    playing = (status_is(rows, "live", "break") | (points > 0)) & ~over
    start = 0
    for at, end in zip(pauses, [*pauses[1:], len(rows)], strict=True):
        ended, long_gone = over[start:at].any(), times[at] - times[at - 1] > COMES_BACK_NS
        if not (ended or (long_gone and playing[start:at].any())):
            continue
        given = points[at:end][points[at:end] >= 0]
        afresh = len(given) > 0 and 2 * given[0] < points[start:at].max() and not over[at:end][0]
        announced = pre[at:end].any() and (long_gone or playing[at:].any())
        if afresh or announced or (ended and long_gone and playing[at:end].any()):
            yield rows[start:at]
            start = at
    yield rows[start:]
