"""A game's state from the state cells of a tick file, any of which may be blank."""

import re
from typing import Final

from msgspec import Struct

from feeds.files.cells import Ambiguous, CellParser, clean, is_missing
from feeds.files.ticks.columns import STATE_COLUMNS, BadCell, Cells
from models.errors import InputError
from models.events import SECOND_NS, GameState, Side, Status
from models.sports import Sport

_STATUSES: Final[dict[str, Status]] = {
    "pre": "pre", "live": "live", "break": "break", "suspended": "suspended", "final": "final", "void": "void",
}  # fmt: skip
_SIDES: Final[dict[str, Side]] = {"home": "home", "away": "away"}
_LARGEST: Final = (999, 999, 20, 100_000, 11, 11, 0, 4, 110, 110)  # of each column after `status`
_REMEMBERED_CELLS: Final = 20_000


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


NOTHING: Final = Reported()


class StateReader:
    def __init__(self, parse: CellParser) -> None:
        self._parse = parse
        self._known: list[dict[str, object]] = [{} for _ in STATE_COLUMNS]

    def read(self, cells: Cells) -> Reported:
        try:
            values = list(map(dict.__getitem__, self._known, cells))
        except KeyError:
            values = [
                known[text] if text in known else self._learn(n, text)
                for n, (known, text) in enumerate(zip(self._known, cells, strict=True))
            ]
        return Reported(*values)  # type: ignore[arg-type]

    def _learn(self, position: int, text: str) -> object:
        column, known = STATE_COLUMNS[position], self._known[position]
        if len(known) > _REMEMBERED_CELLS:
            known.clear()
        try:
            value = known[text] = None if is_missing(text) else self._value(column, text, _LARGEST[position - 1])
        except Ambiguous:
            raise
        except InputError as error:
            raise BadCell(f"bad {column}", str(error)) from None
        return value

    def _value(self, column: str, text: str, largest: int) -> object:
        if column in ("status", "possession"):
            words = _STATUSES if column == "status" else _SIDES
            if (word := clean(text).lower()) not in words:
                raise InputError(f"{text[:40]!r} is not one of {', '.join(words)}")
            return word
        if column == "elapsed" and (clock := re.fullmatch(r"(\d{1,3}):([0-5]\d)", text.strip())):
            return 60.0 * int(clock[1]) + int(clock[2])
        value = self._parse.number(text) if column == "elapsed" else self._parse.integer(text)
        if value is None or not 0 <= value <= largest:
            raise InputError(f"{text[:40]!r} is not between 0 and {largest:,}")
        return value or None if column in ("period", "down") else value


def combine(earlier: Reported, later: Reported) -> Reported:
    """Two rows of one tick. The game is suspended only if every row says so: otherwise it is one market that is."""
    values = [
        new if (new := getattr(later, name)) is not None else getattr(earlier, name)
        for name in Reported.__struct_fields__
    ]
    if later.status == "suspended" and earlier.status:
        values[0] = earlier.status
    return Reported(*values)


def next_state(old: GameState, row: Reported, ts_ns: int, sport: Sport | None, clock_ns: int) -> GameState:
    """Carry the score, cards and period over blank cells. `clock_ns` is when the clock in `old` was read."""
    home = old.home_score if row.home_score is None else row.home_score
    away = old.away_score if row.away_score is None else row.away_score
    period, elapsed_s, status = row.period, row.elapsed_s, row.status
    if period is None and (elapsed_s is None or sport is None or elapsed_s <= (old.period or 0) * sport.period_s):
        period = old.period
    started = old.status != "pre" or bool(home or away or period or elapsed_s)
    if status is None:
        status = old.status if old.status in ("final", "void") else "live" if started else "pre"
        if old.status == "break" and period == old.period and elapsed_s in (None, old.elapsed_s):
            status = "break"
    elif status == "suspended" and not started:
        status = "pre"
    if elapsed_s is None and old.elapsed_s is not None and status != "pre":
        if sport is None or not sport.clock_runs_on:  # an old clock with a new score would misstate the time left
            elapsed_s = old.elapsed_s if (home, away, period) == (old.home_score, old.away_score, old.period) else None
        elif period and period != old.period:
            elapsed_s = (period - 1) * sport.period_s if period <= sport.periods + 1 else None
        elif status == old.status or old.status not in ("live", "suspended"):
            elapsed_s = old.elapsed_s
        else:
            elapsed_s = old.elapsed_s + (ts_ns - clock_ns) / SECOND_NS
    return GameState(
        ts_ns, old.game, status, home, away, period, elapsed_s,
        old.home_reds if row.home_reds is None else row.home_reds,
        old.away_reds if row.away_reds is None else row.away_reds,
        row.possession, row.down, row.to_go, row.yards_to_goal, old.source,
    )  # fmt: skip
