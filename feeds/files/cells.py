"""Numbers, dates and times as spreadsheets spell them. A cell that can be read two ways asks the rest of its file."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cached_property, lru_cache
from typing import Final

from models.errors import InputError
from models.times import EPOCH, to_ns

_SERIAL_EPOCH: Final = datetime(1899, 12, 30, tzinfo=UTC)
_MISSING: Final = frozenset(("", "-", "na", "n/a", "#n/a", "nan", "null", "none"))


_PLAIN_NUMBER: Final = re.compile(r"[0-9]{1,15}(\.[0-9]{1,2})?")
_TWO_READINGS: Final = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL: Final = {
    ".": re.compile(r"[+-]?(\d{1,3}([, ']\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d{1,3}([. ']\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?"),
}
_UNLIKE_DAYS: Final = (datetime(1904, 1, 1), datetime(1908, 3, 2))
_YEAR_FIRST: Final = re.compile(r"\d{4}\D+(\d\d?)\D+(\d\d?)")
_COUNT: Final = re.compile(r"\d+([.,]\d+)?(e\+?\d+)?")
_DAY_AND_MONTH: Final = re.compile(r"\s*(?:[A-Za-z]+,? )?(\d\d?)[/ -](\d\d?)[/ -]\d\d")
_DOTTED: Final = re.compile(r"(?:[a-z]+,? )?(\d\d?)\. ?(\d\d?)\.")  # as only those who put the day first write it
_CLOCK: Final = re.compile(r"[t, ]+(\d\d?:\d\d.*|\d\d? ?[ap]\.?m.*)")
_UTC_CLOCK: Final = re.compile(r"\d\d?(:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:z|utc|gmt)?")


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
        if _PLAIN_NUMBER.fullmatch(text):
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
        if _COUNT.fullmatch(text):
            return _counted_moment(float(text.replace(",", ".")))
        day_text, *clock = _CLOCK.split(text, maxsplit=1)
        numbered = _DAY_AND_MONTH.match(day_text)
        day_first = self._is_day_first(text, *numbered.groups()) if numbered else bool(_DOTTED.match(day_text))
        return datetime.combine(_spelt_day(day_text, day_first), _spelt_clock(clock[0]) if clock else time())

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


@lru_cache(4096)
def _spelt_day(text: str, day_first: bool) -> date:
    """Raises `ValueError` unless the text gives a day, a month and a year, and nothing else."""
    from dateutil.parser import parse

    # dateutil fills in what is missing, and swaps a day and month that can't be the way round that was asked for.
    one, other = (parse(text, default=default, dayfirst=day_first, ignoretz=True) for default in _UNLIKE_DAYS)
    numbered = _DAY_AND_MONTH.match(text) or _DOTTED.match(text) or _YEAR_FIRST.match(text)
    if one != other or one.time() != time() or (numbered and int(numbered[1 if day_first else 2]) != one.day):
        raise ValueError(text)
    two_digits = str(one.year) not in text
    return one.date().replace(year=1969 + (one.year - 1969) % 100) if two_digits else one.date()


def _spelt_clock(text: str) -> time:
    """A zone is UTC or an offset. Names such as CST or IST mean several, so are refused."""
    if plain := _UTC_CLOCK.fullmatch(text):  # by far the commonest, and too many for dateutil's pace
        return time.fromisoformat(f"{int(text.partition(':')[0]):02}{plain[1]}")
    from dateutil.parser import parse

    def zone(name: str | None, offset_s: int | None) -> timezone:
        if name not in (None, "UTC", "GMT", "Z"):
            raise ValueError(name)
        return timezone(timedelta(seconds=offset_s or 0))

    moment = parse(re.sub(r"(UTC|GMT)(?=[+-])", "", text.upper()), default=_UNLIKE_DAYS[0], tzinfos=zone)
    if moment.date() != _UNLIKE_DAYS[0].date():
        raise ValueError(text)
    return moment.timetz()


def _possible_marks(text: str) -> list[str]:
    return [mark for mark, pattern in _DECIMAL.items() if pattern.fullmatch(text)]


def _counted_moment(count: float) -> datetime:
    if 10_000 <= count < 100_000:  # a spreadsheet's days, which are good to about a millisecond
        return _SERIAL_EPOCH + timedelta(milliseconds=round(count * 86_400_000))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= count / per_second < 1e10:
            return EPOCH + timedelta(microseconds=round(count / per_second * 1e6))
    raise ValueError(count)
