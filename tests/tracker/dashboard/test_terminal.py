import os
import subprocess
import sys
from contextlib import suppress

import pytest

from storage.history import connect
from tracker.dashboard.terminal import surviving_hangup

pty = pytest.importorskip("pty")


def test_a_closed_terminal_ends_the_dashboard_and_keeps_what_was_played(inplay, tmp_path, data_dir):
    inplay("simulate", "nba", "--games", 1, "-o", tmp_path / "game.csv")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "tracker", "replay", tmp_path / "game.csv", "--speed", "200"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120", "LINES": "36"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        try:
            drawn = b""
            while b"Q1" not in drawn:
                drawn += os.read(ours, 65536)
            os.close(ours)
            with suppress(subprocess.TimeoutExpired):  # long enough to fill the queue of things to draw
                process.wait(2)
            process.send_signal(1)  # SIGHUP
            process.wait(20)
        finally:
            process.kill()
    assert connect(data_dir).sql("SELECT count(*) > 0 FROM estimates").fetchall() == [(True,)]


def test_drawing_on_a_closed_terminal_raises_nothing(monkeypatch):
    ours, theirs = pty.openpty()
    os.close(ours)
    with open(theirs, "wb", buffering=0) as dead:
        monkeypatch.setattr(sys, "__stderr__", dead)
        with surviving_hangup():
            print("a frame", file=sys.__stderr__, flush=True)
        with pytest.raises(OSError):
            sys.__stderr__.write(b"a frame")
