"""Files that each number their games from 1 must give what files with ids of their own do."""

import re

import pytest

from models.sports import NBA
from storage.history import connect
from tracker.cli import main
from tracker.fitting.live import stored
from tracker.reports.forecasters import load_forecasters
from tracker.reports.stored import load_game


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    """Two histories of the same two seasons of three games. The second gives both seasons the ids 1, 2 and 3."""
    folder = tmp_path_factory.mktemp("seasons")
    (folder / "settings.toml").write_text("model_weight = 0.5")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INPLAY_CONFIG", str(folder / "settings.toml"))
        for seed in (0, 1):
            path = folder / f"{seed}.csv"
            options = ["--games", "3", "--bias", "0.3", "--step", "120", "--seed", str(seed)]
            assert not main(["simulate", "nba", *options, "-o", str(path)])
            season = re.sub(r"\b2000(?=-)", f"200{seed}", path.read_text()).replace(",generated,", ",nba,")
            for name, text in (("own", season), ("reused", re.sub(r",sim-nba-\d-(\d),", r",\1,", season))):
                path.write_text(text)
                assert not main(["replay", str(path), "--headless", "--data-dir", str(folder / name)])
    return folder / "own", folder / "reused"


def test_only_a_reused_id_is_numbered(histories):
    query = "SELECT game, count(*) FROM quotes JOIN games USING (game) GROUP BY ALL"
    own, reused = (dict(connect(folder).execute(query).fetchall()) for folder in histories)
    assert own == dict(connect(histories[0]).execute("SELECT game, count(*) FROM quotes GROUP BY ALL").fetchall())
    assert reused == {name[-1] + ("#2" if name[-3] == "1" else ""): count for name, count in own.items()}


def test_each_game_is_trained_on_with_its_own_states_and_prices(histories):
    found = []
    for folder in histories:
        with stored(folder) as data:
            found.append([(game.home, game.away, len(game.states), game.market) for game in data.games(NBA)])
    assert found[0] == found[1] and len(found[0]) == 6


def test_forecasters_are_scored_on_their_own_games(histories):
    own, reused = (load_forecasters(folder).forecasts["model"] for folder in histories)
    assert sorted(zip(*own[1:], strict=True)) == sorted(zip(*reused[1:], strict=True))
    assert len(set(reused[0])) == 6


@pytest.mark.parametrize(
    ("wanted", "name"), [("2", "sim-nba-0-2"), ("2#2", "sim-nba-1-2"), ("1-3 home", "sim-nba-1-3")]
)
def test_a_report_has_the_rows_of_one_game(histories, wanted, name):
    own, reused = load_game(histories[0], name), load_game(histories[1], wanted)
    for table in ("quotes", "states", "estimates", "signals", "bets"):
        assert [row.ts_ns for row in getattr(reused, table)] == [row.ts_ns for row in getattr(own, table)]
    assert reused.quotes and reused.row.home == own.row.home


def test_the_betting_record_counts_each_game(inplay, histories, tmp_path):
    own, reused = (inplay("report", "-o", tmp_path / "r.html", "--data-dir", folder)[1] for folder in histories)
    assert own == reused and re.search(r"in [456] games", own)
