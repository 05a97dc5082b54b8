from dataclasses import replace

import numpy as np
import pytest

from models.errors import NoEstimate
from models.tipsters import combiners
from models.tipsters.screen import Rules
from models.tipsters.simulation import Population, simulate_tips
from models.tipsters.trial import FAVOURITE, run_trial

SMALL = Population(games=300, smart=3, sub_smart=2, random=3)


@pytest.fixture(scope="module")
def sample():
    tips = simulate_tips(SMALL)
    return tips.matrix()[:200], tips.winner[:200] * 1.0, tips.matrix()[200:]


def test_naive_bayes_and_the_svms_agree_with_scikit_learn(sample):
    pytest.importorskip("sklearn")
    from sklearn.kernel_approximation import Nystroem
    from sklearn.naive_bayes import BernoulliNB
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    past, winner, new = sample
    logs = BernoulliNB().fit(past, winner).predict_log_proba(new)
    assert combiners.naive_bayes(*sample) == pytest.approx(logs[:, 1] - logs[:, 0])
    svm = LinearSVC(C=combiners.SVM_COST, tol=1e-8)
    assert combiners.linear_svm(*sample) == pytest.approx(svm.fit(past, winner).decision_function(new), abs=1e-4)
    kernel = make_pipeline(Nystroem(gamma=1 / (past.shape[1] * past.var()), n_components=200), svm).fit(past, winner)
    assert combiners.gaussian_svm(*sample) == pytest.approx(kernel.decision_function(new), abs=1e-3)


def test_lda_agrees_with_scikit_learn(sample):
    analysis = pytest.importorskip("sklearn.discriminant_analysis")
    past, winner, new = sample
    theirs = analysis.LinearDiscriminantAnalysis(solver="lsqr", shrinkage=combiners.SHRINKAGE).fit(past, winner)
    assert combiners.lda(*sample) == pytest.approx(theirs.decision_function(new), abs=1e-6)


@pytest.mark.parametrize("name", sorted(combiners.COMBINERS.keys() - {"majority"}))
def test_a_learner_follows_the_one_tipster_who_is_always_wrong(name):
    picks = np.random.default_rng(0).choice([-1.0, 1.0], (160, 3))
    assert (np.sign(combiners.COMBINERS[name](picks[:120], -picks[:120, 0], picks[120:])) == -picks[120:, 0]).all()


def test_the_filter_lets_a_majority_beat_the_favourite():
    trial = run_trial(simulate_tips(Population(games=1500, random=60, sub_smart=0)), Rules())
    result = {(row.combiner, row.filtered): row for row in trial.results}
    assert result["majority", True].precision > result["majority", False].precision + 0.04
    assert result["majority", True].roi.low > 0 > result[FAVOURITE].roi.value


def test_no_pick_depends_on_a_result_of_its_own_day_or_later():
    tips = simulate_tips(replace(SMALL, games=800, smart_r=1, market_r=0.1))
    before = run_trial(tips, Rules())
    day = tips.day[before.games][0]
    after = run_trial(replace(tips, winner=np.where(tips.day >= day, -tips.winner, tips.winner)), Rules())
    first_days = tips.day[before.games] <= day + 3
    assert before.picks["lda", True][first_days].any()
    for key, picks in before.picks.items():
        assert (picks == after.picks[key])[first_days].all(), key


def test_the_favourite_is_scored_as_counted_by_hand():
    tips = simulate_tips(SMALL)
    trial = run_trial(tips, Rules())
    games = [
        (home, away, tips.winner[g])
        for g in np.flatnonzero(trial.games)
        for home, away in tips.odds[tips.game == g][:1]
    ]
    right_home = sum(home < away and winner == 1 for home, away, winner in games)
    paid = sum(min(home, away) for home, away, winner in games if (home < away) == (winner == 1))
    result = trial.results[0]
    assert result.precision == right_home / sum(home < away for home, away, _ in games)
    assert result.recall == right_home / sum(winner == 1 for *_, winner in games)
    assert result.roi.value == pytest.approx(paid / len(games) - 1)


def test_with_nobody_kept_there_is_no_pick_and_no_figure():
    trial = run_trial(simulate_tips(replace(SMALL, smart=0, sub_smart=0, losers=0)), Rules())
    assert {row[2:] for row in trial.results if row.filtered} == {(0, None, None, None, None)}


def test_games_all_on_one_day_cannot_be_tried():
    tips = simulate_tips(SMALL)
    with pytest.raises(NoEstimate, match="too few dates"):
        run_trial(replace(tips, day=tips.day * 0 + 1), Rules())
