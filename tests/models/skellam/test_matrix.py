import pytest
from scipy.stats import poisson

from models.errors import NoEstimate
from models.events import Quote
from models.markets import SCORE
from models.prices.book import read_book
from models.skellam import fit_goals, rates_from_matrix

# The worked example of the Skellam calibration: Ladbrokes' odds against, Everton's goals down and West Ham's across.
EVERTON_WEST_HAM = [
    [11, 12, 28, 66, 200, 450],
    [6.5, 6, 14, 40, 100, 350],
    [7, 7, 14, 40, 125, 225],
    [11, 11, 20, 50, 125, 275],
    [22, 22, 40, 100, 250, 500],
    [50, 50, 90, 150, 400],
    [100, 100, 200, 250],
    [250, 275, 375],
    [325, 475],
]
ODDS = {(i, j): against + 1 for i, row in enumerate(EVERTON_WEST_HAM) for j, against in enumerate(row)}


@pytest.mark.parametrize(
    ("overround", "fit", "rates"),
    [
        ("proportional", "moments", (2.24256, 1.29277)),
        ("proportional", "likelihood", (2.18557, 1.23579)),
        ("power", "moments", (2.01998, 1.08081)),
        ("power", "likelihood", (1.97187, 1.03270)),
    ],
)
def test_the_worked_example(overround, fit, rates):
    found = rates_from_matrix(ODDS, fit=fit, overround=overround)
    assert (found.rate_home, found.rate_away) == pytest.approx(rates, abs=1e-5)
    assert found.implied_vol == pytest.approx(sum(rates) ** 0.5, abs=1e-5)
    assert (len(ODDS), found.margin) == (44, pytest.approx(0.42647, abs=1e-5))


def test_the_market_chance_of_a_four_goal_defeat():
    assert rates_from_matrix(ODDS, overround="proportional").differences[-4] == pytest.approx(0.0055, abs=5e-5)


@pytest.mark.parametrize("fit", ["moments", "likelihood"])
def test_impossible_scores_are_dropped_and_the_rest_shifted(fit):
    odds = {(i + 2, j + 1): 0.9 / (poisson.pmf(i, 0.5) * poisson.pmf(j, 0.8)) for i in range(9) for j in range(9)}
    found = rates_from_matrix(odds | {(0, 0): 3.0, (1, 3): 5.0}, 2, 1, fit=fit, overround="proportional")
    assert (found.rate_home, found.rate_away) == pytest.approx((0.5, 0.8), abs=1e-4)


@pytest.mark.parametrize("odds", [{(0, 0): 2.0}, {(0, 0): 8, (1, 0): 7, (1, 1): 6, (0, 1): 9}])
def test_a_scrap_of_a_matrix_is_refused(odds):
    with pytest.raises(NoEstimate):
        rates_from_matrix(odds)


def test_the_joint_fit_of_the_same_prices_is_close():
    book = read_book([Quote(SCORE, f"{i}-{j}", odds) for (i, j), odds in ODDS.items()], exchange=False)
    fit = fit_goals(book.priced)
    assert (fit.rate_home, fit.rate_away) == pytest.approx((1.97187, 1.03270), abs=0.06)
    assert fit.misfit < 1
