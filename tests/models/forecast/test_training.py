import numpy as np
import pytest
from scipy.stats import norm

from models.events import GameState
from models.forecast import LiveModels, forecast, scoring_left, shipped
from models.forecast.training import PlayedGame, fit_habit, fit_sport, game_losses
from models.markets import Prior
from models.sports import AFL, NBA, SOCCER

PLAIN = LiveModels(shipped().curve, {})


def matches(count, seed):
    """Poisson goals in the second half. Half of the home sides are a man down, which halves and doubles the rates."""
    random, left = np.random.default_rng(seed), scoring_left(PLAIN, SOCCER, 2, 2700)
    games = []
    for number in range(count):
        reds = number % 2
        home, away = random.poisson((1.4 * left / 2**reds, 1.4 * left * 2**reds)).tolist()
        state = GameState(0, "", "live", 0, 0, 2, 2700, reds, 0)
        games.append(PlayedGame(str(number), Prior(1.4, 1.4), home, away, 2, [state]))
    return games


def test_a_planted_effect_is_recovered_and_scores_better_on_new_games():
    fitted = PLAIN.with_sport("soccer", fit_sport(PLAIN, SOCCER, matches(3000, 0)))
    carded = matches(2, 0)[1]
    left = scoring_left(PLAIN, SOCCER, 2, 2700)
    assert forecast(fitted, SOCCER, carded.prior, carded.states[0]).expected == pytest.approx(
        (0.7 * left, 2.8 * left), rel=0.1
    )
    later = matches(500, 1)
    assert game_losses(fitted, SOCCER, later).mean() < game_losses(PLAIN, SOCCER, later).mean() - 0.1


def test_few_games_barely_move_the_starting_coefficients():
    def card(start_games):
        return fit_sport(PLAIN, SOCCER, matches(100, 0), start_games).coefficients["edge"]["red cards"]

    assert 0 < card(900) < card(0) / 4


def test_a_score_that_was_later_corrected_teaches_nothing():
    games = matches(200, 0)
    wrong = GameState(0, "", "live", 30, 0, 2, 4000)
    with_faults = [game._replace(states=[*game.states, wrong]) for game in games]
    assert fit_sport(PLAIN, SOCCER, with_faults) == fit_sport(PLAIN, SOCCER, games)


def walks(sport, count, kept, priced=1.0):
    """Games at half-time in which the share `kept` of a lead lasts, while the market expects `priced` of it to."""
    random, half, sd = np.random.default_rng(0), round(sport.mean_total / 4), sport.margin_sd * 0.5**0.5
    games = []
    for number in range(count):
        lead = round(random.normal(0, sd))
        margin = round(random.normal(kept * lead, sd)) or 1
        state = GameState(0, "", "live", half + lead, half, 3, sport.regulation_s / 2)
        market = [(norm.cdf(priced * lead / sd), 0.0)]
        games.append(
            PlayedGame(str(number), Prior(2 * half, 2 * half), 2 * half + margin, 2 * half, 4, [state], market)
        )
    return games


def test_reversion_of_leads_is_recovered():
    fitted = PLAIN.with_sport("afl", fit_sport(PLAIN, AFL, walks(AFL, 2000, kept=0.6)))
    home, away = forecast(fitted, AFL, Prior(82, 82), GameState(0, "", "live", 61, 41, 3, 2400)).expected
    assert home - away == pytest.approx(-8, abs=2)


def test_the_markets_habit_is_learnt_from_prices_and_the_decorrelated_model_leans_away_from_it():
    found = fit_habit(PLAIN, NBA, walks(NBA, 80, kept=1.0, priced=0.5))  # the market thinks that half of a lead lasts
    got = forecast(
        PLAIN.with_sport("nba", found.model), NBA, Prior(112, 112), GameState(0, "", "live", 64, 56, 3, 1440)
    )
    assert found.after < found.before / 5 and found.model.habit_games == 80
    assert got.habit.home == pytest.approx(norm.cdf(4 / (12.4 * 0.5**0.5)), abs=0.015)
    assert got.decorrelated_result.home > got.result.home + 0.07


@pytest.mark.parametrize(("games", "priced"), [(29, 0.5), (80, 1.0)], ids=["too few", "the textbook is right"])
def test_the_textbook_price_stands_until_a_regression_does_better(games, priced):
    found = fit_habit(PLAIN, NBA, walks(NBA, games, kept=1.0, priced=priced))
    assert found.evidence.startswith("Unchanged") or found.after < 1e-9
    assert not any(found.model.habit.get("side", {}).values())
