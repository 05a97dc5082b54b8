"""What `inplay doctor` checks. Nothing that a feed sends during a check goes into the data folder."""

import asyncio
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, Literal, NamedTuple

from feeds.live.clock import Clock
from feeds.live.leagues import League
from feeds.live.link import Link
from feeds.live.registry import FEEDS, Feed
from models.errors import InplayError
from models.events import Damage, Event, Frame, GameListed, GameState, Prices
from storage.disk import publish, unique_name
from tracker.engine import Engine, load_setup
from tracker.live.capture import Capture
from tracker.live.joiner import Joiner
from tracker.live.pipeline import Pipeline
from tracker.settings import Settings

LOW_SPACE_BYTES: Final = 2 << 30
MAX_CLOCK_ERROR_S: Final = 5.0
_SETTLE_S: Final = 1.0  # a part that has just started may still start another


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "warning", "failed", "off"]
    detail: str


def check_store(settings: Settings) -> Iterator[Finding]:
    for name, check in (("data folder", _folder), ("models", _models)):
        try:
            yield check(name, settings)
        except (InplayError, OSError) as error:
            yield Finding(name, "failed", str(error))


def _folder(name: str, settings: Settings) -> Finding:
    probe = Path(settings.data_path, f".check-{unique_name()}")
    publish(probe, b"check")
    probe.unlink()
    free = shutil.disk_usage(settings.data_path).free
    detail = f"{settings.data_path}, {free / 2**30:.1f} GB free"
    if free < LOW_SPACE_BYTES:
        return Finding(name, "warning", f"{detail}; make room, or set INPLAY_DATA_DIR")
    return Finding(name, "ok", detail)


def _models(name: str, settings: Settings) -> Finding:
    setup = load_setup(settings)
    Engine(setup).load_models()  # raises if a saved model can't be read
    return Finding(name, "ok", ", ".join(setup.fitted) or "the shipped ones")


def unchosen_feeds(chosen: Sequence[Feed]) -> Iterator[Finding]:
    for feed in FEEDS.values():
        if feed not in chosen:
            missing = [name for name in feed.needs if not os.environ.get(name)]
            needs = f"set {', '.join(missing)}, then " if missing else ""
            yield Finding(feed.name, "off", f"{needs}add --feed {feed.name}")


async def check_feeds(
    feeds: Sequence[Feed], leagues: Sequence[League], limit_s: float, clock: Clock, capture: Capture | None = None
) -> list[Finding]:
    checks = asyncio.gather(*(_check_feed(feed, leagues, limit_s, clock, capture) for feed in feeds))
    if capture is None:
        return await checks
    timer = asyncio.create_task(capture.keep_time(clock))
    try:
        findings = await checks
    finally:
        timer.cancel()
    capture.save()
    detail = f"{capture.path}: {len(capture.frames):,} messages{', cut short' * capture.full}, with keys hidden"
    return [*findings, Finding("capture", "ok", detail)]


async def _check_feed(
    feed: Feed, leagues: Sequence[League], limit_s: float, clock: Clock, capture: Capture | None
) -> Finding:
    """Run the feed as a recording would, until each of its parts has worked or one has failed.

    For a capture, run it for the whole time.
    """
    pipeline, counts, damage = Pipeline(Joiner({})), Counter[type[Event]](), list[Damage]()

    def receive(frame: Frame) -> None:
        if capture:
            capture.add(frame)
        tick = pipeline.tick(frame)
        counts.update(map(type, tick))
        damage.extend(event for event in tick if isinstance(event, Damage))

    link = Link(feed.name, receive, leagues, clock)
    running = asyncio.create_task(link.run(feed.load_transport(), pipeline.decoder(feed.name)))
    with suppress(TimeoutError):
        async with asyncio.timeout(limit_s):
            steady_s = 0.0
            while not running.done() and (not capture.full if capture else steady_s < _SETTLE_S and not link.error):
                await clock.sleep(0.1)
                steady_s = 0.0 if "connecting" in link.parts.values() else steady_s + 0.1
    waiting = [part for part, state in link.parts.items() if state == "connecting"]
    running.cancel()
    await asyncio.wait([running])

    found = f"{counts[GameListed]} games, {counts[Prices]} price updates, {counts[GameState]} scores"
    if link.quota_left is not None:
        found += f", {link.quota_left:,} of the quota left"
    if link.unmatched:
        found += f"; no market found for {', '.join(link.unmatched)}"
    if link.error:
        return Finding(feed.name, "failed", link.error)
    if waiting:
        result: Literal["warning", "failed"] = "warning" if link.messages else "failed"
        return Finding(feed.name, result, f"{found}; nothing from {', '.join(waiting)} in {limit_s:g} s")
    if damage:
        return Finding(
            feed.name, "warning", f"{found}; {len(damage)} skipped, as {damage[0].cause}: {damage[0].detail}"
        )
    if abs(link.clock_error_s) > MAX_CLOCK_ERROR_S:
        return Finding(
            feed.name, "warning", f"{found}; this computer's clock is {link.clock_error_s:+.0f} s off; set it"
        )
    return Finding(
        feed.name, "warning" if link.warning or link.notice else "ok", f"{found}; {link.warning}".rstrip("; ")
    )
