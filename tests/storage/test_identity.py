"""Which id a game is stored under."""

import pytest

from models.rows import SettlementRow
from tests.storage.rows import DAY, ask, bet, estimate, game, ns, quote, state, store

HOUR = 3600


def sighting(at, home="Owls", away="Foxes", name="1", statuses=("live", "final"), **fields):
    rows = [game(at + 60 * n, game=name, home=home, away=away, status=one, **fields) for n, one in enumerate(statuses)]
    return [*rows, quote(at, game=name)]


@pytest.mark.parametrize(("second", "names"), [
    pytest.param(sighting(0, "Owls FC", "The Foxes"), ["1"], id="other spellings"),
    pytest.param(sighting(0, "Owls", "FOX"), ["1"], id="one name and the same time"),
    pytest.param(sighting(0, None, None), ["1"], id="no names"),
    pytest.param(sighting(2 * HOUR, statuses=["pre"]), ["1"], id="late prices with no state"),
    pytest.param(sighting(0, name="2"), ["1", "2"], id="another id"),
    pytest.param(sighting(0, name="1#2"), ["1", "1#2"], id="another id that looks numbered"),
    pytest.param(sighting(0, "Larks", "Hares"), ["1", "1#2"], id="other teams at the same time"),
    pytest.param(sighting(0, "Owls Women", "Foxes Women"), ["1", "1#2"], id="women's sides"),
    pytest.param(sighting(4 * HOUR), ["1", "1#2"], id="a doubleheader"),
    pytest.param(sighting(DAY), ["1", "1#2"], id="a series"),
    pytest.param(sighting(-DAY, "Foxes", "Owls"), ["1", "1#2"], id="the return game"),
])  # fmt: skip
def test_a_second_sighting(data_dir, second, names):
    for rows in (sighting(0), second, second):
        store(data_dir, *rows)
    assert ask(data_dir, "SELECT DISTINCT game FROM games JOIN quotes USING (game) ORDER BY 1") == [(n,) for n in names]
    assert ask(data_dir, "SELECT count(*) FROM games") == [(len(names),)]


def test_rows_with_no_teams_do_not_join_two_games(data_dir):
    store(data_dir, *sighting(0))
    store(data_dir, game(0, game="1"), quote(0, game="1", venue="w"))
    store(data_dir, bet(DAY, game="1", ground="user"), live=True)
    store(data_dir, *sighting(0, "Larks", "Hares"))
    store(data_dir, *sighting(DAY, None, None))
    assert ask(data_dir, "SELECT game, home FROM games ORDER BY 1") == [("1", "Owls"), ("1#2", "Larks"), ("1#3", None)]


def test_a_number_that_a_file_uses_is_not_given_to_another_game(data_dir):
    store(data_dir, *sighting(0))
    store(data_dir, *sighting(DAY, "A", "B"), *sighting(2 * DAY, "C", "D", name="1#2"))
    assert ask(data_dir, "SELECT game, home FROM games") == [("1", "Owls"), ("1#3", "A"), ("1#2", "C")]


def test_a_neutral_game_listed_the_other_way_round_is_turned(data_dir):
    store(data_dir, game(0, home="Owls", away="Foxes"), quote(0, odds=1.5), quote(20, odds=1.5))
    settled = SettlementRow(ns(9), "g", "w", "score", "full", "2-0", None, False, "won", 1.0, 0.0)
    for _ in range(2):
        store(
            data_dir,
            game(1, home="Foxes", away="Owls", home_score=2, away_score=0),
            quote(1, venue="w", odds=3.0),
            quote(2, venue="w", market="spread", line=1.5, odds=1.9),
            quote(3, venue="w", market="total", selection="over", line=2.5, odds=1.8),
            state(1, home_score=2, away_score=0, away_reds=1, possession="home"),
            estimate(1, market_home=0.25, market_draw=0.25, margin=2.0, rate_home=0.5),
            bet(1, venue="w", profit=0.02),
            settled,
        )
    assert ask(data_dir, "SELECT game, home, home_score, away_score FROM games") == [("g", "Owls", 0, 2)]
    assert ask(data_dir, "SELECT selection, line, odds FROM quotes WHERE venue = 'w' ORDER BY ts") == [
        ("away", None, 3.0), ("away", 1.5, 1.9), ("over", 2.5, 1.8),
    ]  # fmt: skip
    assert ask(data_dir, "SELECT away_score, home_reds, possession FROM states") == [(2, 1, "away")]
    assert ask(data_dir, "SELECT market_home, margin, rate_home, rate_away FROM estimates") == [(0.5, -2, None, 0.5)]
    assert ask(data_dir, "SELECT bets.selection, profit, s.selection FROM bets, settlements s") == [
        ("away", 0.02, "0-2")
    ]
