"""`inplay leagues` and `inplay doctor --capture`."""

import asyncio
import json
import time

from models.events import Frame
from models.times import HOUR_NS
from storage.journal import read_journal
from tests.servers import kalshi, oddsapi
from tests.servers.base import point_at
from tests.servers.killing import ANTS
from tests.servers.polymarket import us_game


def test_leagues_says_what_each_feed_and_model_gives(inplay):
    rows = {row["league"]: row for row in json.loads(inplay("leagues", "--format", "json")[1])}
    assert rows["epl"]["model"] == "skellam" and rows["epl"]["default"] and rows["epl"]["espn"] == "score, clock"
    assert rows["afl"]["espn"] == "score"
    assert (rows["cs2"]["model"], rows["cs2"]["polymarket"], rows["cs2"]["espn"]) == (None, "prices", None)
    assert rows["wnba"]["model"] and rows["ncaaw"]["model"] and rows["atp"]["kalshi"] == "prices, points"
    assert len(inplay("leagues", "tennis", "--format", "csv")[1].splitlines()) == 3
    assert inplay("leagues", "quidditch")[0] == 2


async def test_leagues_can_ask_the_venues_for_the_rest(inplay, polymarket, monkeypatch):
    async with kalshi.Kalshi() as server:
        point_at(monkeypatch, server)
        words = "leagues", "--ask", "polymarket", "--ask", "kalshi", "--format", "json"
        rows = json.loads((await asyncio.to_thread(inplay, *words))[1])
    assert [(row["league"], row["sport"], bool(row["kalshi"])) for row in rows[-3:]] == [
        ("pol", "soccer", False),
        ("rug", "other", False),
        ("kxliigagame", "other", True),
    ]


async def test_a_capture_replays_and_has_no_key(inplay, polymarket, monkeypatch, tmp_path, data_dir):
    polymarket.events, polymarket.prices[ANTS] = [us_game(time.time_ns() - HOUR_NS)], (0.4, 0.41)
    file = tmp_path / "bug.journal"
    async with oddsapi.OddsApi() as server:
        point_at(monkeypatch, server)
        server.script["/v4/sports/basketball_nba/events"].append(oddsapi.failure(200, "ODD", f"key {oddsapi.KEY}"))
        words = "doctor", "--feed", "polymarket,oddsapi", "--league", "nba,nfl", "--timeout", 2, "--capture", file
        _, out, _ = await asyncio.to_thread(inplay, *words, "--format", "json")
    findings = {row["check"]: row for row in json.loads(out)}
    assert findings["capture"]["result"] == "ok" and not (data_dir / "journals").exists()
    assert findings["polymarket"]["result"] == "warning"
    assert "no market found for nfl" in findings["polymarket"]["detail"]
    stored = b"".join(frame.payload for frame in read_journal(file)[1] if isinstance(frame, Frame))
    assert b"key [hidden]" in stored and oddsapi.KEY.encode() not in stored
    assert "Brill Bees v Alton Ants" in (await asyncio.to_thread(inplay, "replay", file, "--headless"))[1]


def test_a_capture_that_cannot_be_made_is_refused_before_connecting(inplay, tmp_path):
    for words in ((tmp_path / "a", "--offline"), (tmp_path / "none" / "a",), (tmp_path,)):
        status, _, err = inplay("doctor", "--capture", *words)
        assert status == 2 and "--capture" in err
