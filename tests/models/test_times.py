from datetime import datetime

import pytest

from models.times import to_datetime, to_iso, to_ns

BILLENNIUM_NS = 10**18  # Unix time 1,000,000,000


@pytest.mark.parametrize(
    ("ts_ns", "text"),
    [
        (BILLENNIUM_NS, "2001-09-09T01:46:40Z"),
        (BILLENNIUM_NS + 250_000_000, "2001-09-09T01:46:40.250Z"),
        (BILLENNIUM_NS + 1000, "2001-09-09T01:46:40.000001Z"),
        (-(10**9), "1969-12-31T23:59:59Z"),
    ],
)
def test_a_time_is_written_and_read_back_exactly(ts_ns, text):
    assert to_iso(ts_ns) == text
    assert to_ns(datetime.fromisoformat(text)) == to_ns(to_datetime(ts_ns)) == ts_ns


@pytest.mark.parametrize("text", ["2001-09-09T01:46:40", "2001-09-09T03:46:40+02:00"])
def test_a_time_is_utc_unless_it_has_an_offset(text):
    assert to_ns(datetime.fromisoformat(text)) == BILLENNIUM_NS
