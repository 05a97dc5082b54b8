"""Numbers, dates and times as spreadsheets spell them. A cell that can be read two ways asks the rest of its file."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Final

from models.errors import InputError
from models.times import EPOCH, to_ns

_SERIAL_EPOCH: Final = datetime(1899, 12, 30, tzinfo=UTC)
_MISSING: Final = frozenset(("", "-", "na", "n/a", "#n/a", "nan", "null", "none"))
_MONTHS: Final = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_TWO_READINGS: Final = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL: Final = {
    ".": re.compile(r"[+-]?(\d{1,3}([, ']\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d{1,3}([. ']\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?"),
}
_DAY_AND_MONTH: Final = re.compile(r"\s*(\d\d?)[/-](\d\d?)[/-]\d\d")
_MOMENT: Final = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d+|[a-z]+)(?:st|nd|rd|th)?([-/., ]+)(\d+|[a-z]+)(?:st|nd|rd|th)?[-/., ]+(\d+)"
    r"(?:[t, ]+(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
)


class Ambiguous(InputError):
    """A cell can be read two ways and its file doesn't say which. Skipping the row would hide that, so stop."""


def clean(text: str) -> str:
    """Trim a cell, and make its full-width, no-break and composed characters the ordinary ones."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-").strip()


def is_missing(text: str) -> bool:
    return clean(text).lower() in _MISSING


class CellParser:
    """Reads the cells of one file. Each parser gives None for an empty cell and raises `InputError` for a bad one."""

    def __init__(
        self, every_cell: Callable[[], Iterable[str]] = tuple, *, separator: str = ",", day_first: bool | None = None
    ) -> None:
        self._every_cell = every_cell
        self._separator = separator
        self._day_first = day_first

    def number(self, text: str) -> float | None:
        """Read `1.5`, `1,5`, `1 234,5` or `1,234.5`."""
        if text.isdecimal() and len(text) < 16:
            return float(text)
        if is_missing(text):
            return None
        try:
            value = float(self.with_point(text).replace("_", "?"))
        except Ambiguous:
            raise
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{text[:40]!r} is not a number")
        return value

    def integer(self, text: str) -> int | None:
        """Read `3` or `3.0`."""
        value = self.number(text)
        if value is not None and not value.is_integer():
            raise InputError(f"{text[:40]!r} is not a whole number")
        return None if value is None else int(value)

    def with_point(self, text: str) -> str:
        """Respell a number with a decimal point and no grouping. Other text, such as `13/2`, is only trimmed."""
        text = clean(text)
        marks = _possible_marks(text)
        if not marks:
            return text
        mark = marks[0]
        if _TWO_READINGS.fullmatch(text):
            mark = "." if self._separator == "," and "." in text else self._decimal_mark or self._assume_mark(text)
        return re.sub("[, ']" if mark == "." else "[. ']", "", text).replace(",", ".")

    def moment(self, text: str) -> datetime | None:
        """Read a date with or without a time: ISO, `31/01/24`, `31 Jan 2024`, a serial number or epoch time.

        The result is in UTC unless the cell has an offset.
        """
        try:
            moment = datetime.fromisoformat(text) if text[4:5] == "-" else self._spelt_moment(text)
        except (ValueError, OverflowError):
            try:
                moment = self._spelt_moment(text)
            except Ambiguous:
                raise
            except (ValueError, OverflowError):
                raise InputError(f"{text[:40]!r} is not a date or time such as 2024-01-31T15:00:00Z") from None
        if moment is None:
            return None
        if not 1800 < moment.year < 2200:
            raise InputError(f"{text[:40]!r} is not a date between the years 1800 and 2200")
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    def day(self, text: str) -> date | None:
        moment = self.moment(text)
        return None if moment is None else moment.date()

    def time_ns(self, text: str) -> int | None:
        """Read as `moment` does, in nanoseconds since the UTC epoch."""
        moment = self.moment(text)
        return None if moment is None else to_ns(moment)

    def _spelt_moment(self, text: str) -> datetime | None:
        if is_missing(text):
            return None
        text = clean(text).lower()
        if re.fullmatch(r"\d{8}(t.*)?", text):
            return datetime.fromisoformat(text.upper())
        if not (match := _MOMENT.fullmatch(text)):
            return _counted_moment(float(text.replace(",", ".")))
        first, between, second, third, hour, minutes, half, zone = match.groups()
        day = self._spelt_day(text, first, second, third, dotted="." in between)
        if hour is None:
            return datetime.combine(day, time())
        hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        offset = zone if zone and zone[0] in "+-" else ""
        return datetime.combine(day, time.fromisoformat(f"{hours:02}{minutes}{offset}"))

    def _spelt_day(self, text: str, first: str, second: str, third: str, *, dotted: bool) -> date:
        if len(first) == 4 and first.isdecimal():
            year, month, day = first, second, third
        elif second.isalpha() or (first.isdecimal() and (dotted or self._is_day_first(text, first, second))):
            day, month, year = first, second, third
        else:
            month, day, year = first, second, third
        century = 0 if len(year) > 2 else 2000 if int(year) < 69 else 1900
        return date(century + int(year), int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1, int(day))

    def _is_day_first(self, text: str, first: str, second: str) -> bool:
        if self._day_first is not None:
            return self._day_first
        if int(first) == int(second) or max(int(first), int(second)) > 12:
            return int(first) > 12
        if len(self._day_orders) != 1:
            raise Ambiguous(
                f"{text!r} could be day first or month first, and the file's other dates don't settle it: "
                "write dates as 2024-01-31, or give --date-order"
            )
        return True in self._day_orders

    @cached_property
    def _day_orders(self) -> set[bool]:
        pairs = {(int(match[1]), int(match[2])) for match in map(_DAY_AND_MONTH.match, self._every_cell()) if match}
        return {first > 12 for first, second in pairs if (first > 12) != (second > 12)}

    @cached_property
    def _decimal_mark(self) -> str | None:
        for text in self._every_cell():
            if ("." in text or "," in text) and len(marks := _possible_marks(clean(text))) == 1:
                return marks[0]
        return None

    def _assume_mark(self, text: str) -> str:
        if "." in text or self._separator == ";":
            return "." if "." in text else ","
        raise Ambiguous(f"the comma in {text!r} could mark decimals or thousands: write it with a point or without")


def _possible_marks(text: str) -> list[str]:
    return [mark for mark, pattern in _DECIMAL.items() if pattern.fullmatch(text)]


def _counted_moment(count: float) -> datetime:
    if 10_000 <= count < 100_000:  # a spreadsheet's days, which are good to about a millisecond
        return _SERIAL_EPOCH + timedelta(milliseconds=round(count * 86_400_000))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= count / per_second < 1e10:
            return EPOCH + timedelta(microseconds=round(count / per_second * 1e6))
    raise ValueError(count)
