"""The engine on real recordings."""

import math
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from msgspec.structs import replace

from models.events import GameState
from tracker.engine import Engine
from tracker.replay import open_recordings

BORO = "inplay/betfair/basic/middlesbrough_v_man_city_2017-04-30.bz2"


def rows_of(ticks):
    engine = Engine()
    for tick in ticks:
        engine.process(tick)
    return engine.drain()


def at(hour, minute):
    return datetime(2017, 4, 30, hour, minute, tzinfo=UTC).timestamp() * 1e9


def test_middlesbrough_rates_match_an_independent_fit_and_never_spike(shared):
    rows = rows_of(open_recordings([shared / BORO], shared / "inplay/ticks/middlesbrough_state.csv"))
    fitted = [row for row in rows.estimates if row.rate_home]
    before, half_time = ([row for row in fitted if row.ts_ns < ts_ns][-1] for ts_ns in (at(13, 5), at(14, 2)))
    assert (before.rate_home, before.rate_away) == pytest.approx((0.67, 2.52), abs=0.06)
    assert (half_time.rate_home, half_time.rate_away) == pytest.approx((0.35, 1.52), abs=0.06)
    path = [row.implied_vol for row in fitted if row.elapsed]
    assert len(path) > 80
    assert all(later - earlier < 0.08 for earlier, later in pairwise(path))
    assert {row.reason for row in rows.signals} >= {"thin market"}
    assert not any(row.stake for row in rows.signals)


def test_middlesbroughs_goals_are_inferred_from_its_prices(shared):
    goals = {}
    for row in rows_of(open_recordings([shared / BORO])).states:
        goals.setdefault((row.home_score, row.away_score), row.elapsed / 60 if row.elapsed else 0)
        assert row.inferred
    assert list(goals) == [(0, 0), (1, 0), (1, 1), (2, 1), (2, 2)]
    assert list(goals.values()) == pytest.approx([0, 38, 69, 77, 85], abs=2)


def test_an_nba_games_volatility_is_always_defined_and_plausible(shared):
    rows = rows_of(open_recordings([shared / "inplay/ticks/nba_one_game.csv"]))
    assert len(rows.estimates) > 250
    assert all(9 < row.implied_vol < 20 for row in rows.estimates)
    assert all(row.implied_vol_raw is None or 0 < row.implied_vol_raw < math.inf for row in rows.estimates)


def assert_no_model_stake_once_contradicted(rows):
    shown = set()
    for row in rows.signals:
        if row.reason == "data fault":
            shown.add(row.game)
        assert not (row.stake and row.ground == "model" and row.game in shown)


def test_every_contradictory_match_is_a_data_fault(shared):
    rows = rows_of(open_recordings([shared / "inplay/ticks/soccer_contradictory.csv.gz"]))
    faults = {row.game: row.fault for row in rows.games}
    assert len(faults) == 11
    assert all(faults.values())
    assert_no_model_stake_once_contradicted(rows)
    assert not any(row.stake and row.ground == "model" and row.edge > 0.15 for row in rows.signals)


@pytest.mark.parametrize("name", ["nba_one_game.csv", "soccer_scored.csv.gz"])
def test_a_real_game_with_its_score_mirrored_gets_no_model_stake_while_a_side_leads(shared, name):
    def mirrored(event):
        if not isinstance(event, GameState):
            return event
        return replace(event, home_score=event.away_score, away_score=event.home_score)

    ticks = ([mirrored(event) for event in tick] for tick in open_recordings([shared / "inplay/ticks" / name]))
    rows = rows_of(tick for tick in ticks if "magdeburg" not in getattr(tick[0], "game", ""))  # mirrored already
    assert sum(bool(fault) for fault in {row.game: row.fault for row in rows.games}.values()) >= 0.8 * len(
        {row.game for row in rows.games}
    )
    assert_no_model_stake_once_contradicted(rows)
    for signal in (row for row in rows.signals if row.stake and row.ground == "model"):
        state = [row for row in rows.states if row.game == signal.game and row.ts_ns <= signal.ts_ns][-1]
        assert state.home_score == state.away_score


def test_among_the_consistent_matches_only_the_one_that_is_really_mirrored_is_a_fault(shared):
    rows = rows_of(open_recordings([shared / "inplay/ticks/soccer_scored.csv.gz"]))
    assert {row.game for row in rows.games if row.fault} == {"fc-magdeburg-arminia-bielefeld"}  # 0-1 down, and odds-on
