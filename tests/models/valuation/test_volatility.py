from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import norm

from models.markets import TWO_WAY, spread
from tests.models.valuation.games import Played, fair


def shown(sigma_at, *, lead=7, handicap=True, stale=()):
    """An NBA game between equals, priced every 20 s of play by Stern's formula at the σ given for each share played."""
    game, found = Played("nba"), {}
    game.tick(-60, fair(TWO_WAY, 0.5) + fair(spread("home", 0), 0.5)).estimates()
    for elapsed in range(20, 2400, 20):
        sd = sigma_at(elapsed / 2880) * (1 - elapsed / 2880) ** 0.5
        kept = lead if handicap else lead * (1 - 0.4 * (1 - elapsed / 2880))  # as basketball's leads revert
        quotes = fair(TWO_WAY, 0.3 if elapsed in stale else norm.cdf(kept / sd))
        if handicap:
            quotes += fair(spread("home", 0.5 - lead), norm.cdf(0.5 / sd))
        score = elapsed // 25
        found[elapsed] = game.tick(elapsed, quotes, "live", score + lead, score, None, elapsed).estimates()
    return found


@pytest.mark.parametrize("sigma", [9.5, 17.0])
def test_evidence_builds_up_until_the_prior_no_longer_matters(sigma):
    found = shown(lambda played: sigma)
    assert found[1440].implied_vol == pytest.approx(sigma, rel=0.05)
    assert found[1440].implied_vol_se / found[1440].implied_vol < found[20].implied_vol_se / found[20].implied_vol
    assert found[1440].implied_vol_raw == pytest.approx(sigma, rel=0.01)


def test_it_follows_a_change():
    found = shown(lambda played: 11 if played < 0.5 else 17)
    assert found[1420].implied_vol == pytest.approx(11, abs=0.6)
    assert found[2160].implied_vol == pytest.approx(17, abs=1.5)


def test_a_lone_moneyline_is_followed_too():
    calm, wild = (shown(lambda played, sigma=sigma: sigma, handicap=False)[2160] for sigma in (9, 18))
    assert calm.implied_vol < 11 and wild.implied_vol > 15
    assert wild.implied_vol_raw == pytest.approx(18 / (1 - 0.4 / 4))  # the textbook's formula knows no reversion


@pytest.mark.parametrize("handicap", [True, False])
def test_a_wrong_price_makes_no_spike(handicap):
    path = [found.implied_vol for found in shown(lambda played: 12, handicap=handicap, stale=(600, 2000)).values()]
    assert max(abs(after - before) for before, after in pairwise(path)) < 0.5


def test_an_even_game_with_no_ladder_says_nothing_and_the_error_says_so():
    found = shown(lambda played: 20, lead=0, handicap=False)[1440]
    assert found.implied_vol == pytest.approx(12.4, abs=0.3) and found.implied_vol_raw is None
    assert found.implied_vol_se > 2


def test_a_repeated_price_is_no_new_evidence():
    game, quotes = Played("nba"), fair(TWO_WAY, 0.7) + fair(spread("home", -9.5), 0.5)
    game.tick(-60, fair(TWO_WAY, 0.5)).estimates()
    found = [game.tick(s, quotes, "live", 19, 10, 1, s).estimates() for s in range(300, 500, 10)]
    assert np.ptp([(e.implied_vol, e.implied_vol_se) for e in found], axis=0).tolist() == [0, 0]
