"""What no single row of a tick file can tell: the unit of its prices and clocks, and whether its times are real."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Final

import numpy as np

from feeds.files.cells import Ambiguous
from feeds.files.ticks.columns import PickCells
from feeds.files.ticks.loading import RowArray
from feeds.files.units import EXCHANGE_BOOK, TICKED_BOOK, makes_sense, unit_advice
from models.events import SECOND_NS
from models.times import MINUTE_NS

AMERICAN_FROM: Final = 100.0
MOST_MINUTES: Final = 150.0  # that a clock in minutes reaches
SLOWEST_CLOCK: Final = 1 / 30  # game seconds a real second. A real clock is above 1/6, and one in minutes below 1/60
INTERVAL_S: Final = 300.0  # every real game stands still for this long, at half-time


class PriceSurvey:
    """Is shown each game's rows, and then knows each venue's habits."""

    def __init__(self, name: str, picks: Sequence[PickCells]) -> None:
        self.exchanges: set[str] = set()  # the venues that have a lay price
        self._name = name
        self._picks = picks
        self._styles: dict[str, dict[str, int]] = defaultdict(dict)  # by venue: the first line in each style of price
        self._books: Counter[str] = Counter()
        self._senseless: Counter[str] = Counter()
        self._advice: dict[str, str] = {}

    def note_styles(self, rows: RowArray) -> None:
        columns = rows.dtype.names or ()
        if "lay" in columns:
            self.exchanges.update(self._picks[code].venue for code in np.unique(rows["pick"][rows["lay"] > 0]).tolist())
        if "odds" not in columns:
            return
        odds, signed = rows["odds"], rows["signed"]
        masks = {
            "plus": signed & (odds > 2),
            "minus": signed & (odds <= 2),
            "large": ~signed & (odds >= AMERICAN_FROM),
            "small": ~signed & (odds < AMERICAN_FROM),
        }
        for style, mask in masks.items():
            if mask.any():
                codes, firsts = np.unique(rows["pick"][mask], return_index=True)
                for code, line in zip(codes.tolist(), rows["line"][mask][firsts].tolist(), strict=True):
                    lines = self._styles[self._picks[code].venue]
                    lines[style] = min(line, lines.get(style, line))

    def lost_plus(self) -> set[str]:
        """The venues with -175 and no +155, as a spreadsheet saves them. Raises if one has both +155 and 155."""
        for venue, lines in self._styles.items():
            if "plus" in lines and "large" in lines and "small" not in lines:
                raise Ambiguous(
                    f"{self._name}, line {lines['large']}: a price of 100 or more has no sign, though {venue}'s others "
                    "are American odds with one: add it, or give --price-format american or decimal"
                )
        return {venue for venue, lines in self._styles.items() if "minus" in lines and "plus" not in lines}

    def note_books(self, rows: RowArray, sides: dict[int, tuple[int, int]]) -> tuple[int, str] | None:
        """Judge the first prices of each of a game's books. `sides` gives a pick's book and how many picks that has.

        If no book at some venue makes sense, returns a line and what is wrong with it.
        """
        if "odds" not in (rows.dtype.names or ()):
            return None
        priced = np.flatnonzero(rows["odds"] > 0)
        codes, firsts = np.unique(rows["pick"][priced], return_index=True)
        books: dict[tuple[str, int, int], dict[str, np.void]] = defaultdict(dict)
        for code, row in zip(codes.tolist(), rows.take(priced[firsts]), strict=True):
            if code in sides:
                books[self._picks[code].venue, *sides[code]].setdefault(self._picks[code].selection, row)
        sound: set[str] = set()
        doubts: dict[str, tuple[int, str]] = {}
        for (venue, _, size), quoted in books.items():
            if not (odds := _whole_book(list(quoted.values()), size)):
                continue
            self._books[venue] += 1
            if makes_sense(sum(1 / price for price in odds), EXCHANGE_BOOK if venue in self.exchanges else TICKED_BOOK):
                sound.add(venue)
                continue
            self._senseless[venue] += 1
            line, times = min(int(row["line"]) for row in quoted.values()), [row["ts"] for row in quoted.values()]
            self._advice.setdefault(venue, f"{self._name}, line {line}: at {venue}, {unit_advice(odds)}")
            if max(times) - min(times) <= MINUTE_NS:
                doubts.setdefault(venue, (line, unit_advice(odds)))
        return next((doubt for venue, doubt in doubts.items() if venue not in sound), None)

    def check_units(self) -> None:
        """Raises if most of a venue's books make no sense as odds."""
        for venue, count in self._senseless.items():
            if 2 * count > self._books[venue]:
                raise Ambiguous(self._advice[venue])


def _whole_book(rows: list[np.void], size: int) -> list[float]:
    """The prices to back every side. Of a lone selection far dearer to back than to lay, those two."""
    if len(rows) == size:
        return [float(row["odds"]) for row in rows]
    lone = rows[0]
    if "lay" in (lone.dtype.names or ()) and lone["odds"] > lone["lay"] > 4:
        return [float(lone["odds"]), float(lone["lay"])]
    return []


def _clock_steps(rows: RowArray) -> tuple[np.ndarray, np.ndarray]:
    """Each new reading of the game clock, and the second at which it was first given."""
    if "elapsed" not in (rows.dtype.names or ()):
        return np.zeros(0), np.zeros(0)
    timed = rows["elapsed"] >= 0
    clock, times = rows["elapsed"][timed], (rows["ts"][timed] - rows["ts"][0]) / SECOND_NS
    new = np.diff(clock, prepend=-1) != 0
    return clock[new], times[new]


def clock_in_minutes(rows: RowArray) -> bool:
    """Whether a game's clock runs sixty times too slowly to be in seconds."""
    clock, times = _clock_steps(rows)
    clock, times = clock[clock > 0], times[clock > 0]
    if len(clock) < 2 or clock.max() > MOST_MINUTES or np.ptp(times) < INTERVAL_S:
        return False
    return bool(np.ptp(clock) < SLOWEST_CLOCK * np.ptp(times))


def times_made_up(rows: RowArray) -> bool | None:
    """Whether a game's rows were laid out at even steps: the clock outruns them, and there is no half-time.

    None if there are too few to tell.
    """
    clock, times = _clock_steps(rows)
    if len(clock) < 30:
        return None
    gaps = np.diff(times)
    if gaps.max() >= INTERVAL_S or not (clock % 60).any():
        return False
    steps = np.diff(np.unique(rows["ts"][rows["elapsed"] >= 0]))
    evenly = len(steps) > 0 and (steps == np.median(steps)).mean() > 0.9
    return bool(evenly and (np.diff(clock) > 1.25 * gaps + 2).mean() > 0.02)
