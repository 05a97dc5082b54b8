from dataclasses import replace

import numpy as np
import pytest

from models.errors import NoEstimate
from models.prematch import margin
from models.prematch.margin import OBJECTIVES, Predictor, Sample, Search
from models.prematch.ratings import rate
from tests.models.prematch.leagues import league_games


def sample_of(games=240, noise=30.0):
    random = np.random.default_rng(5)
    log_odds, ratio = random.normal(0, 1, games).round(1), random.uniform(0.8, 1.25, games)
    expected = 21 * log_odds * ratio**2
    return Sample(
        day=np.arange(games), season=np.arange(games) * 3 // games, round=np.ones(games, int), log_odds=log_odds,
        rating_ratio=ratio, margin=random.normal(expected, noise).round(), line=random.normal(expected, 8).round(),
    )  # fmt: skip


def cost(sample, objective, predictor):
    """Each objective, straight from its definition."""
    predicted = predictor.scale * sample.log_odds * sample.rating_ratio**predictor.power
    if objective.startswith("error"):
        rows, each = sample.day >= 0, abs(predicted - sample.margin)
    else:
        rows, each = (
            sample.margin != sample.line,
            -1.0 * ((predicted - sample.line) * (sample.margin - sample.line) > 0),
        )
    by_season = [each[rows & (sample.season == season)].mean() for season in range(3)]
    scopes = {
        "": each[rows].mean(),
        "worst-season": max(by_season),
        "best-season": min(by_season),
        "worst-game": each.max(),
    }
    return scopes[objective.partition("-")[2]]


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_search_agrees_with_trying_every_point(objective, monkeypatch):
    monkeypatch.setattr(margin, "SCALES", np.geomspace(0.1, 500, 60))
    monkeypatch.setattr(margin, "POWERS", np.geomspace(0.1, 25, 8))
    sample = sample_of()
    least = min(cost(sample, objective, Predictor(s, p)) for s in margin.SCALES for p in margin.POWERS)
    assert cost(sample, objective, Search(sample, sample.day >= 0).best(objective)) == pytest.approx(least)


def test_known_parameters_are_recovered():
    sample = sample_of(noise=0.5)
    assert Search(sample, sample.day >= 0).best("error") == pytest.approx((21, 2), rel=0.06)


def test_walking_forward_uses_only_earlier_seasons():
    sample = sample_of()
    changed = replace(sample, margin=np.where(sample.season >= 1, 3 * sample.margin, sample.margin))
    before, after = (Search(one, one.day >= 0).walk_forward(one, "error") for one in (sample, changed))
    assert np.isnan(before[:80]).all()
    assert np.array_equal(before[80:160], after[80:160])
    assert not np.array_equal(before[160:], after[160:])


def test_a_line_objective_needs_lines():
    sample = replace(sample_of(), line=np.full(240, np.nan))
    with pytest.raises(NoEstimate, match="with a moneyline and a line"):
        Search(sample, sample.day >= 0).best("line")


def test_a_sample_counts_rounds_afresh_each_season_and_removes_the_overround_as_asked():
    games = league_games("nba", seasons=2)
    games.closing[0] = 1.25, 4.0  # 0.8 and 0.25, so 0.775 and 0.225 with the excess shared equally
    samples = {method: Sample.of(games, rate(games), method) for method in margin.METHODS}
    assert samples["proportional"].round.tolist() == np.tile(np.arange(1, 31).repeat(6), 2).tolist()
    assert np.exp([sample.log_odds[0] for sample in samples.values()]) == pytest.approx([3.2, 0.775 / 0.225])
