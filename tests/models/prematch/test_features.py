from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.prematch import features
from models.prematch.games import infer_seasons
from models.prematch.ratings import rate, rested
from tests.models.prematch.leagues import CLUBS, box_scores, league_games

GAMES = league_games(seasons=2)
GAMES.stats[100:, :, 1:] = np.random.default_rng(0).poisson(8, (len(GAMES) - 100, 2, 3))


def table_of(games):
    ratings = rate(games)
    return features.inputs(ratings.before, ratings.home_advantage).table


@settings(max_examples=25)
@given(game=st.integers(0, len(GAMES) - 7), extra=st.integers(1, 9))
def test_changing_a_result_changes_no_feature_of_that_game_or_any_before_it(game, extra):
    stats = GAMES.stats.copy()
    stats[game, 0] += extra
    before, after = table_of(GAMES), table_of(replace(GAMES, stats=stats))
    so_far = GAMES.day <= GAMES.day[game]
    assert np.isfinite(before).all()
    assert np.array_equal(before[so_far], after[so_far])
    assert not np.array_equal(before[~so_far], after[~so_far])


def test_later_games_change_no_earlier_feature():
    early = GAMES.day < GAMES.day[200]
    assert np.array_equal(table_of(GAMES.where(early)), table_of(GAMES)[early])


def test_a_box_score_changes_no_line_up_of_that_day_or_before():
    box = box_scores(GAMES)
    day = GAMES.day[150]
    stats = np.where((box.day == day)[:, None], box.stats[::-1] * 3, box.stats)
    changed = replace(box, stats=stats, player=np.where(box.day == day, np.char.add(box.team, box.player), box.player))
    before, after = features.line_ups(GAMES, box)[0], features.line_ups(GAMES, changed)[0]
    assert np.array_equal(before[GAMES.day <= day], after[GAMES.day <= day], equal_nan=True)
    assert not np.array_equal(before[GAMES.day > day], after[GAMES.day > day])
    assert (np.diff(before[-1, 0, :, 0]) < 0).all()  # the most used player first


def test_ratings_recover_the_order_of_the_teams():
    ratings = rate(league_games(seasons=4))
    true_rank = [CLUBS.index(team) for team in ratings.teams[:, 1]]
    pairs = np.stack((ratings.latest, np.zeros_like(ratings.latest)), axis=1)
    columns = features.team_features(pairs, np.zeros(len(pairs)))
    for name in ("elo", "pi", "strength"):
        assert np.corrcoef(columns[name], true_rank)[0, 1] < -0.9
    assert ratings.elo[-6:].mean() == pytest.approx(1000)
    assert ratings.latest_advantage["Test"] > 0.05


def test_the_latest_ratings_are_those_that_the_next_game_sees():
    past = rate(GAMES.where(GAMES.day < GAMES.day[-1]))
    rows = past.latest[np.searchsorted(past.teams[:, 1], GAMES.teams[-1])]
    assert np.array_equal(rested(rows, GAMES.day[-1]), rate(GAMES).before[-1])


@pytest.mark.parametrize(("opening", "weeks"), [("08-10", 40), ("03-15", 28), ("10-20", 34)])
def test_seasons_are_named_for_the_year_they_begin(opening, weeks):
    days = [
        np.datetime64(f"{year}-{opening}") + np.timedelta64(7 * week + year % 3, "D")
        for year in (2019, 2020, 2021)
        for week in range(weeks)
    ]
    assert infer_seasons(np.array(days).astype(np.int64)).tolist() == np.repeat([2019, 2020, 2021], weeks).tolist()
