"""`--opinions`: a growing file, through the follower and the pipeline."""

import json
import time

import pytest

from feeds.opinions.follower import Follower
from models.errors import InputError
from models.events import SECOND_NS, Damage, Frame, GameListed, OpinionGiven
from models.markets import TWO_WAY, spread
from models.rows import GameRow, SignalRow
from models.times import HOUR_NS, to_iso
from storage.history import connect, read_rows
from tests.servers.base import until, until_stored
from tests.servers.killing import ANTS, start_inplay
from tests.servers.polymarket import us_game
from tracker.live.joiner import Joiner
from tracker.live.pipeline import OWN, TIMER, Pipeline

NOW_NS = 1_800_000_000 * SECOND_NS
HEADER = "ts,game,home,away,venue,market,selection,line,probability\n"
GAME = "nba-2027-01-15-celtics-v-nuggets"


class Run:
    def __init__(self, path):
        self.path, self.follower, self.pipeline = path, Follower(path), Pipeline(Joiner({}))

    def list_game(self, start_ns=NOW_NS - HOUR_NS):
        listing = GameListed(NOW_NS, "x", "nba", "Boston Celtics", "Denver Nuggets", "nba", start_ns)
        assert self.pipeline.joiner.join("feed", [listing])[0].game == GAME

    def add(self, text, mode="a", age_s=1):
        with self.path.open(mode) as file:
            file.write(text.replace("NOW", to_iso(NOW_NS - age_s * SECOND_NS)))
        frame = self.follower.read(NOW_NS)
        return self.pipeline.tick(frame) if frame else []

    def wait(self, seconds):
        return self.pipeline.tick(Frame(NOW_NS + seconds * SECOND_NS, OWN, TIMER, b""))[1:]


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path / "mine.csv")


def opinion(market, selection, probability, after_s=0):
    return OpinionGiven(NOW_NS + after_s * SECOND_NS, GAME, "elo", market, selection, probability)


def test_a_line_counts_once_it_is_whole_and_only_once(run):
    run.list_game()
    assert run.follower.read(NOW_NS) is None
    assert run.add(HEADER + f"NOW,{GAME},,,elo,moneyline,home,,0.6") == []
    assert run.add("5\n") == [opinion(TWO_WAY, "home", 0.65)]
    assert run.follower.read(NOW_NS) is None
    assert run.add(f"NOW,{GAME},,,elo,moneyline,home,,\n") == [opinion(TWO_WAY, "home", None)]


def test_a_game_may_be_named_by_its_teams_in_either_order(run):
    run.list_game()
    assert run.add(HEADER + "NOW,7,Denver,Boston,elo,spread,home,3.5,55%\nNOW,7,,,elo,moneyline,Boston,,0.6\n") == [
        opinion(spread("away", 3.5), "away", 0.55),
        opinion(TWO_WAY, "home", 0.6),
    ]


def test_a_file_that_is_written_afresh_is_read_again(run):
    run.list_game()
    run.add(HEADER + f"NOW,{GAME},,,elo,moneyline,home,,0.6\n")
    again = f"probability;ts;game;venue;market;selection\n0,7;NOW;{GAME};elo;moneyline;home\n"
    assert run.add(again, "w") == [opinion(TWO_WAY, "home", 0.7)]


@pytest.mark.parametrize(("starts_in_h", "age_s", "used"), [(1, 7200, True), (-1, 31, False), (1, -3600, False)])
def test_only_before_the_start_may_an_opinion_be_old_and_none_may_be_early(run, starts_in_h, age_s, used):
    run.list_game(NOW_NS + starts_in_h * HOUR_NS)
    (event,) = run.add(HEADER + f"NOW,{GAME},,,elo,moneyline,home,,0.6\n", age_s=age_s)
    assert event == opinion(TWO_WAY, "home", 0.6) if used else event.cause == "the time is not now"


def test_an_opinion_waits_for_its_game_and_one_with_none_is_named_once(run):
    assert run.add(HEADER + f"NOW,{GAME},,,elo,moneyline,home,,0.6\nNOW,nobody,,,elo,moneyline,home,,0.6\n") == []
    run.list_game()
    assert run.wait(2) == [opinion(TWO_WAY, "home", 0.6, after_s=2)]
    assert [(damage.line, damage.cause) for damage in run.wait(40)] == [(3, "no live game fits")]
    assert run.wait(41) == []


@pytest.mark.parametrize(("cells", "cause"), [
    ("moneyline,home,,1.3", "bad probability"), ("corners,home,,0.5", "bad market"), ("total,over,,0.5", "bad line"),
    ('moneyline,"home,,0.5', "a quotation mark is never closed"), ("moneyline,home,,0,5", "more cells than columns"),
])  # fmt: skip
def test_a_bad_line_is_named_and_the_next_is_read(run, cells, cause):
    run.list_game()
    damage, good = run.add(HEADER + f"NOW,{GAME},,,elo,{cells}\nNOW,{GAME},,,elo,moneyline,away,,0.4\n")
    assert (type(damage), damage.line, damage.cause, good) == (Damage, 2, cause, opinion(TWO_WAY, "away", 0.4))


def test_a_path_that_can_never_be_a_file_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "none" / "mine.csv"):
        with pytest.raises(InputError, match="--opinions"):
            Follower(path)


def stored(data_dir, kind):
    with connect(data_dir) as connection:
        return read_rows(connection, kind)


async def test_followed_opinions_give_signals_and_replay_from_the_journal_alone(polymarket, data_dir, tmp_path):
    polymarket.events.append(us_game(time.time_ns() + HOUR_NS))
    polymarket.prices[ANTS] = (0.4, 0.41)
    mine = tmp_path / "mine.csv"
    recorder = await start_inplay("record", "--league", "nba", "--opinions", mine, environment={})
    try:
        await until(lambda: any(polymarket.markets.values()))
        await polymarket.quote(ANTS, 0.4, 0.41)
        await until_stored(data_dir, GameRow)
        (game,) = stored(data_dir, GameRow)
        mine.write_text(HEADER + f"{to_iso(time.time_ns())},1,{game.home},{game.away},elo,moneyline,Ants,,0.5\n")
        await until_stored(data_dir, SignalRow, ground="elo")
    finally:
        recorder.terminate()
        await recorder.communicate()
    mine.unlink()
    (journal,) = (data_dir / "journals").iterdir()
    replay = await start_inplay("replay", journal, "--data-dir", tmp_path / "again", "--format", "json", environment={})
    assert json.loads((await replay.communicate())[0])[0]["game"] == game.game
    assert stored(tmp_path / "again", SignalRow) == stored(data_dir, SignalRow)
