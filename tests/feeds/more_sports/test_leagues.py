"""The table of leagues, and choosing from it."""

import json

import pytest

from feeds.common.states import match_format
from feeds.live.leagues import DEFAULT_LEAGUES, LEAGUES, choose_leagues, codes_of, rules_of
from models.errors import InputError
from models.sports import SPORTS
from tests.feeds.more_sports.reading import fields
from tests.feeds.tapes import captured


def test_leagues_are_chosen_by_key_name_sport_or_a_venues_code():
    names = ["NBA", "premier league", "cfb", "nba", "hockey", "tennis", "KXMLBGAME", "cwbb", "KXLIIGAGAME", "pol"]
    keys = ["nba", "epl", "ncaaf", "nhl", "atp", "wta", "mlb", "ncaaw", "kxliigagame", "pol"]
    assert [league.key for league in choose_leagues(names)] == keys
    assert (len(choose_leagues(["soccer"])), choose_leagues([]), len(DEFAULT_LEAGUES)) == (8, DEFAULT_LEAGUES, 16)
    for name in ("", "no such league", "../x"):
        with pytest.raises(InputError, match="unknown league"):
            choose_leagues([name])


def test_each_code_leads_back_to_its_own_league_and_rules_agree_with_the_sports():
    for feed in ("polymarket", "kalshi"):
        astray = {key for key, code in codes_of(feed).items() if choose_leagues([code]) != (LEAGUES[key],)}
        assert astray <= {"marchmadness"}  # Polymarket's code for it is our key for the whole season
    for name, sport in SPORTS.items():
        assert not sport.has_clock or fields(sport, "periods period_s") == fields(rules_of(name), "periods period_s")


def test_every_league_in_polymarkets_real_list_has_a_row(shared):
    listed = {entry["sport"] for entry in json.loads(captured(shared, "polymarket/gamma/sports_list.json"))}
    assert listed == set(codes_of("polymarket").values())


@pytest.mark.parametrize(
    ("league", "tournament", "expected"),
    [
        ("atp", "ATP Basel", (3, "tiebreak7")),
        ("atp", "Wimbledon Round 1", (5, "tiebreak10")),
        ("wta", "US Open", (3, "tiebreak10")),
        ("atp", "Australian Open, Qualification", (3, "tiebreak10")),
        ("atp", "Next Gen Finals", (None, None)),
        ("atp", "", (None, None)),
    ],
)
def test_a_matchs_format_follows_its_tournament(league, tournament, expected):
    assert match_format(league, tournament) == expected
