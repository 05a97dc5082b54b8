"""Small readers that the live decoders share: times, game clocks and lists of records."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Final, TypeVar

import msgspec

from models.events import SECOND_NS, Damage, Event, Frame
from models.rules import Sport
from models.times import to_iso, to_ns

T = TypeVar("T")


_MINUTE: Final = re.compile(r"(\d{1,3})(?::(\d\d))?'?(?: ?\+ ?(\d{1,2})'?)?")
_COUNTDOWN: Final = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}(?:\.\d+)?)")


def time_ns(text: str | None) -> int | None:
    """Read an ISO 8601 time, as UTC unless it has an offset. None if it isn't one of this century."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return to_ns(moment) if 2000 <= moment.year < 2100 else None


def iso_time(ts_ns: int) -> str:
    """To the second, as services want it."""
    return to_iso(ts_ns - ts_ns % SECOND_NS)


def match_clock_s(text: str) -> float | None:
    """The seconds played that a soccer clock shows: `74`, `63'`, `71:05` or `90'+6'`."""
    found = _MINUTE.fullmatch(text.strip())
    return 60.0 * (int(found[1]) + int(found[3] or 0)) + int(found[2] or 0) if found else None


def countdown_s(text: str) -> float | None:
    """The seconds that a scoreboard clock shows: `8:41`, or `57.0` in the last minute."""
    found = _COUNTDOWN.fullmatch(text.strip())
    return 60.0 * int(found[1] or 0) + float(found[2]) if found else None


def played_s(sport: Sport, period: int, left_s: float, *, overtime_s: float = 0.0) -> float | None:
    """The game clock played when `left_s` remains of a period. None if no period is that long.

    `overtime_s` is for a game whose overtime is not of the usual length.
    """
    extra, overtime_s = period - sport.periods, overtime_s or sport.overtime_s
    if period < 1 or not 0 <= left_s <= sport.period_s:
        return None
    if extra <= 0:
        return period * sport.period_s - left_s
    return sport.regulation_s + (extra - 1) * overtime_s + max(overtime_s - left_s, 0.0)


def records(items: Iterable[msgspec.Raw], kind: type[T], frame: Frame, events: list[Event]) -> Iterator[T]:
    """Read a list's items one by one, so that a bad one adds a `Damage` to `events` and costs only itself."""
    for item in items:
        try:
            yield msgspec.json.decode(item, type=kind, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            events.append(Damage(frame.ts_ns, frame.feed, None, "unreadable item in a list", str(error)))
