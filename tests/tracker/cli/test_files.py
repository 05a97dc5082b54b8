"""Ordinary mistakes with files, through the commands."""

import json
import lzma
import os
import subprocess
import sys

import pytest

from feeds.files.sources import Scratch
from storage.history import connect
from tests.feeds.betfair.messages import change, define, message
from tracker.output import open_output

TICKS = "ts,game,sport,home,away,market,selection,odds,note\n"
ROW = "2026-01-01T19:0{}:00Z,g,nba,{},Bees,moneyline,{},{},{}\n"


def count(data_dir, table):
    with connect(data_dir) as connection:
        return connection.execute(f"select count(*) from {table}").fetchone()[0]


def test_a_quotation_mark_left_open_is_named_by_every_reader(inplay, tmp_path, data_dir):
    path = tmp_path / "file.csv"
    path.write_text(TICKS + "".join(ROW.format(n, "Ants", "home", 2 + n, '"check' * (n == 1)) for n in range(4)))
    status, _, err = inplay("replay", path)
    assert (status, "line 3: a quotation mark" in err, count(data_dir, "quotes")) == (0, True, 3)
    rows = [
        f"2024-03-0{n + 1},A{n},B{n},1,0,G{n},Al,home,home,1.9,1.9,{n + 1}," + '"check' * (n == 1) for n in range(4)
    ]
    header = "date,home,away,home_score,away_score,game,tipster,pick,winner,odds_home,odds_away,price,note"
    path.write_text("\n".join([header, *rows, ""]))
    status, _, err = inplay("import", path, "--sport", "nba")
    assert (status, "line 3, a quotation mark" in err, count(data_dir, "results")) == (0, True, 3)
    for command in ("tipsters", "volatility"):
        status, _, err = inplay(command, path)
        assert (status, "line 3: a quotation mark" in err) == (2, True)


def test_prices_in_cents_store_nothing_until_the_format_is_given(inplay, tmp_path, data_dir):
    ticks, results = tmp_path / "ticks.csv", tmp_path / "results.csv"
    ticks.write_text(TICKS + ROW.format(0, "Ants", "home", 80, "") + ROW.format(0, "Ants", "away", 25, ""))
    status, out, err = inplay("replay", ticks)
    assert (status, out, "--price-format cents" in err) == (2, "", True)
    results.write_text("date,home,away,home_score,away_score,odds_home,odds_away\n2024-03-01,A,B,9,8,80,25\n")
    assert "--price-format cents" in inplay("import", results, "--sport", "nba")[2]
    assert inplay("replay", ticks, "--price-format", "cents")[0] == 0
    assert inplay("import", results, "--sport", "nba", "--price-format", "cents")[0] == 0
    with connect(data_dir) as connection:
        assert connection.execute("select odds from quotes order by 1").fetchall() == [(1.25,), (4,)]
        assert connection.execute("select odds_home, odds_away from results").fetchall() == [(1.25, 4)]


def test_a_setting_under_aliases_is_refused_by_name(inplay, tmp_path, monkeypatch):
    (tmp_path / "s.toml").write_text('[aliases]\nSpurs = ["Tottenham"]\nVenues = ["acme"]\n')
    monkeypatch.setenv("INPLAY_CONFIG", str(tmp_path / "s.toml"))
    status, _, err = inplay("games")
    assert status == 2 and "Venues is a setting, but stands under [aliases]" in err


@pytest.mark.parametrize("style", ["table", "csv", "json"])
def test_no_output_passes_a_terminal_s_control_codes(inplay, tmp_path, style):
    (tmp_path / "t.csv").write_text(TICKS + ROW.format(0, "An\x1b[2J\x9b2J\x07ts", "home", 2, ""), encoding="utf-8")
    out = inplay("replay", tmp_path / "t.csv", "--format", style)[1]
    assert "Bees" in out and not {*out} & {*"\x1b\x9b\x07"}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_named_with_its_file(inplay):
    status, _, err = inplay("simulate", "games", "--games", 1, "-o", "/dev/full")
    assert status == 2 and "cannot write /dev/full: No space left on device" in err


def test_an_output_that_fails_leaves_the_old_file(tmp_path):
    (old := tmp_path / "out" / "report.html").parent.mkdir()
    old.write_text("old")
    with pytest.raises(KeyboardInterrupt), open_output(old) as stream:
        stream.write("new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("named", [False, True])
def test_a_killed_run_s_scratch_file_does_not_stay(tmp_path, named):
    (folder := tmp_path / "tmp").mkdir()
    keep = f"Scratch({str(folder) if named else None!r}).keep('a', [b'x'])"
    code = f"import os; from feeds.files.sources import Scratch; kept = {keep}; os._exit(9)"
    assert subprocess.run([sys.executable, "-c", code], env={**os.environ, "TMPDIR": str(folder)}).returncode == 9
    if named or sys.platform != "linux":
        in_use = [Scratch(folder).keep(name, [b"y"]) for name in "bc"]
        assert sorted(map(str, folder.iterdir())) == sorted(source.path for source in in_use)
    else:
        assert not list(folder.iterdir())


@pytest.mark.parametrize(
    "start", [TICKS.encode() + ROW.format(0, "A", "home", 2, "").encode(), message(define(), change())]
)
@pytest.mark.parametrize("blank", [b"\n", b"\r\n"])
def test_a_small_file_of_endless_blank_lines_is_soon_given_up(inplay, tmp_path, start, blank):
    (tmp_path / "in.xz").write_bytes(lzma.compress(start + blank * (34 << 20), preset=0))
    status, out, err = inplay("replay", tmp_path / "in.xz", "--format", "json")
    assert (status, len(json.loads(out)), "expands to more than" in err) == (0, 1, True)
