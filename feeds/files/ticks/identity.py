"""Tells apart the games that share one id in one tick file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from feeds.files.ticks.columns import Names
from feeds.files.ticks.loading import RowArray
from feeds.files.ticks.sightings import Account, is_one_game
from feeds.files.ticks.states import status_is
from models.identity import LONGEST_PAUSE_NS, Sighting
from models.times import MINUTE_NS

BETWEEN_GAMES_NS: Final = 10 * MINUTE_NS  # the least from one game's last row to the next one's first
MOST_AT_ONCE: Final = 50  # games under one id that a new spelling is compared with


@dataclass
class _Fixture:
    """The rows that name one pair of teams, however spelt."""

    spellings: list[Account]
    places: np.ndarray


def games_in(rows: RowArray, names: Sequence[Names], venues: np.ndarray, newest_first: bool) -> list[RowArray]:
    """One id's rows, given in the file's order, as one array for each game, in time order.

    `names` and `venues` are by the rows' `names` and `pick` codes.
    """
    games: list[RowArray] = []
    for own in _by_teams(rows, names, venues):
        own = own[::-1] if newest_first else own
        if (np.diff(own["ts"]) < 0).any():
            own = own.take(np.argsort(own["ts"], kind="stable"))
        games += _by_starts(own)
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
        own, named = rows[places], names[code]
        seen = Sighting(
            first_ns=int(own["ts"].min()),
            last_ns=int(own["ts"].max()),
            sport=named.sport,
            home=named.home,
            away=named.away,
        )
        new = Account(seen, frozenset(venues[np.unique(own["pick"])]) - {""})
        recent = fixtures[-MOST_AT_ONCE:]
        if same := next((old for old in recent if any(is_one_game(new, other) for other in old.spellings)), None):
            same.spellings.append(new)
            same.places = np.union1d(same.places, places)
        else:
            fixtures.append(_Fixture([new], places))
    return [rows[fixture.places] for fixture in fixtures]


def last_status(rows: RowArray) -> tuple[str, bool]:
    """How far a game's rows got, as `pre`, `live` or `final`, and whether any of them shows it in play."""
    playing = bool(_in_play(rows).any())
    return "final" if status_is(rows, "final").any() else "live" if playing else "pre", playing


def _points(rows: RowArray) -> np.ndarray:
    """Below 0 where the score is blank."""
    scores = [rows[name] for name in ("home_score", "away_score") if name in (rows.dtype.names or ())]
    return sum(scores[1:], scores[0]) if scores else np.full(len(rows), -1)


def _in_play(rows: RowArray) -> np.ndarray:
    return (status_is(rows, "live", "break") | (_points(rows) > 0)) & ~status_is(rows, "final")


def _by_starts(rows: RowArray) -> Iterator[RowArray]:
    """Split where, after a pause, a game that was over or long under way begins again."""
    times = rows["ts"]
    pauses = (np.flatnonzero(np.diff(times) >= BETWEEN_GAMES_NS) + 1).tolist()
    if not pauses:
        yield rows
        return
    points, playing = _points(rows), _in_play(rows)
    over, pre = status_is(rows, "final"), status_is(rows, "pre")
    start = 0
    for at, end in zip(pauses, [*pauses[1:], len(rows)], strict=True):
        ended, long_gone = over[start:at].any(), times[at] - times[at - 1] > LONGEST_PAUSE_NS
        if not (ended or (long_gone and playing[start:at].any())):
            continue
        given = points[at:end][points[at:end] >= 0]
        afresh = len(given) > 0 and 2 * given[0] < points[start:at].max() and not over[at:end][0]
        announced = pre[at:end].any() and (long_gone or playing[at:].any())
        if afresh or announced or (ended and long_gone and playing[at:end].any()):
            yield rows[start:at]
            start = at
    yield rows[start:]
