"""Hockey, baseball and tennis on ESPN."""

import pytest

from feeds.live.reading import time_ns
from models.events import Damage, GameListed, GameState
from tests.feeds.more_sports.reading import START, fields, real
from tests.feeds.tapes import Tape
from tests.servers import espn


def test_real_hockey_and_baseball_on_espn(shared):
    hockey = Tape("espn").play("scoreboard nhl 20220925", real(shared, "espn/nhl_scoreboard_2022-09"))
    assert [fields(state, "status home_score period elapsed_s playoff") for state in hockey.of(GameState)[:2]] == [
        ("final", 3, 4, 3900, False),
        ("live", 1, 3, 3057, False),
    ]
    baseball = Tape("espn").play("scoreboard mlb 20220917", real(shared, "espn/mlb_scoreboard_2022-09"))
    assert [fields(state, "status period half outs bases elapsed_s") for state in baseball.of(GameState)[:3]] == [
        ("final", 9, None, None, None, None),
        ("live", 9, "top", 2, 1, None),
        ("live", 5, "bottom", 2, 3, None),
    ]
    assert hockey.of(Damage) == baseball.of(Damage) == []


@pytest.mark.parametrize(("season", "left_s", "elapsed_s"), [(2, 240, 3660), (3, 240, 4560), (3, 1140, 3660)])
def test_hockeys_overtime_is_longer_in_the_playoffs(season, left_s, elapsed_s):
    game = espn.game(START, score=(2, 2), period=4, clock=left_s) | {"season": {"type": season}}
    assert Tape("espn").play("scoreboard nhl 20270102", {"events": [game]}).of(GameState)[0].elapsed_s == elapsed_s


@pytest.mark.parametrize(
    ("league", "now", "match", "names", "expected"),
    [
        ("wta", "2023-12-13T12:00Z", "140276", "status home_score ending winner", ("final", None, "retired", "away")),
        ("wta", "2023-12-14T14:00Z", "141083", "status ending winner", ("void", "walkover", "away")),
        ("wta", "2023-12-16T16:00Z", "140272", "status home_score server", ("live", 0, "away")),
        ("wta", "2024-07-27T12:00Z", "147786", "status home_score away_score best_of", ("final", 0, 2, 3)),
        ("atp", "2024-07-28T19:30Z", "147737", "period home_games away_games sets", (3, 2, 1, ((3, 6), (7, 6)))),
    ],
)
def test_real_tennis_on_espn(shared, league, now, match, names, expected):
    heard = Tape("espn", time_ns(now)).play(f"scoreboard {league} 0", real(shared, "espn/tennis_events_2023_2024"))
    assert fields({state.game: state for state in heard.of(GameState)}[match], names) == expected
    assert not heard.of(Damage) and not any("/" in listing.home for listing in heard.of(GameListed))
