"""`inplay bet`, `inplay positions` and `inplay price hedge`, as a bettor uses them."""

import json
import os
import pty
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from models.times import to_ns
from storage import bets as bet_log
from storage.disk import StorageError
from tests.storage.rows import bet, game, quote, state, store

HEADER = "ts,game,sport,home,away,venue,market,selection,odds,lay,size,home_score,away_score,period,elapsed,status\n"
PATH = [  # time, the middle of the Chiefs' price, and the state
    ("19:00", 0.565, ",,,,pre"),
    ("19:58", 0.625, ",,,,pre"),
    ("20:10", 0.635, "0,0,1,300,live"),
    ("20:14", 0.705, "7,0,1,500,live"),
    ("21:00", 0.815, "14,0,2,1500,live"),
]
FINAL = "2026-09-06T23:00Z,kc,nfl,Chiefs,Bills,,,,,,,24,20,4,3600,final\n"
BUY = ("bet", "add", "kc", "moneyline", "home", "--odds", "0.57", "--stake", 285, "--venue", "kalshi")
EARLY = ("--at", "2026-09-06T19:01Z")
OLD_BET = {
    "stake": 0.01,
    "bankroll": 1000.0,
    "odds": 2.0,
    "net_odds": 2.0,
    "listed": "",
    "tested": False,
    "three_way": False,
}


@pytest.fixture
def play(inplay, tmp_path):
    def replay(ending=""):
        quotes = (
            f"2026-09-06T{at}Z,kc,nfl,Chiefs,Bills,kalshi,moneyline,{side},"
            f"{1 / (p + 0.005)},{1 / (p - 0.005)},900,{state}\n"
            for at, home, state in PATH
            for side, p in (("home", home), ("away", 1 - home))
        )
        (tmp_path / "game.csv").write_text(HEADER + "".join(quotes) + ending)
        assert inplay("replay", tmp_path / "game.csv", "--headless")[0] == 0

    return replay


@pytest.fixture
def rows(inplay):
    return lambda *words: json.loads(inplay(*words, "--format", "json")[1])


def test_a_bet_is_valued_hedged_and_settled(inplay, play, rows):
    play()
    assert inplay(*BUY, *EARLY)[:2] == (0, "1\n")
    (held,) = rows("positions")
    assert (held["contracts"], held["cost"], held["fee"], held["value"]) == (500, 285, 8.58, 399.61)  # 405 less 5.39
    assert held["outcomes"] == {"Chiefs": 206.42, "Tie": -43.58, "Bills": -293.58}
    assert "Close   Sell 500 Chiefs at 81¢ on kalshi" in inplay("positions")[1]
    inplay(
        "bet",
        "add",
        "chiefs",
        "moneyline",
        "Chiefs",
        "--sell",
        "--contracts",
        500,
        "--price",
        "81c",
        "--venue",
        "Kalshi",
    )
    assert set(rows("positions")[0]["outcomes"].values()) in ({106.03}, {106.04})  # 106.035
    play(FINAL)
    assert rows("query", "SELECT DISTINCT settled_by FROM bets WHERE ground = 'user'") == [{"settled_by": "score"}]
    assert rows("positions") == []
    assert [(row["result"], round(row["profit"], 2)) for row in rows("bet", "list")] == [
        ("won", 206.42),
        ("lost", -100.39),
    ]


def test_the_record_measures_from_the_price_taken(inplay, play, rows):
    play(FINAL)
    inplay(*BUY, *EARLY)
    inplay("bet", "add", "kc", "moneyline", "away", "--odds", 3, "--stake", 10, "--at", "2026-09-06T20:11Z")
    record = {row["name"]: row for row in rows("bet", "record", "--by", "venue")}
    assert record["kalshi"]["closing_value"] == pytest.approx(0.625 / 0.57 - 1, abs=1e-3)
    own = record["my bookmaker"]
    assert (own["value_1m"], own["value_5m"]) == pytest.approx((0.365 * 3 - 1, 0.295 * 3 - 1), abs=1e-3)
    assert (own["closing_value"], own["profit"], record[""]["profit"]) == (None, -10, 196.42)


def test_edits_keep_a_trail_and_show_in_the_bets_table(inplay, play, rows):
    play(FINAL)
    table = (
        "query",
        "SELECT bet, selection, result, round(profit * bankroll, 2) AS profit FROM bets WHERE ground = 'user'",
    )
    inplay("bet", "add", "last", "spread", "away", "--line", "3.5", "--odds", "-110", "--stake", 110)
    assert rows(*table) == [{"bet": "1", "selection": "away", "result": "lost", "profit": -110}]
    inplay("bet", "edit", 1, "--line", "4.5")
    assert rows(*table)[0]["profit"] == 100
    inplay("bet", "settle", 1, "--result", "void")
    inplay("bet", "edit", 1, "--stake", 55)
    assert rows(*table)[0]["result"] == "void"
    inplay("bet", "settle", 1, "--result", "open")
    assert rows(*table)[0]["profit"] == 50
    inplay("bet", "delete", 1)
    assert rows(*table) == rows("bet", "list") == []
    assert [(row["action"], row["cost"]) for row in rows("bet", "list", 1)] == [
        ("added", 110), ("edited", 110), ("settled", 110), ("edited", 55), ("settled", 55), ("deleted", 55),
    ]  # fmt: skip
    assert inplay(*BUY)[1] == "2\n"  # an id is never given twice


def test_correcting_the_price_of_contracts_keeps_their_number(inplay, play, rows):
    play()
    inplay(
        "bet", "add", "kc", "moneyline", "home", "--contracts", 100, "--odds", "75c", "--venue", "kalshi", "--fee", 2
    )
    inplay("bet", "edit", 1, "--odds", "80c")
    inplay("bet", "settle", 1, "--paid", 0.9)
    (row,) = rows("bet", "list")
    assert (row["contracts"], row["cost"], row["fee"], row["profit"]) == (100, 80, 1.12, 8.88)


@pytest.mark.parametrize(("words", "message"), [
    ("add nobody moneyline home --odds 2 --stake 5", "no game 'nobody'"),
    ("add kc spread home --odds 2 --stake 5", "needs a line"),
    ("add kc total home --line 44.5 --odds 2 --stake 5", "takes over, under"),
    ("add kc corners over --odds 2 --stake 5", "not a market"),
    ("add kc moneyline home --odds 1 --stake 5", "not a price"),
    ("add kc moneyline home --odds 2 --stake -5", "not an amount above 0"),
    ("add kc moneyline home --odds 2 --stake nan", "stake"),
    ("add kc moneyline home --odds 2 --stake 5 --at soon", "not a date"),
    ("add kc moneyline home --odds 2 --stake 5 --period ninth", "not a period"),
    ("edit 7 --odds 2", "no real bet has the id '7'"),
    ("edit 1", "say what to change"),
    ("settle 1", "no result for bet 1"),
])  # fmt: skip
def test_bad_input_gets_one_line_and_changes_nothing(inplay, words, message, data_dir):
    store(
        data_dir, game(0, game="kc", sport="nfl", status="live"), bet(0, game="kc", bet="1", ground="user", **OLD_BET)
    )
    status, out, err = inplay("bet", *words.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
    assert bet_log.changes_after(data_dir, 0) == []


def test_a_correction_is_judged_by_the_market_when_the_bet_was_placed(inplay, play, monkeypatch):
    play()
    with monkeypatch.context() as earlier:
        earlier.setattr("tracker.bets.previews.now_ns", lambda: to_ns(datetime(2026, 9, 6, 19, 1, tzinfo=UTC)))
        inplay(*BUY)
    assert "far from" not in inplay("bet", "edit", 1, "--stake", 28.5)[2]
    assert "far from the market's 57¢" in inplay("bet", "edit", 1, "--odds", "81c")[2]


def test_a_far_price_warns_and_at_a_terminal_asks(inplay, play, rows):
    play()
    words = ["bet", "add", "kc", "moneyline", "home", "--odds", "81", "--stake", "5", "--venue", "kalshi"]
    status, out, err = inplay(*words)
    assert (status, out) == (0, "1\n") and "far from the market's 81¢; for 81 cents, write 81c" in err
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    asked = subprocess.run([sys.executable, "-m", "tracker", *words], stdin=terminal, stderr=terminal, check=False)
    assert asked.returncode == 2 and b"Record it anyway?" in os.read(keyboard, 4096)
    os.close(keyboard), os.close(terminal)
    assert len(rows("bet", "list")) == 1


def test_a_file_is_imported_whole_or_not_at_all_and_only_once(inplay, play, rows, tmp_path):
    play(FINAL)
    path = tmp_path / "mine.csv"
    text = """Date;Game;Market;Selection;Line;Side;Price;Stake;Venue;Result
2026-09-06 19:01;kc;total;over;43,5;;1,9;10;;
2026-09-06 19:01;kc;total;over;43,5;;1,9;10;;
2026-09-06 19:02;Bills;moneyline;Bills;;lay;2,5;30;betfair;
2025-05-01 12:00;Ants v Bees;1x2;draw;;back;7/2;£4;Corner shop;Won
"""
    path.write_text(text + "2026-09-06 19:03;kc;total;over;;;2;1;;\n")
    assert "line 6: a total bet needs a line" in inplay("bet", "import", path)[2] and rows("bet", "list") == []
    path.write_text(text)
    assert inplay("bet", "import", path)[1] == "Added 4 bets.\n"
    assert [row["profit"] for row in rows("bet", "list")] == [14, 9, 9, 19]
    assert inplay("bet", "import", path)[1] == "Added 0 bets; 4 already recorded.\n"
    path.write_text(inplay("bet", "list", "--format", "csv")[1])
    assert inplay("bet", "import", path)[1] == "Added 0 bets; 4 already recorded.\n"


def test_a_change_that_never_reached_the_history_is_copied_by_the_next_command(inplay, play, rows, monkeypatch):
    def disk_full(*_):
        raise StorageError("no space left")

    play()
    with monkeypatch.context() as patch:
        patch.setattr(bet_log, "write_bets", disk_full)
        assert "the change is saved" in inplay(*BUY)[2]
    assert [row["cost"] for row in rows("bet", "list")] == [285]


def test_bets_added_at_once_each_get_their_own_id(play, rows):
    play()
    command = [sys.executable, "-m", "tracker", *map(str, BUY)]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) for _ in range(3)]
    assert sorted(run.communicate()[0] for run in runs) == ["1\n", "2\n", "3\n"]
    assert len(rows("bet", "list")) == 3


@pytest.mark.parametrize(("quote_status", "result"), [(None, "won"), ("sound", "open")])
def test_a_final_with_no_stored_result_settles_only_in_an_older_history(inplay, rows, data_dir, quote_status, result):
    """Now the games row has the result, unless the feeds disputed it."""
    ended = {"status": "final", "home_score": 99, "away_score": 90, "inferred": False}
    store(data_dir, game(9, sport="nba", **ended), state(9, source="a", **ended), quote(0, status=quote_status))
    inplay("bet", "add", "g", "moneyline", "home", "--odds", 2, "--stake", 5)
    assert rows("bet", "list")[0]["result"] == result


def test_a_bet_from_before_there_were_trails_can_be_corrected(inplay, rows, data_dir):
    store(data_dir, game(0, sport="nfl", status="live"), bet(0, bet="g/1/0", ground="user", side="back", **OLD_BET))
    inplay("bet", "edit", "g/1/0", "--odds", 2.2)
    trail = rows("bet", "list", "g/1/0")
    assert [(row["action"], row["odds"], row["cost"]) for row in trail] == [("added", 2, 10), ("edited", 2.2, 10)]
    assert [row["odds"] for row in rows("bet", "list")] == [2.2]


def test_a_damaged_trail_is_named(inplay, data_dir):
    data_dir.mkdir()
    (data_dir / bet_log.FILE).write_bytes(b"not a database" * 20)
    status, _, err = inplay("bet", "list")
    assert status == 2 and "bets.sqlite" in err


@pytest.mark.parametrize(("options", "stake", "profit"), [
    ("--odds 3 --stake 100 --now 2", 150, 50),
    ("--odds 3 --stake 100 --now 2 --commission 0.05", 150, 47.5),
    ("--odds 2 --stake 100 --now 4 --commission 0.05", 50, -50),
    ("--odds 3 --stake 100 --now 2 --commission 5% --elsewhere", 153.85, 46.15),
    ("--odds 3 --stake 200 --now 4 --lay", 75, 25),
    ("--odds 3 --stake 100 --now 2 --share 50%", 75, -25),
    ("--odds 57c --stake 285 --now 80c --venue kalshi", 400, 100.82),
    ("--odds 3 --stake 1 --now 2 -p 0.6", 0, -1),
])  # fmt: skip
def test_the_hedge_calculator(rows, options, stake, profit):
    (row,) = rows("price", "hedge", *options.split())
    assert (row["stake"], row["profit"]) == (stake, profit)
