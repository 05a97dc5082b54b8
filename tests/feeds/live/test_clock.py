import time

import pytest

from feeds.live import clock as clock_module
from feeds.live.clock import Clock
from models.events import SECOND_NS


def stamps(monkeypatch, readings):
    """What a clock gives, in seconds, at each pair of seconds run and the system clock's error."""
    now = [0, 0]
    monkeypatch.setattr(clock_module, "running_ns", lambda: now[0] * SECOND_NS)
    monkeypatch.setattr(time, "time_ns", lambda: (10_000 + now[0] + now[1]) * SECOND_NS)
    clock, given = Clock(), []
    for now[:] in readings:
        given.append(clock.now_ns() // SECOND_NS - 10_000)
    return given, clock.warning


@pytest.mark.parametrize("error_s", [7200, -7200])
def test_a_system_clock_that_is_wrong_for_a_moment_changes_no_time(monkeypatch, error_s):
    given, warning = stamps(monkeypatch, [(1, 0), (2, error_s), (5, error_s), (6, 0), (60, 0)])
    assert given == [1, 2, 5, 6, 60]
    assert f"{error_s:+,} s" in warning


def test_a_lasting_correction_is_followed_forwards_and_never_backwards(monkeypatch):
    assert stamps(monkeypatch, [(1, 500), (20, 500), (31, 500), (32, 500)])[0] == [1, 20, 531, 532]
    assert stamps(monkeypatch, [(1, -500), (100, -500)])[0] == [1, 100]


def test_sleep_and_small_corrections_need_no_warning(monkeypatch):
    assert stamps(monkeypatch, [(1, 0), (3600, 0), (3601, 1)]) == ([1, 3600, 3602], "")
