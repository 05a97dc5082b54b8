import csv
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.teams import Likeness, find_team, likeness, same_team, team_key


@pytest.mark.parametrize(
    ("a", "b", "sport"),
    [
        ("Manchester City FC", "Man City", "soccer"),
        ("Man Utd", "MANCHESTER UNITED", "soccer"),
        ("Atlético de Madrid", "Ath Madrid", "soccer"),
        ("1. FC Köln", "FC Cologne", "soccer"),
        ("Bayer 04 Leverkusen", "Leverkusen", "soccer"),
        ("Brighton and Hove Albion", "Brighton & Hove Albion FC", "soccer"),
        ("FK Bodø/Glimt", "Bodo Glimt", "soccer"),
        ("Bosnia-Herzegovina", "Bosnia and Herzegovina", "soccer"),
        ("Arsenal (W)", "Arsenal Women", "soccer"),
        ("Everton U-23", "Everton Under 23s", "soccer"),
        ("LA Clippers", "Clippers", "nba"),
        ("PHI", "Philadelphia 76ers", "nba"),
        ("PHI", "Eagles", "nfl"),
        ("Ohio St.", "Ohio State", "ncaaf"),
        ("St. John's", "Saint Johns", "ncaab"),
    ],
)
def test_spellings_of_one_team(a, b, sport):
    assert same_team(a, b, sport=sport)


@pytest.mark.parametrize(
    ("a", "b", "sport"),
    [
        ("Manchester City", "Manchester United", "soccer"),
        ("Sheffield United", "Sheffield Wednesday", "soccer"),
        ("AC Milan", "Inter Milan", "soccer"),
        ("Paris FC", "Paris Saint-Germain", "soccer"),
        ("LAFC", "LA Galaxy", "soccer"),
        ("New York City FC", "New York Red Bulls", "soccer"),
        ("FC Barcelona", "RCD Espanyol de Barcelona", "soccer"),
        ("Arsenal", "Arsenal Women", "soccer"),
        ("Chelsea FC", "Chelsea U23", "soccer"),
        ("Chelsea U21", "Chelsea U23", "soccer"),
        ("Barcelona", "Barcelona B", "soccer"),
        ("Toronto FC", "Toronto FC 2", "soccer"),
        ("Los Angeles Lakers", "Los Angeles Clippers", "nba"),
        ("Los Angeles L", "Clippers", "nba"),
        ("Michigan", "Michigan State Spartans", "ncaaf"),
        ("Texas", "Texas A&M Aggies", "ncaaf"),
        ("Virginia", "West Virginia Mountaineers", "ncaab"),
        ("Adelaide", "Port Adelaide", "afl"),
        ("Team 1", "Team 3", "soccer"),
        ("Team 1", "Team 12", "nba"),
        ("", "", "soccer"),
    ],
)
def test_near_misses_are_different_teams(a, b, sport):
    assert likeness(a, b, sport=sport) is Likeness.DIFFERENT


def test_a_shortened_name_counts_only_if_one_team_fits():
    teams = ["Lakers", "Clippers", "Celtics"]
    assert find_team("Boston", teams, sport="nba") == "Celtics"
    assert find_team("Los Angeles C", teams, sport="nba") == "Clippers"
    assert find_team("Los Angeles", teams, sport="nba") is None
    assert find_team("Bristol", ["Bristol City", "Bristol Rovers"]) is None
    assert not same_team("Bristol", "Bristol City")


def test_the_users_aliases_join_names():
    aliases = {"Everton": ["The Toffees", "EFC 1878"]}
    assert not same_team("toffees", "Everton FC")
    assert same_team("toffees", "Everton FC", aliases)
    assert team_key("Toffees", aliases) == "everton"


@given(st.text(max_size=30), st.text(max_size=30), st.sampled_from(["soccer", "nba", "ncaab"]))
def test_likeness_is_symmetric(a, b, sport):
    assert likeness(a, b, sport=sport) == likeness(b, a, sport=sport)


@pytest.mark.parametrize("division", ["E0", "E1", "SP1", "D1", "I1", "F1", "P1", "B1"])
def test_no_two_real_clubs_of_a_season_are_taken_for_each_other(shared, division):
    for path in sorted((shared / "history/soccer/football-data").glob(f"[12]*/{division}.csv")):
        with path.open(encoding="latin-1") as file:
            clubs = {row["HomeTeam"].strip() for row in csv.DictReader(file) if row.get("HomeTeam")}
        assert [pair for pair in combinations(clubs, 2) if likeness(*pair)] == [], path
