"""What the tests of the live feeds share."""

import asyncio
import gzip
import json
import math
import time

from feeds.live.reading import time_ns
from feeds.live.registry import FEEDS
from models.events import SECOND_NS, ClosingPrices, Damage, FeedStatus, Frame, MarketListed, Prices
from models.rows import EstimateRow, GameRow, QuoteRow, SignalRow, StateRow
from models.times import HOUR_NS
from storage.history import connect, read_rows
from storage.journal import read_journal
from tests.servers.base import Heard, mutations, until_stored
from tests.servers.clock import FastClock
from tests.servers.killing import start_inplay
from tracker.engine import Engine
from tracker.live.joiner import Joiner
from tracker.live.pipeline import OWN, TIMER, Pipeline

NOW = time_ns("2027-01-02T20:00Z")


def afternoon(speed):
    """A fast clock that starts at the next 14:00 UTC, since a budget's pace depends on how much of the day is left."""
    now_ns = time.time_ns()
    return FastClock(speed, now_ns + (14 * HOUR_NS - now_ns) % (24 * HOUR_NS))


def encode(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


def captured(shared, name):
    """The bytes of a real message from a service."""
    data = (shared / "inplay" / name).read_bytes()
    return gzip.decompress(data) if name.endswith("gz") else data


def backs(events):
    """The prices to back that stand, by market and selection."""
    return {key: round(quote.back, 3) for key, quote in events.quotes().items() if quote.back}


def terms(events, market):
    return [listed.terms for listed in events.of(MarketListed) if listed.market == market][-1]


def errors(run):
    return " | ".join(status.error for status in run.events.of(FeedStatus))


def leaks(run, *secrets):
    text = repr(run.frames) + repr(run.events) + run.link.error
    return [secret for secret in secrets if secret in text]


class Tape:
    """Plays messages into a feed's decoder. `heard` has every event so far."""

    def __init__(self, feed, now_ns=NOW):
        self.feed, self.now_ns, self.heard = feed, now_ns, Heard()
        self.decoder = FEEDS[feed].new_decoder()

    def play(self, channel, message):
        return self._keep(self.decoder.decode(Frame(self.now_ns, self.feed, channel, encode(message))))

    def wait(self, seconds):
        self.now_ns += seconds * SECOND_NS
        return self._keep(self.decoder.advance(self.now_ns))

    def lose(self, part):
        return self._keep(self.decoder.lost(self.now_ns, part))

    def _keep(self, events):
        self.heard += events
        return Heard(events)


def check_mutations(feed, script, count):
    """Play a script of channels and messages through the engine, many times, with one message damaged in each."""
    heard = Heard()
    for place, (_, message) in enumerate(script):
        for damaged in mutations(message, count, seed=place):
            pipeline, engine = Pipeline(Joiner({})), Engine()
            frames = [
                Frame(NOW, feed, name, damaged if n == place else encode(one)) for n, (name, one) in enumerate(script)
            ]
            for frame in (*frames, Frame(NOW + SECOND_NS, OWN, TIMER, b"")):
                if tick := pipeline.tick(frame):
                    engine.process(tick)
                    heard += tick
            assert "=nan" not in repr(engine.drain().estimates)
    quotes = [quote for event in heard.of(Prices | ClosingPrices) for quote in event.quotes]
    assert quotes
    assert all(1 < odds < 1e7 for quote in quotes for odds in (quote.back, quote.lay) if odds is not None)
    assert all(math.isfinite(quote.market.line or 0) and math.isfinite(quote.back_size or 0) for quote in quotes)
    raised = {damage.detail.partition(":")[0] for damage in heard.of(Damage) if damage.cause == "unreadable message"}
    assert heard.of(Damage)
    assert raised <= {"DecodeError", "ValidationError", "UnicodeDecodeError"}  # anything else is a bug of ours


async def record_and_replay(feed, league, play, data_dir, inplay, secrets, **awaited):
    """Run `inplay record` while `play` runs, check that a replay gives the same rows, and return the games' rows.

    The recorder goes on until it has stored an estimate, and a game whose row has the `awaited` values.
    """
    recorder = await start_inplay("record", "--feed", feed, "--league", league, environment={})
    try:
        await play()
        await until_stored(data_dir, EstimateRow)
        await until_stored(data_dir, GameRow, **awaited)
    finally:
        recorder.terminate()
        printed = b"".join(await recorder.communicate())
    assert recorder.returncode == 0, printed
    copy = data_dir.with_name("replayed")
    assert (await asyncio.to_thread(inplay, "replay", data_dir / "journals", "--headless", "--data-dir", copy))[0] == 0
    with connect(data_dir) as live, connect(copy) as replayed:
        for kind in (QuoteRow, StateRow, EstimateRow, SignalRow, GameRow):
            assert read_rows(live, kind) == read_rows(replayed, kind)
        assert read_rows(live, QuoteRow) and read_rows(live, EstimateRow)
        header, frames = read_journal(next((data_dir / "journals").iterdir()))
        stored = repr((printed, header, list(frames), live.execute("select error from feeds").fetchall()))
        assert [secret for secret in secrets if secret in stored] == []
        return read_rows(live, GameRow)
