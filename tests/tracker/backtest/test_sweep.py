"""A sweep gives each variant exactly what a backtest of it alone does."""

import pytest

from tests.tracker.backtest.seasons import save, season
from tracker.backtest import backtest

BUSY = """
    seen = []

    def strategy(game, level=0.6, stake=30):
        seen.append(game.id)
        game.memory["ticks"] = game.memory.get("ticks", 0) + 1
        for side in ("home", "away"):
            chance = game.market("moneyline", side) or 0
            if chance >= level and game.position("moneyline", side) < 70:
                yield Order("moneyline", side, stake=stake, limit=0.95 / chance + 0.05)
            elif game.memory["ticks"] % 7 == 0 and (game.model("moneyline", side) or 0) > level:
                yield Order("moneyline", side, stake=1, side="lay")
"""


@pytest.fixture
def games(tmp_path):
    return save(tmp_path / "season.csv", season(12, size=40))


def assert_as_alone(strategy, recording, params, **options):
    sweep = backtest(strategy, recording, params=params, **options)
    assert sum(len(result.bets) for result in sweep.by_variant) > 0
    for result in sweep.by_variant:
        one = {name: [value] for name, value in result.variant.chosen.items()}
        alone = backtest(strategy, recording, params=one, **options).chosen
        assert (result.bets, result.orders) == (alone.bets, alone.orders)
        assert (result.row(), result.checks(), result.spells()) == (alone.row(), alone.checks(), alone.spells())
    return sweep


def test_variants_that_order_share_no_size_memory_or_position(games, write):
    sweep = assert_as_alone(write(BUSY), games, {"level": [0.6, 0.8], "stake": [30, 60]}, score_lag_s=45)
    assert set(sweep.orders.status) == {"filled", "part filled", "missed", "refused"}


def test_variants_with_opinions_share_no_cap(games, monkeypatch):
    monkeypatch.setenv("INPLAY_MODEL_WEIGHT", "1")
    assert_as_alone("overreaction", games, {"reverts": [0.5, 1.0]})


def test_on_a_stream_with_venue_results(shared, write):
    every = write("""
        def strategy(game, every=50):
            game.memory["ticks"] = ticks = game.memory.get("ticks", 0) + 1
            if ticks % every == 0:
                yield Order("moneyline", "home", stake=5)
    """)
    (ladder,) = (shared / "inplay" / "betfair" / "ladder").glob("nba*")
    assert set(assert_as_alone(every, ladder, {"every": [500, 1100]}).bets.settled_by) == {"venue"}


def test_it_chooses_on_earlier_games_and_reports_on_later_ones(games, write, inplay):
    """Each variant knows the winners of one half of the season, and backs the losers of the other."""
    won = {row["game"]: row["home_score"] > row["away_score"] for row in season(12) if row["status"] == "final"}
    cheat = write(f"""
        def strategy(game, knows="early"):
            right = (game.id < "g06") == (knows == "early")
            if not game.memory:
                game.memory["sent"] = True
                yield Order("moneyline", "home" if {won}[game.id] == right else "away", stake=10 if right else 1)
    """)
    late, early = backtest(cheat, games, params={"knows": ["late", "early"]}).results.to_dict("records")
    assert (early["chosen"], early["later_profit"], early["settings_tried"]) == (True, -6, 2)
    assert (late["chosen"], late["earlier_profit"]) == (False, -6)
    _, out, _ = inplay("backtest", games, "--strategy", cheat, "--param", "knows=late,early")
    assert "2 settings were tried" in out and "mine knows=early: 6 games" in out and "-100.0%" in out


def test_any_number_of_processes_gives_the_same_rows(games, write):
    params = {"level": [0.6, 0.8]}
    one, two = (backtest(write(BUSY), games, params=params, jobs=jobs) for jobs in (1, 2))
    assert one.rows() == two.rows() and one.stored_rows("bets") == two.stored_rows("bets")


def test_a_cluster_gives_the_same_rows(games):
    distributed = pytest.importorskip("distributed")
    params = {"level": [0.6, 0.8]}
    options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        shared_out = backtest("favourite", games, params=params, cluster=cluster.scheduler_address)
    assert shared_out.rows() == backtest("favourite", games, params=params).rows()
