import json
import shlex

import pytest
from scipy.stats import poisson, skellam

from tests.models.skellam.test_matrix import ODDS


@pytest.fixture
def price(inplay):
    def run(command):
        status, out, err = inplay("price", *shlex.split(command), "--format", "json")
        assert status == 0, err
        return json.loads(out)

    return run


@pytest.mark.parametrize(
    ("command", "column", "expected"),
    [
        ("odds -175 +155 13/2", "probability", [0.63636, 0.39216, 0.13333]),
        ("odds 1.5 0.25", "american", [-200, 300]),
        ("overround 1.5 4.2 7", "shin", [0.64710, 0.22344, 0.12946]),
        ("overround -175 +155 --method additive", "probability", [0.62210, 0.37790]),
        ("win --lead 15 --left 0.5 --drift -4 --volatility 10.6", "home", [0.95858]),
        ("volatility --moneyline +155 -175 --drift -4 --method proportional", "implied_vol", [13.2400]),
        ("volatility --moneyline 0.9 --lead 15 --left 50% --drift -4 --sport nfl", "implied_vol_raw", [14.3457]),
        ("volatility --spread 6.5 0.705976 --spread -6.5 0.294024", "implied_vol", [12]),
        ("volatility --moneyline 0.5 --drift 0 --sport nba", "implied_vol", [12.4]),
        ("rates --1x2 2 4 4", "draw", [0.25]),
        ("kelly 2.0 -p 0.55 --commission 5%", "full_kelly", [0.07632]),
        ("kelly +200 -p 0.3 --lay --commission 0.05", "full_kelly", [0.06842]),
        ("kelly 2.2 3.5 3.5 -p 0.5 0.28 0.22 --bankroll 200", "amount", [5.75, 1.9, 0]),
        ("kelly --bet 'home -0.25' 2 -p 0.45 0.28 0.27", "full_kelly", [0.05099]),
        ("kelly --bet 'lay home' 3 -p 0.3 0.3 0.4 --commission 5% --kelly-fraction 1", "stake", [0.06842]),
        (
            "kelly --rates 1.6 1.1 --bet home 2.2 --bet 'over 2.5' 2.1 --bet 'home -1.5' 4.4",
            "full_kelly",
            [0.03788, 0.04419, 0.01821],
        ),
    ],
)
def test_known_values(price, command, column, expected):
    assert [row[column] for row in price(command)] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("fit", ["joint", "moments", "likelihood"])
def test_a_matrix_inline_or_in_a_file(price, tmp_path, fit):
    odds = {f"{i + 1}-{j}": 0.9 / (poisson.pmf(i, 0.9) * poisson.pmf(j, 0.6)) for i in range(7) for j in range(7)}
    (tmp_path / "m.csv").write_text("score,odds\n" + "".join(f"{name},{o}\n" for name, o in odds.items()))
    options = f"--score 1-0 --left 0.5 --fit {fit} --method proportional"
    [row] = price(f"rates {tmp_path / 'm.csv'} {options}")
    assert [row] == price(f"rates {' '.join(f'{name}={o}' for name, o in odds.items())} {options}")
    assert (row["rate_home"], row["game_rate_away"]) == pytest.approx((0.9, 1.2), abs=0.02)


def test_the_fan_runs_from_the_lead_to_the_end(price):
    first, *_, last = price("win --lead 6 --left 0.25 --sport nba --fan")
    assert (first["t"], first["p5"], last["t"]) == (0.75, 6, 1)
    assert last["p95"] == pytest.approx(6 + 1.645 * 6.2, abs=0.4)


def test_a_method_that_refuses_leaves_its_column_empty_and_says_why(inplay):
    status, out, err = inplay("price", "overround", 1.04, 12, 101)
    assert (status, "0.952144" in out, "additive" in err) == (0, True, True)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("odds 1.0", "'1.0' is not a price"),
        ("overround 2.1 3.8 4.2 --method shin", "does not apply"),
        ("overround 2", "at least two"),
        ("win --lead 3", "--volatility"),
        ("win --sport nba --left 2", "not from 0 to 1"),
        ("win --sport nba --lead nan", "nan"),
        ("volatility --moneyline 0.55 --drift -3", "do not favour one side"),
        ("volatility --moneyline 0.55", "--drift"),
        ("volatility --spread -3.5 -110 -110", "two lines"),
        ("volatility --spread -3.3 -110 -110", "multiple of 0.25"),
        ("volatility --spread -3.5", "needs the odds"),
        ("rates", "give a score matrix"),
        ("rates --1x2 1.01 1000 1000", "no goal rates fit"),
        ("rates missing.csv", "missing.csv"),
        ("rates --total 2.5 1.9 1.9", "leave a goal rate open"),
        ("rates --1x2 2 4 4 --total 1.5 1.9 1.9 --score 1-1", "already decided"),
        ("rates --1x2 2 4 4 --fit moments", "correct scores alone"),
        ("rates 0-0=8 1-0=7 1-1=6", "leave out too many"),
        ("kelly 2 3 -p 0.5", "as many probabilities"),
        ("kelly 2 -p 55", "not from 0 to 1"),
        ("kelly --bet 'over 2.5' 2 -p 0.4 0.3 0.3", "give --rates"),
        ("kelly --bet corners 2 --rates 1 1", "'corners' is not a bet"),
        ("kelly --bet home 2 --rates 100 1", "goal rates"),
    ],
)
def test_bad_input_gets_one_line(inplay, command, cause):
    status, out, err = inplay("price", *shlex.split(command))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_lopsided_1x2_still_gives_rates(inplay):
    status, out, _ = inplay("price", "rates", "--1x2", 1.05, 15, 41, "--format", "json")
    assert (status, json.loads(out)[0]["home"]) == (0, pytest.approx(0.93, abs=0.015))


def test_the_market_against_skellam_by_goal_difference(price):
    cells = " ".join(f"{home}-{away}={odds}" for (home, away), odds in ODDS.items())
    rows = price(f"rates {cells} --fit moments --method proportional --differences")
    by_difference = {row["difference"]: row for row in rows}
    for difference in range(-4, 6):
        market = sum(1 / odds for (home, away), odds in ODDS.items() if home - away == difference) / 1.42647
        fitted = skellam.pmf(difference, 2.24256, 1.29277)
        row = by_difference[difference]
        assert (row["market"], row["skellam"], row["gap"]) == pytest.approx((market, fitted, market - fitted), abs=3e-5)


def test_scores_with_no_price_of_their_own_show_no_false_gap(price):
    """A right market at 1-0, which lumps together every score past three."""
    chances = {f"{i + 1}-{j}": poisson.pmf(i, 1.6) * poisson.pmf(j, 1.0) for i in range(3) for j in range(4)}
    chances["other"] = 1 - sum(chances.values())
    cells = " ".join(f"{name}={0.98 / chance}" for name, chance in chances.items())
    rows = {row["difference"]: row for row in price(f"rates {cells} --score 1-0 --method proportional --differences")}
    assert rows[3]["skellam"] == pytest.approx(skellam.pmf(2, 1.6, 1.0), abs=0.005)
    assert rows[3]["unpriced"] > 0.05
    assert max(abs(row["gap"] or 0) for row in rows.values()) < 0.005
    assert rows[4]["market"] is None


def test_a_mismatch_does_not_imply_too_many_goals(price):
    """Favourites this short have averaged about three and a half goals. The draw price alone implies 3.9."""
    [row] = price("rates --1x2 1.15 9 21")
    assert row["rate_home"] + row["rate_away"] == pytest.approx(3.5, abs=0.2)
    assert row["home"] == pytest.approx(0.862, abs=0.01)
