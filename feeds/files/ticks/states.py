"""A game's state from the state cells of a tick file, any of which may be blank."""

import re
from itertools import repeat
from typing import Any, Final, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray

from feeds.files.cells import CellParser, clean
from feeds.files.ticks.columns import STATE_COLUMNS
from models.errors import InputError
from models.events import SECOND_NS, GameState, Side, Status
from models.rules import Sport

BLANK: Final = -1  # the code of an empty cell
_WORDS: Final = {
    "status": ("pre", "live", "break", "suspended", "final", "void"),
    "possession": ("home", "away"),
    "half": ("top", "bottom"),
    "server": ("home", "away"),
    "final_set": ("tiebreak7", "tiebreak10", "advantage"),
    "playoff": ("false", "true"),
}
_YES_OR_NO: Final = {"yes": "true", "1": "true", "no": "false", "0": "false"}
_LARGEST: Final = {
    "home_score": 999, "away_score": 999, "period": 40, "elapsed": 100_000, "home_reds": 11, "away_reds": 11,
    "down": 4, "to_go": 110, "yards_to_goal": 110, "outs": 3, "bases": 7,
    "home_games": 99, "away_games": 99, "home_points": 99, "away_points": 99, "best_of": 5,
}  # fmt: skip
_ADVANTAGE: Final = 100  # the code of `AD`
_NUMBERS: Final = np.array([*range(1000), None], object)
_POINTS: Final = np.array([*map(str, range(_ADVANTAGE)), "AD", None], object)
_VALUES: Final = {column: np.array([*words, None], object) for column, words in _WORDS.items()} | {
    "home_points": _POINTS,
    "away_points": _POINTS,
    "playoff": np.array([False, True, None], object),
}


class Reported(Struct, frozen=True, gc=False):
    """What one row says, in the order of `STATE_COLUMNS`."""

    status: Status | None = None
    home_score: int | None = None
    away_score: int | None = None
    period: int | None = None
    elapsed_s: float | None = None
    home_reds: int | None = None
    away_reds: int | None = None
    possession: Side | None = None
    down: int | None = None
    to_go: int | None = None
    yards_to_goal: int | None = None
    half: Literal["top", "bottom"] | None = None
    outs: int | None = None
    bases: int | None = None
    home_games: int | None = None
    away_games: int | None = None
    home_points: str | None = None
    away_points: str | None = None
    server: Side | None = None
    best_of: int | None = None
    final_set: Literal["tiebreak7", "tiebreak10", "advantage"] | None = None
    playoff: bool | None = None


NOTHING: Final = Reported()


def read_state_cell(parse: CellParser, column: str, text: str) -> float | None:
    """A cell as a number: the seconds of `elapsed`, a count, or a word's place among its column's words."""
    word = clean(text).lower()
    if words := _WORDS.get(column):
        word = _YES_OR_NO.get(word, word) if column == "playoff" else word
        if word not in words:
            raise InputError(f"{text[:40]!r} is not one of {', '.join(words)}")
        return words.index(word)
    if column.endswith("_points") and word in ("ad", "a", "adv"):
        return _ADVANTAGE
    if column == "elapsed" and (clock := re.fullmatch(r"(\d{1,3}):([0-5]\d)", word)):
        return 60.0 * int(clock[1]) + int(clock[2])
    value = parse.number(text) if column == "elapsed" else parse.integer(text)
    if value is None or not 0 <= value <= _LARGEST[column]:
        raise InputError(f"{text[:40]!r} is not between 0 and {_LARGEST[column]:,}")
    return value or None if column in ("period", "down", "best_of") else value


def status_is(rows: NDArray[np.void], *statuses: Status) -> NDArray[np.bool_]:
    found = np.zeros(len(rows), np.bool_)
    for status in statuses if "status" in (rows.dtype.names or ()) else ():
        found |= rows["status"] == _WORDS["status"].index(status)
    return found


def gives_state(rows: NDArray[np.void]) -> NDArray[np.bool_]:
    given = np.zeros(len(rows), np.bool_)
    for column in set(STATE_COLUMNS).intersection(rows.dtype.names or ()):
        given |= rows[column] >= 0
    return given


def with_blanks(numbers: NDArray[np.float64]) -> list[Any]:
    """As a list, with None for NaN."""
    blank = np.isnan(numbers)
    values: list[Any] = (np.where(blank, np.array(None), numbers) if blank.any() else numbers).tolist()
    return values


def reported_in(rows: NDArray[np.void]) -> list[Reported]:
    """What each row says, as `NOTHING` itself where that is so. Empty if no row says anything."""
    places = np.flatnonzero(gives_state(rows))
    if not len(places):
        return []

    def cells(column: str) -> Any:
        if column not in (rows.dtype.names or ()):
            return repeat(None)
        codes = rows[column][places]
        return with_blanks(codes) if column == "elapsed" else _VALUES.get(column, _NUMBERS)[codes].tolist()

    reported = [NOTHING] * len(rows)
    for place, row in zip(places.tolist(), map(Reported, *map(cells, STATE_COLUMNS)), strict=False):
        reported[place] = row
    return reported


def combine(earlier: Reported, later: Reported) -> Reported:
    """Two rows of one tick. The game is suspended only if every row says so: otherwise it is one market that is."""
    if earlier == later:
        return later
    values = [old if new is None else new for old, new in zip(astuple(earlier), astuple(later), strict=True)]
    if later.status == "suspended" and earlier.status:
        values[0] = earlier.status
    return Reported(*values)


def _has_tennis_score(row: Reported) -> bool:
    return bool(row.home_games or row.away_games or {row.home_points, row.away_points} - {None, "0"})


def next_state(old: GameState, row: Reported, ts_ns: int, sport: Sport, clock_ns: int) -> GameState:
    """Carry the score, cards and period over blank cells. `clock_ns` is when the clock in `old` was read."""
    home = old.home_score if row.home_score is None else row.home_score
    away = old.away_score if row.away_score is None else row.away_score
    period, elapsed_s, status = row.period, row.elapsed_s, row.status
    if period is None and (elapsed_s is None or not sport.has_clock or elapsed_s <= (old.period or 0) * sport.period_s):
        period = old.period
        may_go_on = not sport.has_clock or (sport.overtime_s and old.home_score == old.away_score)
        if status == "final" and may_go_on and (home, away) != (old.home_score, old.away_score):
            period = None  # play went on unseen, and an old period would say that the game ended in it
    started = old.status != "pre" or bool(home or away or period or elapsed_s or _has_tennis_score(row))
    if status is None:
        status = old.status if old.status in ("final", "void") else "live" if started else "pre"
        if old.status == "break" and period == old.period and elapsed_s in (None, old.elapsed_s):
            status = "break"
    elif status == "suspended" and not started:
        status = "pre"
    if elapsed_s is None and old.elapsed_s is not None and status != "pre":
        if not sport.clock_runs_on:  # an old clock with a new score would misstate the time left
            elapsed_s = old.elapsed_s if (home, away, period) == (old.home_score, old.away_score, old.period) else None
        elif period and period != old.period:
            elapsed_s = (period - 1) * sport.period_s if period <= sport.periods + 1 else None
        elif status == old.status or old.status not in ("live", "suspended"):
            elapsed_s = old.elapsed_s
        else:
            elapsed_s = old.elapsed_s + (ts_ns - clock_ns) / SECOND_NS
    same_inning = period == old.period
    same_set = (home, away) == (old.home_score, old.away_score)
    return GameState(
        ts_ns,
        old.game,
        status,
        home_score=home,
        away_score=away,
        period=period,
        elapsed_s=elapsed_s,
        home_reds=old.home_reds if row.home_reds is None else row.home_reds,
        away_reds=old.away_reds if row.away_reds is None else row.away_reds,
        possession=row.possession,
        down=row.down,
        to_go=row.to_go,
        yards_to_goal=row.yards_to_goal,
        source=old.source,
        half=row.half or (old.half if same_inning else None),
        outs=row.outs,
        bases=row.bases,
        home_games=old.home_games if row.home_games is None and same_set else row.home_games,
        away_games=old.away_games if row.away_games is None and same_set else row.away_games,
        home_points=row.home_points,
        away_points=row.away_points,
        server=row.server,
        best_of=row.best_of or old.best_of,
        final_set=row.final_set or old.final_set,
        playoff=old.playoff if row.playoff is None else row.playoff,
    )
