from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.record import bankroll_curve, by_ground, calibration, interval_by_game, paper_and_real, summarise
from models.rows import BetRow


def bet(game, result, profit, *, at=0, stake=0.1, ground="model", tested=True, **fields):
    return BetRow(
        0, at, f"{game}{result}", game, "v", "moneyline", "home", None, False, "", "back", 2.0, 2.0, stake, 1000.0,
        ground, tested, 0.5, 0.55, result=result, profit=profit, **fields,
    )  # fmt: skip


BETS = [
    bet("a", "won", 0.1, at=1, move_1m=0.02),
    bet("b", "lost", -0.1, at=2, move_1m=-0.01),
    bet("b", "half lost", -0.05, at=2),
    bet("c", "push", 0.0, at=3),
    bet("d", "void", 0.0, at=4),
    bet("e", "open", None, stake=0.02),
]


def test_a_record_by_hand():
    record = summarise(BETS)
    assert (record.bets, record.open, record.won, record.lost, record.games) == (6, 1, 1, 2, 3)
    assert (record.staked, record.profit, record.at_risk) == pytest.approx((400, -50, 20))
    assert record.roi == (pytest.approx(-0.125), -inf, inf)
    assert record.worst_drawdown == pytest.approx(150 / 1100)
    assert (record.move_1m.value, record.move_5m) == (pytest.approx(0.005), None)
    assert "Too few games" in record.verdict
    assert bankroll_curve(BETS).bankroll == pytest.approx([1000, 1100, 950, 950])


def test_no_bets():
    assert (summarise([]).roi, summarise([]).worst_drawdown) == (None, 0)


def test_a_hedge_is_no_drawdown():
    assert summarise([bet("a", "lost", -0.1, at=1), bet("a", "won", 0.11, at=2)]).worst_drawdown == 0


def test_repeating_a_bet_within_its_game_adds_no_evidence():
    once = [bet(str(game), *(("won", 0.1) if game % 3 else ("lost", -0.1))) for game in range(15)]
    assert summarise(once * 20).roi == pytest.approx(summarise(once).roi)
    assert "could be luck" in summarise(once * 20).verdict


def test_intervals_on_a_dozen_games_cover_about_95_percent():
    profits = np.random.default_rng(0).standard_normal((300, 12))
    misses = [interval_by_game(row, range(12), np.ones(12)).excludes_zero for row in profits]
    assert 0.02 < np.mean(misses) < 0.08


def test_real_and_untested_bets_are_kept_apart():
    bets = [bet("a", "won", 0.1, ground="user", tested=False), bet("b", "won", 0.1, tested=False), *BETS]
    paper, real = paper_and_real(bets)
    assert real == bets[:1]
    assert {name: record.bets for name, record in by_ground(paper).items()} == {"model": 6, "model (untested)": 1}


def test_calibration_leaves_out_pushes():
    assert np.ravel(calibration(BETS, lambda row: row.fair_prob)) == pytest.approx([0.55, 1 / 3, 3])


@given(st.permutations(BETS))
def test_the_order_of_the_rows_does_not_matter(bets):
    assert bankroll_curve(bets).bankroll == pytest.approx(bankroll_curve(BETS).bankroll)
