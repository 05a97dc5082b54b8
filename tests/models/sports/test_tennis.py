"""The tennis model against a simulation that has its own scoring, and what is remembered between reports."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from models.estimates import Moment
from models.events import SECOND_NS, GameState
from models.forecast import model_of, shipped
from models.markets import SCORE, TWO_WAY, Pick, Priced, Prior, spread, total
from models.outcomes import fair_probability
from models.sports import TENNIS
from models.sports.tennis.chain import Chain
from models.sports.tennis.scoring import Format, Standing, standing_of
from models.sports.tennis.strength import SERVES, Strength, updated_weights
from models.state import Scoreboard

MODEL = model_of(shipped(), TENNIS)
PRIOR = Prior(0.67, 0.61)
HOME_WINS = Pick(TWO_WAY, "home")


def live(sets=(0, 0), games=(0, 0), points=(None, None), server=None, *, at=0, status="live", earlier=None, **more):
    board = dict(zip(("home_games", "away_games", "home_points", "away_points"), (*games, *points), strict=True))
    return GameState(at * SECOND_NS, "g", status, *sets, server=server, sets=earlier, **board, **{"best_of": 3} | more)


def play_out(rng, serves, best_of, last_set, sets, games, points, server, played):
    """`server` serves the next point. Returns the final sets and games."""
    sets, games, points, played = list(sets), list(games), list(points), list(played)
    while max(sets) <= best_of // 2:
        rule = last_set if sum(sets) == best_of - 1 else "tiebreak7"
        tie_break = games == [6, 6] and rule != "advantage"
        target = 4 if not tie_break else 10 if rule == "tiebreak10" else 7
        opener = 1 - server if tie_break and (sum(points) + 1) // 2 % 2 else server
        while max(points) < target or abs(points[0] - points[1]) < 2:
            points[server if rng.random() < serves[server] else 1 - server] += 1
            if tie_break and sum(points) % 2:
                server = 1 - server
        winner = int(points[1] > points[0])
        games[winner] += 1
        played[winner] += 1
        points, server = [0, 0], 1 - opener
        if tie_break or (games[winner] >= 6 and games[winner] - games[1 - winner] >= 2):
            sets[winner] += 1
            games = [0, 0]
    return (*sets, *played)


@pytest.mark.parametrize(("state", "points", "line"), [
    (live(points=("0", "0"), server="home"), (0, 0), 22.5),
    (live((0, 1), (4, 3), ("40", "AD"), "home", earlier=((3, 6),)), (3, 4), 28.5),
    (live((0, 0), (6, 6), ("3", "2"), "away"), (3, 2), 25.5),
    (live((1, 1), (6, 6), ("6", "7"), "home", earlier=((6, 0), (5, 7)), final_set="tiebreak10"), (6, 7), 30.5),
    (live((1, 1), (7, 8), ("15", "0"), "home", earlier=((6, 4), (6, 7)), final_set="advantage"), (1, 0), 43.5),
    (live((1, 1), (2, 2), ("0", "30"), "away", earlier=((6, 4), (4, 6)), best_of=5, final_set="advantage"),
     (0, 2), 44.5),
    (live((1, 0), (1, 2), earlier=((7, 5),)), (0, 0), 24.5),  # games alone
])  # fmt: skip
def test_probabilities_agree_with_a_point_by_point_simulation(state, points, line):
    rng, trials = random.Random(1), 4000
    weights = updated_weights(Strength.of(PRIOR), standing_of(state))
    choices = [(who, node) for who in weights for node in range(SERVES.shape[1])]
    sets, games = (state.home_score, state.away_score), (state.home_games, state.away_games)
    played = np.sum([games, *(state.sets or ())], axis=0).tolist()
    ends = []
    for who, node in rng.choices(choices, np.concatenate(list(weights.values())), k=trials):
        server = who if state.server is None else int(state.server == "away")
        ends.append(
            play_out(rng, SERVES[:, node].tolist(), state.best_of, state.final_set, sets, games, points, server, played)
        )
    home, away, home_games, away_games = np.array(ends).T
    needed, forecast = state.best_of // 2 + 1, MODEL.forecast(PRIOR, state)
    expected = {
        HOME_WINS: home > away,
        Pick(SCORE, f"{needed}-1"): (home == needed) & (away == 1),
        Pick(total(needed + 0.5), "over"): home + away > needed,
        Pick(total(line, "games"), "over"): home_games + away_games > line,
        Pick(spread("home", -2.5, "games"), "home"): home_games - away_games > 2.5,
    }
    for pick, happened in expected.items():
        assert forecast.probability(pick) == pytest.approx(happened.mean(), abs=0.027), pick
    assert fair_probability(forecast.outcomes, HOME_WINS) == pytest.approx(forecast.result.home)


def test_a_game_is_held_as_the_textbook_formula_says():
    p, q = 0.6, 0.4
    hold = p**4 * (1 + 4 * q + 10 * q**2) + 20 * (p * q) ** 3 * p**2 / (1 - 2 * p * q)
    chain = Chain(np.array([p]), np.array([0.999999]))  # once broken, home never breaks back, nor wins a tie-break
    assert chain.home_wins(Standing(Format(), (1, 1), (5, 4), earlier=None), 0) == pytest.approx(hold, abs=1e-3)


def test_the_score_updates_the_players_strength():
    thrashed, close = (live((0, 1), earlier=(games,)) for games in ((0, 6), (6, 7)))
    start = MODEL.forecast(PRIOR, GameState(0, "g", "pre", best_of=3)).result.home
    plain = MODEL.textbook_result(PRIOR, thrashed).home
    assert MODEL.textbook_result(PRIOR, live()).home == pytest.approx(start, abs=1e-3)
    assert MODEL.forecast(PRIOR, thrashed).result.home < MODEL.forecast(PRIOR, close).result.home < plain + 0.03
    assert MODEL.forecast(PRIOR, thrashed).result.home < plain - 0.1


def test_total_games_have_no_probability_where_an_earlier_set_is_unknown():
    forecast = MODEL.forecast(PRIOR, live((1, 0), (2, 2)))
    assert forecast.probability(Pick(total(22.5, "games"), "over")) is None
    assert 0 < forecast.probability(Pick(total(2.5), "over")) < 0.5


def test_serve_strengths_are_recovered_from_the_winner_and_total_games():
    state, truth = live((0, 0), (2, 1), ("30", "15"), "away"), Prior(0.69, 0.64)
    forecast, picks = MODEL.forecast(truth, state), (HOME_WINS, Pick(total(23.5, "games"), "over"))
    fit = MODEL.fit(Moment([Priced(pick, forecast.probability(pick), 0.002) for pick in picks], state, 1.0, None))
    assert fit.serves == pytest.approx(forecast.serves, abs=0.003)


def test_one_market_out_of_line_is_judged_by_the_others():
    state = live((0, 0), (1, 1), ("0", "0"), "home")
    forecast = MODEL.forecast(PRIOR, state)
    picks = (HOME_WINS, Pick(total(22.5, "games"), "over"), Pick(spread("home", -1.5), "home"))
    right = [forecast.probability(pick) for pick in picks]
    priced = [Priced(pick, chance + off, 0.005) for pick, chance, off in zip(picks, right, (0, 0, -0.15), strict=True)]
    chance, error = MODEL.fit(Moment(priced, state, 1.0, PRIOR)).held_out()[2]
    assert priced[2].probability + error < chance < right[2]  # a break that is not yet reported would explain a part


@pytest.mark.parametrize("state", [live(best_of=None), live(best_of=4), live(games=(7, 2)), live((2, 0)), live((3, 3))])
def test_an_unknown_format_or_an_impossible_score_is_not_modelled(state):
    assert not TENNIS.playable(state)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    sets=st.tuples(*[st.integers(0, 3)] * 2),
    games=st.tuples(*[st.integers(0, 8)] * 2) | st.sampled_from([(6, 6), (30, 29), (68, 68)]),
    points=st.tuples(*[st.sampled_from([None, "0", "15", "40", "AD", "6", "7", "21", "22"])] * 2),
    server=st.sampled_from([None, "home", "away"]),
    final_set=st.sampled_from([None, "tiebreak10", "advantage"]),
)
def test_any_playable_score_gives_the_mirror_image_when_flipped(sets, games, points, server, final_set):
    state = live(sets, games, points, server, final_set=final_set)
    if TENNIS.playable(state):
        forecast = MODEL.forecast(PRIOR, state)
        mirrored = MODEL.forecast(Prior(PRIOR.away, PRIOR.home), TENNIS.flip(state))
        assert forecast.result.home == pytest.approx(mirrored.result.away)
        for case in [state, *(what_if.state for what_if in TENNIS.what_ifs(state))]:
            assert MODEL.forecast(PRIOR, case).outcomes.p.sum() == pytest.approx(1)


def remembered(*states):
    board = Scoreboard("g")
    for state in states:
        board.report(state, TENNIS)
    return board.now(states[-1].ts_ns, TENNIS)


TO_5_3 = [(0, 0), (1, 0), (1, 1), (2, 1), (2, 2), (3, 2), (3, 3), (4, 3), (5, 3)]
GAME_BY_GAME = [live(games=games, at=240 * number) for number, games in enumerate(TO_5_3)]


@pytest.mark.parametrize(("before", "after", "first_set"), [
    (GAME_BY_GAME, live((1, 0), at=2160), (6, 3)),
    (GAME_BY_GAME, live((1, 0), at=3000), None),  # long enough for 6-4 or 7-5
    (GAME_BY_GAME, live((0, 1), at=2160), None),
    (GAME_BY_GAME, live((1, 0), (2, 1), at=2160), None),
    (GAME_BY_GAME[::2], live((1, 0), at=2160), None),  # this source skips games
    ([live(games=(5, 3), points=("40", "15"), server="home")], live((1, 0), server="away", at=40), (6, 3)),
    ([live(games=(5, 3), points=("40", "15"), server="home")], live((1, 0), server="home", at=40), None),
    ([live(games=(6, 6))], live((0, 1), (3, 0), at=5000), (6, 7)),
    ([live(games=(2, 1))], live((1, 0), (6, 4), at=5000), (6, 4)),  # the board still shows it
])  # fmt: skip
def test_a_finished_sets_games_are_remembered_only_where_none_can_have_been_missed(before, after, first_set):
    assert remembered(*before, after).results.get("first_set") == first_set


def test_a_corrected_set_is_forgotten():
    assert not remembered(*GAME_BY_GAME, live((1, 0), at=2160), live((0, 0), (5, 4), at=2200)).results


def test_total_games_count_a_tie_break_as_one_game():
    final = live((2, 0), (7, 6), status="final", at=6000)
    results = remembered(*GAME_BY_GAME, live((1, 0), at=2160), final).results
    assert (results["full"], results["games"]) == ((2, 0), (13, 9))
    assert "games" not in remembered(live((1, 0)), final).results


def test_points_are_tallied_by_server_and_a_correction_takes_one_back():
    calls = [("0", "0"), ("15", "0"), ("30", "15"), ("40", "15"), ("30", "15")]
    states = [live(points=points, server="away") for points in calls]
    assert remembered(*states).state.service_points == (0, 0, 1, 2)
    assert remembered(*map(TENNIS.flip, states)).state.service_points == (1, 2, 0, 0)


def test_a_retirement_outranks_a_source_that_is_still_in_play():
    retired = replace(live((None, None), status="final", at=9, ending="retired", winner="away"), source="b")
    score = remembered(replace(live((1, 0), (0, 3)), source="a"), retired)
    assert (score.state.ending, score.disagree) == ("retired", False)
