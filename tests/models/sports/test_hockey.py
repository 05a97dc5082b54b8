"""Hockey's model, against a second-by-second simulation of its own rates and against prices made from scipy."""

import pickle

import numpy as np
import pytest
from scipy.stats import poisson

from models.estimates import Moment
from models.events import GameState
from models.forecast import model_of, shipped
from models.forecast.training import PlayedGame, fit_sport, game_losses
from models.markets import REGULATION, TWO_WAY, Pick, Priced, Prior, spread, total
from models.outcomes import fair_probabilities, fair_probability
from models.simulation.matches import random_match
from models.sports import NHL
from models.sports.hockey.pace import FITTED

MODEL = model_of(shipped(), NHL)
PRIOR = Prior(3.6, 2.4)
BEFORE = GameState(0, "g", "pre")
HOME = Pick(TWO_WAY, "home")
RUNS = 40_000


def live(home, away, elapsed_s, period=None, status="live", **more):
    return GameState(0, "g", status, home, away, period or int(elapsed_s // 1200) + 1, elapsed_s, **more)


def play_out(state, prior, rng):
    """Scores after 60 minutes and at the end. Each goal's second comes from the summed rates since the last."""
    leads, left_s = np.arange(-30, 31), np.arange(3599.5, 0, -1)
    rates = np.array([prior.home * FITTED.at(leads[:, None], left_s), prior.away * FITTED.at(-leads[:, None], left_s)])
    hazard = np.pad(rates.sum(axis=0).cumsum(axis=1) / 3600, ((0, 0), (1, 0)))
    home, away = np.full(RUNS, state.home_score), np.full(RUNS, state.away_score)
    now = np.full(RUNS, min(state.elapsed_s, 3600.0))
    while (now < 3600).any():
        row = home - away + 30
        for own in np.unique(row[now < 3600]):
            runs = np.flatnonzero((row == own) & (now < 3600))
            reached = np.interp(now[runs], range(3601), hazard[own]) + rng.exponential(size=len(runs))
            now[runs] = np.interp(reached, hazard[own], range(3601))
            runs = runs[now[runs] < 3600]
            at = rates[:, own, now[runs].astype(int)]
            by_home = rng.random(len(runs)) < at[0] / at.sum(axis=0)
            home[runs] += by_home
            away[runs] += ~by_home
    power = 1.0 if state.playoff else 0.5
    overtime_s = 300 - max(state.elapsed_s - 3600, 0)
    goal_comes = state.playoff or rng.exponential(300 / 1.1, RUNS) < overtime_s
    home_wins = rng.random(RUNS) < np.where(goal_comes, 1 / (1 + (prior.away / prior.home) ** power), 0.5)
    return home, away, home + (home == away) * home_wins, away + (home == away) * ~home_wins


@pytest.mark.parametrize(
    "state",
    [
        live(0, 0, 0),
        live(1, 3, 1717),
        live(2, 2, 3011, playoff=True),
        live(3, 2, 3420),
        live(1, 3, 3473),
        live(2, 3, 3587),
        live(5, 1, 2500),
        live(3, 3, 3700),
    ],
    ids=lambda state: f"{state.home_score}-{state.away_score} at {state.elapsed_s}",
)
@pytest.mark.parametrize("prior", [PRIOR, Prior(2.1, 2.9)], ids=["home better", "few goals"])
def test_probabilities_agree_with_playing_the_game_out(state, prior):
    home_60, away_60, home, away = play_out(state, prior, np.random.default_rng(1))
    line = state.home_score + state.away_score + 0.5
    happened = {
        HOME: home > away,
        Pick(REGULATION, "home"): home_60 > away_60,
        Pick(REGULATION, "draw"): home_60 == away_60,
        Pick(spread("home", -1.5), "home"): home - away >= 2,
        Pick(spread("away", -1.5), "away"): away - home >= 2,
        **{Pick(total(line + more), "over"): home + away > line + more for more in (0, 1, 2, 5)},
        Pick(total(line + 1, "regulation"), "under"): home_60 + away_60 < line + 1,
    }
    forecast = MODEL.forecast(prior, state)
    for pick, runs in happened.items():
        error = (runs.var() / RUNS) ** 0.5
        assert forecast.probability(pick) == pytest.approx(runs.mean(), abs=3.5 * error + 0.001), pick


def test_a_level_game_ends_with_a_margin_of_one_and_an_odd_total():
    assert MODEL.forecast(PRIOR, live(3, 3, 3000)).probability(Pick(total(6.5), "over")) == 1
    for state in (live(3, 3, 3600, 3, "break"), live(3, 3, 3700), live(3, 3, None, 4), live(3, 3, 3900, 5)):
        forecast = MODEL.forecast(PRIOR, state)
        assert NHL.playable(state)
        assert forecast.probability(Pick(total(7.5), "under")) == forecast.probability(Pick(REGULATION, "draw")) == 1
        assert forecast.probability(Pick(spread("home", -1.5), "home")) == 0
        assert 0.5 <= forecast.probability(HOME) < 0.54


@pytest.mark.parametrize("period", [4, 5])
def test_a_deciding_goal_that_the_feed_has_added_is_not_added_again(period):
    forecast = MODEL.forecast(PRIOR, live(3, 4, 3900, period))
    certain = (Pick(TWO_WAY, "away"), Pick(total(6.5), "over"), Pick(total(7.5), "under"), Pick(REGULATION, "draw"))
    assert [forecast.probability(pick) for pick in certain] == [1, 1, 1, 1]


def test_a_shoot_out_is_even_and_a_play_offs_overtime_is_at_full_strength():
    assert MODEL.forecast(PRIOR, live(2, 2, 4200, 5, playoff=False)).probability(HOME) == pytest.approx(0.5)
    for state in (live(2, 2, 3700, playoff=True), live(2, 2, 4300, 4), live(2, 2, 5000, 5)):
        assert MODEL.forecast(PRIOR, state).probability(HOME) == pytest.approx(3.6 / 6)


def test_the_empty_net_matches_what_was_measured():
    """A side one up with 3:00 left won by two or more in 37% of games, and 21% of games were level after 60 minutes."""
    even = Prior(3.0, 3.0)
    covers = MODEL.forecast(even, live(3, 2, 3420)).probability(Pick(spread("home", -1.5), "home"))
    assert covers == pytest.approx(0.37, abs=0.03)
    assert MODEL.forecast(even, BEFORE).probability(Pick(REGULATION, "draw")) == pytest.approx(0.21, abs=0.015)


def test_exchanging_the_sides_mirrors_every_forecast():
    rng = np.random.default_rng(2)
    for home, away, second in rng.integers(0, (14, 14, 3600), (40, 3)).tolist():
        state = live(home, away, second)
        one, other = MODEL.forecast(PRIOR, state), MODEL.forecast(Prior(2.4, 3.6), NHL.flip(state))
        assert one.outcomes.p == pytest.approx(other.outcomes.p.T, abs=1e-9)
        assert one.result.home + one.result.away == pytest.approx(1) and one.drivers and one.error > 0


@pytest.mark.parametrize("state", [BEFORE, live(1, 2, 2000), live(3, 2, 3450)])
def test_the_rates_are_recovered_from_the_prices_that_they_make(state):
    forecast, goals = MODEL.forecast(PRIOR, state), (state.home_score or 0) + (state.away_score or 0)
    markets = (TWO_WAY, REGULATION, spread("home", -1.5), total(goals + int(sum(forecast.expected)) + 0.5))
    picks = tuple(Pick(market, side) for market in markets for side in market.sides)
    priced = [
        Priced(pick, p, 0.003) for pick, p in zip(picks, fair_probabilities(forecast.outcomes, picks), strict=True)
    ]
    fit = pickle.loads(pickle.dumps(MODEL.fit(Moment(priced, state, MODEL.left(state), Prior(3, 3)))))
    assert (fit.rate_home, fit.rate_away) == pytest.approx(forecast.expected, rel=0.02)
    assert fit.implied_vol == pytest.approx(sum(forecast.expected) ** 0.5, rel=0.01)
    rebuilt = MODEL.scores_expecting(state, (fit.rate_home, fit.rate_away))
    assert fair_probability(rebuilt, HOME) == pytest.approx(priced[0].probability, abs=0.005)


def test_prices_from_plain_poisson_goals_give_about_those_rates():
    grid, (home, away) = np.outer(poisson.pmf(range(15), 1.9), poisson.pmf(range(15), 1.3)), np.indices((15, 15))
    wins, over = grid[home > away].sum() + grid.trace() / 2, grid[home + away + (home == away) > 3].sum()
    priced = [Priced(HOME, wins, 0.003), Priced(Pick(total(5.5), "over"), over, 0.003)]
    fit = MODEL.fit(Moment(priced, live(1, 1, 1800), 0.5, None))
    assert (fit.rate_home, fit.rate_away) == pytest.approx((1.9, 1.3), abs=0.15)


def test_generated_games_end_as_their_own_prices_say():
    rng = np.random.default_rng(3)
    picks = (HOME, Pick(REGULATION, "draw"), Pick(spread("home", -1.5), "home"), Pick(total(5.5), "over"))
    gaps = []
    for match in (random_match("g", NHL, rng) for _ in range(600)):
        end = match.state(0, match.end_s + 1)
        margin = end.home_score - end.away_score
        assert end.status == "final" and margin and (end.period == 3 or abs(margin) == 1)
        happened = (margin > 0, end.period > 3, margin > 1, end.home_score + end.away_score > 5)
        gaps.append(np.subtract(happened, fair_probabilities(match.truth(-1), picks)))
    assert (np.abs(np.mean(gaps, axis=0)) < 3 * np.std(gaps, axis=0) / 600**0.5).all()


def test_a_refit_learns_that_empty_net_goals_have_become_commoner():
    state, finals = live(3, 2, 3450), [(4, 2, 3)] * 7 + [(3, 2, 3)] * 2 + [(3, 4, 4)]
    games = [PlayedGame(str(n), Prior(3, 3), *final, [state]) for n, final in enumerate(finals * 20)]
    refitted = shipped().with_sport("nhl", fit_sport(shipped(), NHL, games))
    covers = model_of(refitted, NHL).forecast(Prior(3, 3), state).probability(Pick(spread("home", -1.5), "home"))
    assert covers == pytest.approx(0.7, abs=0.05)
    assert game_losses(refitted, NHL, games).sum() < game_losses(shipped(), NHL, games).sum()


@pytest.mark.parametrize(
    ("state", "shown"),
    [
        (live(1, 0, 3057), "P3 9:03"),
        (live(1, 0, 1200, 1, "break"), "End P1"),
        (live(1, 1, 3660), "OT 4:00"),
        (live(1, 1, 3900, 5), "SO"),
        (live(1, 1, 3660, playoff=True), "OT 19:00"),
        (live(1, 1, 4900, 5), "2OT 18:20"),
    ],
)
def test_the_clock_is_shown_as_the_scoreboard_shows_it(state, shown):
    assert NHL.show_clock(state) == shown


def test_what_if_knows_sudden_death():
    assert [one.label for one in NHL.what_ifs(live(1, 1, 3300))] == ["score", "score", "No goal in 5 min"]
    chances = [MODEL.forecast(PRIOR, one.state).probability(HOME) for one in NHL.what_ifs(live(1, 1, 3700))]
    assert chances == [1, 0] and NHL.what_ifs(live(2, 1, 3700)) == []
