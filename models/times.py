"""Times as whole nanoseconds since the UTC epoch: the units, and the way to and from a `datetime`."""

from datetime import UTC, datetime, timedelta
from typing import Final

from models.events import SECOND_NS

MILLISECOND_NS: Final = SECOND_NS // 1000
MINUTE_NS: Final = 60 * SECOND_NS
HOUR_NS: Final = 60 * MINUTE_NS
DAY_NS: Final = 24 * HOUR_NS
EPOCH: Final = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND: Final = timedelta(microseconds=1)


def to_datetime(ts_ns: int) -> datetime:
    """In UTC, to the microsecond."""
    return EPOCH + timedelta(microseconds=int(ts_ns) // 1000)


def to_ns(moment: datetime) -> int:
    """A time with no offset is UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) // _MICROSECOND * 1000


def to_iso(ts_ns: int) -> str:
    """ISO 8601 in UTC, with milliseconds or microseconds only where the time has them."""
    whole_ms = ts_ns % SECOND_NS and not ts_ns % MILLISECOND_NS
    return to_datetime(ts_ns).isoformat(timespec="milliseconds" if whole_ms else "auto").replace("+00:00", "Z")
