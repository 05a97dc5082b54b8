"""The chain against a play-by-play simulation of itself, and the fit against prices made from known rates."""

import pickle
import random
from collections import defaultdict
from functools import cache
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.estimates import Moment
from models.events import GameState
from models.forecast import model_of, shipped
from models.markets import SCORE, TWO_WAY, Pick, Priced, Prior, spread, total
from models.outcomes import fair_probabilities, fair_probability
from models.sports import MLB
from models.sports.baseball.innings import ENDED, play_chances, shipped_figures

MODEL = model_of(shipped(), MLB)
PRIOR = Prior(5.1, 3.9)
HOME = Pick(TWO_WAY, "home")
BEFORE = GameState(0, "g", "pre")


def state(home, away, inning, half=None, outs=None, bases=None, status="live", **more):
    return GameState(0, "g", status, home, away, inning, half=half, outs=outs, bases=bases, **more)


@cache
def plays_by_state(home, inning, close):
    figures, found = shipped_figures(), defaultdict(list)
    chances = play_chances(figures.chain, figures.log_rate(PRIOR.home if home else PRIOR.away, inning, close, home))
    for play, chance in zip(figures.chain.plays, chances.tolist(), strict=True):
        found[play.before].append((play, chance))
    return {at: ([play for play, _ in ways], list(accumulate(p for _, p in ways))) for at, ways in found.items()}


def final_score(start, rng):
    """Batter by batter, by the rule book."""
    home, away, inning, bottom = start.home_score, start.away_score, start.period, start.half == "bottom"
    at = ENDED if start.outs == 3 else 8 * start.outs + start.bases
    while True:
        if bottom and inning >= 9 and home > away:
            return home, away
        pitchers_lead = away - home if bottom else home - away
        ways = plays_by_state(bottom, min(inning, 10), 0 <= pitchers_lead <= 3)
        while at != ENDED:
            (play,) = rng.choices(ways[at][0], cum_weights=ways[at][1])
            at, home, away = play.after, home + bottom * play.runs, away + (not bottom) * play.runs
            if bottom and inning >= 9 and home > away:
                return home if play.home_run else away + 1, away
        if bottom and inning >= 9 and away > home:
            return home, away
        inning, bottom = inning + bottom, not bottom
        at = 2 if inning > 9 and not start.playoff else 0


@pytest.mark.parametrize(
    ("start", "games"),
    [
        pytest.param(state(0, 0, 1, "top", 0, 0), 6000, id="first pitch"),
        pytest.param(state(2, 4, 6, "bottom", 1, 5), 8000, id="sixth, runners at the corners"),
        pytest.param(state(3, 3, 7, "top", 3, 0, "break"), 8000, id="the stretch"),
        pytest.param(state(4, 3, 8, "top", 2, 6), 12000, id="eighth"),
        pytest.param(state(3, 4, 9, "bottom", 1, 7), 30000, id="bases loaded for a walk-off"),
        pytest.param(state(2, 2, 9, "bottom", 3, 0, "break"), 20000, id="going to extras"),
        pytest.param(state(2, 2, 9, "bottom", 3, 0, "break", playoff=True), 12000, id="extras with no runner"),
        pytest.param(state(5, 6, 12, "top", 1, 0), 20000, id="twelfth"),
    ],
)
def test_probabilities_agree_with_a_play_by_play_simulation(start, games):
    rng = random.Random(1)
    home, away = np.array([final_score(start, rng) for _ in range(games)]).T
    runs, forecast = start.home_score + start.away_score, MODEL.forecast(PRIOR, start)
    happened = {HOME: home > away, Pick(SCORE, "5-4"): (home == 5) & (away == 4)}
    happened |= {Pick(spread("home", line), "home"): home + line > away for line in (-2.5, -1.5, 1.5, 2.5)}
    happened |= {Pick(total(runs + more), "over"): home + away > runs + more for more in (0.5, 1.5, 2.5, 4.5, 8.5)}
    for pick, times in happened.items():
        chance = forecast.probability(pick)
        assert times.mean() == pytest.approx(chance, abs=3.5 * (chance * (1 - chance) / games) ** 0.5 + 1e-4), pick
    expected = (home.mean() - start.home_score, away.mean() - start.away_score)
    assert forecast.expected == pytest.approx(expected, rel=0.03, abs=0.02)


def test_walk_offs_make_home_wins_narrower_than_away_wins():
    """In 2019 to 2024, 31% of home wins were by one run, and 24% of away wins."""
    games = [MODEL.forecast(Prior(4.7 + edge, 4.45 - edge), BEFORE) for edge in (-0.6, 0, 0.6)]
    margins, chances = np.mean([game.outcomes.margin_chances() for game in games], axis=0)
    by_one = [chances[margins == side].sum() / chances[side * margins > 0].sum() for side in (1, -1)]
    assert by_one == pytest.approx([0.31, 0.24], abs=0.03)


def test_inning_and_score_alone_give_a_view_between_the_best_and_worst_that_they_hide():
    blind = MODEL.forecast(PRIOR, state(3, 3, 7))
    best, worst = (MODEL.forecast(PRIOR, state(3, 3, 7, half, 0, 7)) for half in ("bottom", "top"))
    assert worst.result.home + 0.1 < blind.result.home < best.result.home - 0.1
    assert blind.error > best.error and "outs or runners are not reported" in blind.drivers


@pytest.mark.parametrize(
    ("over", "home"),
    [
        (state(4, 3, 9, "top", 3, 0, "break"), 1),
        (state(3, 4, 9, "bottom", 3, 0), 0),
        (state(6, 5, 11), 1),
        (state(2, 4, 6, status="final"), 0),
    ],
)
def test_a_game_that_the_rules_have_ended_is_certain(over, home):
    forecast = MODEL.forecast(PRIOR, over)
    assert (forecast.result.home, *forecast.expected) == pytest.approx((home, 0, 0), abs=1e-9)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.builds(
        state,
        st.integers(0, 60),
        st.integers(0, 60),
        st.none() | st.integers(0, 30),
        st.sampled_from([None, "top", "bottom"]),
        st.none() | st.integers(0, 3),
        st.none() | st.integers(0, 7),
        st.sampled_from(["live", "break", "suspended"]),
    )
)
def test_any_state_has_a_winner_and_keeps_the_runs_already_scored(now):
    forecast = MODEL.forecast(PRIOR, now)
    margins, chances = forecast.outcomes.margin_chances()
    assert (chances.sum(), chances[margins == 0].sum()) == pytest.approx((1, 0))
    assert forecast.probability(Pick(total(now.home_score + now.away_score - 0.5), "over")) == pytest.approx(1)
    assert sum(forecast.decorrelated_result) == pytest.approx(1) and 0 < MODEL.left(now) <= 1
    assert all(0 <= MODEL.forecast(PRIOR, one.state).result.home <= 1 for one in MLB.what_ifs(now))


def prices(now, *picks):
    chances = fair_probabilities(MODEL.forecast(PRIOR, now).outcomes, picks)
    return [Priced(pick, chance, 0.003) for pick, chance in zip(picks, chances, strict=True)]


@pytest.mark.parametrize("now", [BEFORE, state(1, 3, 5, "bottom", 1, 1)])
def test_prices_give_back_the_rates_that_made_them(now):
    priced = prices(now, HOME, Pick(total(9), "over"), Pick(spread("home", -1.5), "home"))
    moment, true = Moment(priced, now, MODEL.left(now), None), MODEL.forecast(PRIOR, now)
    fit = pickle.loads(pickle.dumps(MODEL.fit(moment)))
    found, _ = MODEL.estimates(moment, lambda: fit)
    margins, chances = true.outcomes.margin_chances()
    mean = margins @ chances
    assert MODEL.closing(fit, None)[:2] == pytest.approx(PRIOR[:2], abs=0.05)
    assert (found.rate_home, found.rate_away, found.margin) == pytest.approx((*true.expected, mean), abs=0.04)
    assert found.implied_vol == pytest.approx(((margins - mean) ** 2 @ chances) ** 0.5, abs=0.03)
    moneyline, lone_total, run_line = fit.held_out()
    assert lone_total is None
    assert (moneyline[0], run_line[0]) == pytest.approx((priced[0].probability, priced[2].probability), abs=0.01)


def test_one_wrong_run_line_is_judged_by_the_rest_but_prices_that_know_of_a_new_run_are_not():
    picks = (HOME, *(Pick(spread("home", line), "home") for line in (-2.5, -1.5, 1.5, 2.5)), Pick(total(10.5), "over"))

    def judged(priced, now):
        return MODEL.fit(Moment(priced, now, MODEL.left(now), PRIOR)).held_out()

    early = state(1, 1, 3, "top", 1, 0)
    wrong = prices(early, *picks)
    right = wrong[2].probability
    wrong[2] = wrong[2]._replace(probability=right - 0.1)
    assert judged(wrong, early)[2][0] == pytest.approx(right, abs=0.005)
    ahead = prices(state(6, 4, 8, "bottom", 2, 0), *picks)
    assert judged(ahead, state(5, 4, 8, "bottom", 1, 4)) == [None] * len(picks)


@pytest.mark.parametrize("chance", [0.25, 0.5, 0.78])
def test_a_lone_moneyline_is_matched_at_the_usual_total_and_says_nothing_of_totals(chance):
    fit = MODEL.fit(Moment([Priced(HOME, chance, 0.003)], BEFORE, 1.0, None))
    assert fair_probability(fit.outcomes, HOME) == pytest.approx(chance, abs=0.002)
    assert not MODEL.prices_imply(fit, total(8.5))
