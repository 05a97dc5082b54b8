"""`record`, `watch` and `doctor` as real processes."""

import asyncio
import json
import random
import signal
import time
from functools import partial

import pytest
from aiohttp import web

from models.rows import EstimateRow, GameRow, SignalRow
from models.times import HOUR_NS
from storage.history import connect, read_rows
from tests.servers import espn as espn_server
from tests.servers.base import until, until_stored
from tests.servers.killing import ANTS, keep_quoting, record_until, start_inplay
from tests.servers.polymarket import score, us_game


async def run(*words, stop_when=None, **options):
    """Run a command to its end, or stop one that would go on for ever once something is true."""
    process = await start_inplay(*words, environment={}, **options)
    if stop_when:
        try:
            await until(stop_when)
        finally:
            process.terminate()
    out, err = await process.communicate()
    return process.returncode, out.decode(), err.decode()


@pytest.fixture
def game(polymarket):
    polymarket.events.append(us_game(time.time_ns() - HOUR_NS))
    polymarket.closing[ANTS], polymarket.prices[ANTS] = 0.505, (0.4, 0.41)


async def test_a_game_is_recorded_queried_meanwhile_and_replayed_to_the_same_rows(
    game, polymarket, espn, data_dir, tmp_path
):
    espn.games["nba"].append(espn_server.game(time.time_ns() - HOUR_NS, score=(55, 55), period=3, clock=660))
    recorder = await start_inplay("record", "--feed", "polymarket,espn", "--league", "nba", environment={})
    try:
        await until(lambda: polymarket.score_sockets and any(polymarket.markets.values()) and espn.asked("/summary"))
        await polymarket.send_score(score("55-55", "Q3", "11:00"))
        for bid, ask in [(0.39, 0.4), (0.4, 0.41), (0.41, 0.42)]:
            await asyncio.sleep(0.1)
            await polymarket.quote(ANTS, bid, ask)
        await until_stored(data_dir, SignalRow)
        await until_stored(data_dir, GameRow, home_score=55, prior_source="closing prices")
        _, out, _ = await run("query", "select game, home_score, status from games", "--format", "json")
        assert recorder.returncode is None
        await polymarket.send_score(score("101-99", "FT", "", ended=True))
        await until_stored(data_dir, GameRow, status="final")
    finally:
        recorder.terminate()
        summary, log = await recorder.communicate()
    (row,) = json.loads(out)
    assert (row["game"][14:], row["home_score"], row["status"]) == ("-brill-bees-v-alton-ants", 55, "live")
    assert (recorder.returncode, b"99-101" in summary, b"espn is live" in log) == (0, True, True)

    assert (await run("replay", data_dir / "journals", "--headless", "--data-dir", tmp_path))[0] == 0
    with connect(data_dir) as live, connect(tmp_path) as replayed:
        for kind in (EstimateRow, SignalRow):
            assert read_rows(live, kind) == read_rows(replayed, kind) != []
        assert live.execute("select distinct prior_source from games").fetchall() == [("closing prices",)]


async def test_kills_leave_a_whole_journal_and_a_history_that_opens(data_dir):
    """How much time a kill loses is measured by `studies.kills`."""
    rng = random.Random(3)
    for _ in range(2):
        loss = await record_until(signal.SIGKILL, rng.uniform(0.6, 1.2), data_dir)
        assert (loss.status, loss.gaps) == (-signal.SIGKILL, 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_flushes_everything(data_dir, number):
    loss = await record_until(number, 0.8, data_dir)
    assert (loss.status, loss.gaps, loss.history_s) == (0, 0, loss.journal_s)  # each has all that was received
    with connect(data_dir) as history:
        assert history.execute("select count(*) from games").fetchone() == (1,)


async def test_a_file_that_cannot_grow_gives_one_line(game, polymarket, data_dir):
    resource = pytest.importorskip("resource")
    connect(data_dir).close()
    quoting = asyncio.create_task(keep_quoting(polymarket, []))
    status, _, err = await run(
        "record", "--league", "nba", preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (3000, 3000))
    )
    quoting.cancel()
    assert (status, "Traceback" in err) == (2, False)
    assert err.splitlines()[-1].endswith("File too large; what was stored is intact")


async def test_watch_with_no_terminal_records_and_prints_a_summary(game, data_dir):
    status, out, _ = await run("watch", "--league", "nba", stop_when=lambda: list(data_dir.glob("**/quotes*.parquet")))
    assert (status, "Brill Bees v Alton Ants" in out, ".journal" in out) == (0, True, True)


async def test_a_run_ends_by_itself_after_its_duration(polymarket, inplay):
    status, out, _ = await asyncio.to_thread(inplay, "record", "--league", "nba", "--duration", 0.2)
    assert (status, ".journal" in out) == (0, True)


async def test_a_service_that_is_down_gets_one_line_however_often_it_is_tried(espn):
    paths = ("/basketball/nba/scoreboard", "/football/nfl/scoreboard")
    for path in paths:
        espn.script[path] += [web.Response(status=503) for _ in range(20)]
    words = ("record", "--feed", "espn", "--league", "nba,nfl")
    status, _, err = await run(*words, stop_when=lambda: all(len(espn.asked(path)) > 1 for path in paths))
    assert (status, err.count("HTTP 503"), "run inplay doctor" in err) == (0, 1, True)


def test_record_fails_in_one_line_when_every_feed_has_stopped(inplay, monkeypatch):
    monkeypatch.setenv("INPLAY_POLYMARKET_GAMMA_URL", "gamma")
    status, out, err = inplay("record")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "every feed has stopped. polymarket: INPLAY_POLYMARKET_GAMMA_URL is not an address" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--feed", "bovada"], "unknown feed 'bovada'"),
        (["--league", "x"], "unknown league"),
        (["--duration", "nan"], "above 0"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(inplay, data_dir, polymarket, words, message):
    status, _, err = inplay("record", *words)
    assert (status, message in err, data_dir.exists()) == (2, True, False)


async def test_doctor_checks_each_chosen_feed_and_says_what_to_fix(game, espn, inplay, data_dir):
    espn.script["/basketball/nba/scoreboard"].append(web.Response(status=403))
    words = ("doctor", "--feed", "polymarket", "--feed", "espn", "--league", "nba", "--format", "json")
    status, out, _ = await asyncio.to_thread(inplay, *words)
    found = {row["check"]: (row["result"], row["detail"]) for row in json.loads(out)}
    assert found["polymarket"] == ("ok", "1 games, 1 price updates, 0 scores")
    assert (status, found["espn"][0], "HTTP 403" in found["espn"][1]) == (1, "failed", True)
    assert found["oddsapi"] == ("off", "set INPLAY_ODDSAPI_KEY, then add --feed oddsapi")
    assert not (data_dir / "journals").exists()


def test_doctor_reports_a_data_folder_that_cannot_be_written(inplay, tmp_path):
    (tmp_path / "file").touch()
    status, out, _ = inplay("doctor", "--offline", "--data-dir", tmp_path / "file" / "data")
    assert (status, "cannot write" in out) == (1, True)
