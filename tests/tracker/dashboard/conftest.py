import asyncio
import os
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.tracker.dashboard.games import at
from tracker.alerts.desk import AlertDesk
from tracker.dashboard.app import Dashboard
from tracker.engine import EngineSetup
from tracker.settings import Settings
from tracker.viewing.playback import Playback


@pytest.fixture(autouse=True)
def utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


class User:
    """Someone at the real app's keyboard."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    def line(self, holding):
        assert holding in self.text
        return next(line for line in self.lines if holding in line)

    async def press(self, *keys):
        await self.pilot.press(*keys)
        return await self.look()

    async def look(self):
        self.app.redraw()
        await self.pilot.pause()
        return self.text

    async def type(self, **fields):
        """Fill in the open form's fields, by their labels. It is much quicker than a key at a time."""
        for name, text in fields.items():
            self.app.screen.query_one(f"#{name}").value = text
        await self.pilot.pause()
        return await self.look()

    async def enter(self):
        """Press Enter, and wait for whatever that asks of the store."""
        await self.pilot.press("enter")
        await self.app.workers.wait_for_complete()
        return await self.look()

    async def sees(self, *texts):
        """Wait until the screen has all of these."""
        deadline = time.monotonic() + 60
        while not all(text in self.text for text in texts):
            assert time.monotonic() < deadline, f"never saw {texts} in\n{self.text}"
            await asyncio.sleep(0.02)
            await self.look()
        return self.text

    async def click(self, words):
        line = self.line(words)
        await self.pilot.click(offset=(line.index(words) + len(words) - 1, self.lines.index(line)))
        return await self.look()

    def matches(self, name):
        """Compare the screen with its snapshot. `UPDATE_SNAPSHOTS=1` writes it instead."""
        path = Path(__file__).with_name("snapshots") / f"{name}.txt"
        text = "".join(f"{line.rstrip()}\n" for line in self.lines)
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.write_text(text, encoding="utf-8")
        assert text == path.read_text(encoding="utf-8")


@pytest.fixture
def using(data_dir):
    @asynccontextmanager
    async def use(source, size=(80, 24), generated=False, **settings):
        app = Dashboard(
            source, Settings(**{"data_dir": str(data_dir), **settings}), label="made-up.csv", generated=generated
        )
        async with app.run_test(size=size, notifications=True) as pilot:
            user = User(app, pilot)
            await user.look()
            try:
                yield user
            finally:
                print(user.text)  # shown on a failure
        assert app.failure is None or app.view.source.problem

    return use


@pytest.fixture
def paused():
    def pause(ticks, seconds=None, on_rows=None, **given):
        settings = Settings(**given)
        alerts = AlertDesk(settings, live=False)
        playback = Playback(ticks, EngineSetup(staking=settings.staking), on_rows=on_rows, alerts=alerts)
        playback.paused = True
        playback.advance(0, work_s=60)
        if seconds is not None:
            playback.seek(at(seconds))
        return playback

    return pause
