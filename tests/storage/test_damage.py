"""Missing and damaged files are named, and the rest answers."""

import json
import shutil

import duckdb
import pandas as pd
import pytest

from storage.history import HistoryWriter, change, open_bets, store_imported
from tests.storage.make_sample import SAMPLES
from tests.storage.rows import ask, bet, game, quote, store, together

HARMS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "garbled": lambda path: path.write_bytes(b"PAR1" + b"\xff" * (path.stat().st_size - 8) + b"PAR1"),
}
STAKES = ("query", "SELECT sum(stake) AS total FROM bets", "--format", "json")


def paper_bet(name, stake):
    return bet(0, game=name, stake=stake, bankroll=100.0, net_odds=2.0, side="back", tested=False, three_way=False)


@pytest.fixture
def old(data_dir):
    """The folder of the first of two live runs."""
    runs = [
        store(data_dir, game(0, game=name), quote(0, game=name), paper_bet(name, stake), live=True)
        for name, stake in (("a", 1.0), ("b", 2.0))
    ]
    return data_dir / "history/runs" / runs[0].run


def doctor(inplay, *options):
    status, out, _ = inplay("doctor", "--offline", "--format", "json", *options)
    return status, " ".join(row["detail"] for row in json.loads(out) if row["result"] != "ok")


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("command", ["query", "report", "doctor", "recorder"])
def test_a_lost_segment_is_named_by_whatever_would_have_read_it(old, data_dir, inplay, tmp_path, capsys, harm, command):
    (segment,) = old.glob("bets.*")
    HARMS[harm](segment)
    if command == "doctor":
        status, said = doctor(inplay)
        assert status == 1
    elif command == "recorder":
        assert [row.game for row in open_bets(data_dir)] == ["b"]
        said = capsys.readouterr().err
    else:
        status, _, said = inplay(*(STAKES if command == "query" else ("report", "-o", tmp_path / "r.html")))
        assert status == 0
    assert said.count(str(segment)) == 1
    assert json.loads(inplay(*STAKES)[1]) == [{"total": 2}]


def test_a_plain_client_is_stopped_only_in_the_table_that_lacks_a_file(old, data_dir):
    next(old.glob("bets.*")).unlink()
    client = duckdb.connect()
    client.execute((data_dir / "views.sql").read_text(encoding="utf-8"))
    assert client.execute("SELECT count(*) FROM quotes").fetchall() == [(2,)]
    with pytest.raises(duckdb.Error, match=f"{old.name}.bets.*missing"):
        client.execute("SELECT count(*) FROM bets")


@pytest.mark.parametrize("harm", ["deleted", "emptied"])
@pytest.mark.parametrize("name", ["run.json", "../../catalogue.json", "../../format", "../../blank.parquet"])
def test_a_file_that_holds_no_rows_is_rebuilt(old, data_dir, inplay, name, harm):
    HARMS[harm](old / name)
    store(data_dir, paper_bet("c", 4.0), live=True)
    store(data_dir, quote(0, game="a", odds=9.0))  # a replay still gives way to the live run
    assert ask(data_dir, "SELECT sum(stake), (SELECT sum(odds) FROM quotes) FROM bets") == [(7, 4)]
    assert doctor(inplay) == (0, "")


def test_doctor_finds_a_changed_byte_and_a_repair_lets_the_file_go(old, data_dir, inplay):
    (segment,) = old.glob("quotes.*")
    content = bytearray(segment.read_bytes())
    content[40] ^= 1
    segment.write_bytes(content)
    status, said = doctor(inplay)
    assert (status, str(segment) in said, "no journal" in said) == (1, True, True)
    assert doctor(inplay, "--repair")[0] == 0
    assert doctor(inplay) == (0, "")
    assert ask(data_dir, "SELECT count(*), (SELECT count(*) FROM bets) FROM quotes") == [(1, 2)]
    assert [path.read_bytes() for path in data_dir.glob("history/discarded/*/*")] == [content]


def test_a_loss_is_still_named_after_other_runs_are_merged_and_pruned(data_dir, inplay, monkeypatch):
    monkeypatch.setattr(change, "MOST_SMALL_FOLDERS", 1)
    store(data_dir, *(row for name in "ab" for row in (quote(0, game=name), bet(0, game=name))))
    next(data_dir.rglob("bets.*")).unlink()
    for name in "cd":
        store(data_dir, quote(0, game=name))
    inplay("prune", "--game", "a", "--yes")
    assert "bets.000000001-000000001.parquet: missing" in doctor(inplay)[1]
    store(data_dir, quote(0, game="b"), bet(0, game="b"))
    assert doctor(inplay) == (0, "")  # replaying its file again has made it whole


def test_a_damaged_import_is_named(data_dir, inplay):
    for home in "AB":
        store_imported(data_dir, "results", pd.DataFrame({"home": [home]}), ["home"])
    first = min(data_dir.glob("history/results/*"))
    first.write_bytes(b"")
    _, out, err = inplay("query", "SELECT home FROM results", "--format", "csv")
    assert (out, str(first) in err) == ("home\nB\n", True)
    assert doctor(inplay, "--repair")[0] == 0


def test_damage_to_a_recording_in_progress_does_not_stop_it(data_dir, inplay):
    with HistoryWriter(data_dir, live=True) as history:
        for at in range(10):
            history.write(together(quote(at)))
            history.flush()
            if at == 0:
                next(data_dir.rglob("quotes.*")).write_bytes(b"")
    assert ask(data_dir, "SELECT count(*) FROM quotes") == [(9,)]
    assert "quotes.000000001-000000001" in doctor(inplay)[1]


@pytest.mark.parametrize(("name", "quotes"), [("run.json", [2.5]), ("quotes.*", [2.5]), ("covers.*", [2.5, 2.6])])
def test_a_damaged_history_of_format_one_opens(data_dir, inplay, name, quotes):
    shutil.copytree(SAMPLES / "history1-journal1-model1", data_dir)
    replay = max(data_dir.glob("history/runs/*"))
    next(replay.glob(name)).write_bytes(b"")
    _, out, err = inplay("query", "SELECT odds FROM quotes ORDER BY ts", "--format", "json")
    assert [row["odds"] for row in json.loads(out)] == quotes
    assert (replay.name in err) == (len(quotes) == 1)
