"""The readers of past games, on captured replies."""

import gzip
import json
from datetime import date, timedelta

import msgspec
import pytest

from feeds.espn import past as espn
from feeds.espn import past_plays
from feeds.kalshi import past_replies as kalshi
from feeds.live.leagues import LEAGUES
from feeds.live.reading import iso_time, time_ns
from feeds.nflverse import past as nflverse
from feeds.past.games import PastGame, Reason, Skipped
from feeds.past.prices import Sample
from feeds.polymarket import past as polymarket
from feeds.polymarket.wire import History
from models.events import SECOND_NS, GameListed, GameState
from tests.servers.past import parquet
from tracker.download.joining import join_games


@pytest.fixture
def load(shared):
    def read(name):
        data = (shared / "past-games" / name).read_bytes()
        return json.loads(gzip.decompress(data) if name.endswith(".gz") else data)

    return read


def as_wire(value, kind):
    return msgspec.json.decode(json.dumps(value), type=kind, strict=False)


def game(sport, start):
    return PastGame(listing=GameListed(0, "g", sport, "A", "B", sport, time_ns(start)))


def nfl_games(load):
    events = as_wire(load("polymarket/gamma_closed_nfl_2025.json.gz"), list[msgspec.Raw])
    days = [polymarket.read_games(events, LEAGUES["nfl"], date(2025, 9, 4) + timedelta(n)) for n in range(11)]
    assert not any(day.unreadable for day in days)
    return [one for day in days for one in day.games]


def test_gammas_closed_games_have_their_sides_results_and_no_fee(load):
    games = nfl_games(load)
    assert len(games) == 20
    first = games[0]
    assert (first.listing.home, first.listing.away) == ("Eagles", "Cowboys")
    assert (first.final.home_score, first.final.away_score) == (24, 20)
    assert iso_time(first.closed_ns) == "2025-09-05T06:29:40Z"
    for one in games:
        (moneyline,) = (contract for contract in one.contracts.values() if contract.market.kind == "moneyline")
        assert (moneyline.selection, moneyline.payout) == ("away", one.final.away_score > one.final.home_score)
        assert {contract.terms.fee_rate for contract in one.contracts.values()} == {0}


def test_polymarkets_two_histories(load):
    points = as_wire(load("polymarket/clob_prices_history_daily.json"), History).history
    assert polymarket.offers(points, 0.01)[0] == Sample(1781827225 * SECOND_NS, 0.045, 0.065)
    buckets = as_wire(load("polymarket/v2_prices_history.json"), polymarket.Buckets)
    assert [(point.t, point.p) for point in buckets.minute_points] == [
        (1789295160, 0.34),
        (1789295220, 0.34),
    ]


def test_kalshis_three_spellings_of_a_candle(load):
    def first(candles):
        return kalshi.samples_of(as_wire(candles, list[kalshi.Candle]))[0]

    cents = load("kalshi/candles_cents_2025_nfl_dal_phi.json.gz")["team_markets"]["DAL"]["candlesticks"]["candlesticks"]
    assert first(cents) == Sample(1757028000 * SECOND_NS, 0.21, 0.22)
    for side in ("yes_bid", "yes_ask"):
        del cents[0][side]["close_dollars"]
    assert first(cents) == Sample(1757028000 * SECOND_NS, 0.21, 0.22)
    recent = load("kalshi/candles_live_2026_mlb.json.gz")["markets"]["KXMLBGAME-26AUG071840TORPHI-TOR"]
    assert first(recent["candlesticks"]) == Sample(1786137900 * SECOND_NS, 0.33, 0.34)
    assert first(load("kalshi/historical_candles_daily.json")["candlesticks"]) == Sample(
        1786593600 * SECOND_NS, 0, 0.01
    )


def test_kalshis_cutoff_is_text_and_its_settled_markets_have_a_close(load):
    cutoff = as_wire(load("kalshi/historical_cutoff.json"), kalshi.Cutoff)
    assert time_ns(cutoff.market_settled_ts) == 1787443200 * SECOND_NS
    markets = as_wire(load("kalshi/markets_settled.json.gz")["markets"], list[kalshi.Settlement])
    assert markets[0].traded and all(time_ns(market.close_time) for market in markets)


def test_kalshis_plays_run_newest_first(load):
    stats = as_wire(load("kalshi/nba_atl_orl_game_stats.json.gz"), kalshi.GameStats)
    states = kalshi.read_plays(stats, game("nba", "2026-04-01T23:00Z"))
    last = states[-1]
    assert (last.ts_ns // SECOND_NS, last.status, last.home_score, last.away_score) == (1775093581, "final", 101, 130)
    assert (states[-2].ts_ns // SECOND_NS, states[-2].elapsed_s) == (1775093554, pytest.approx(2880 - 22.6))
    assert (states[0].period, states[0].home_score, len(states) > 300) == (1, 0, True)


def test_espns_scoreboard_of_a_past_day(load):
    events = as_wire(load("espn/nba_scoreboard_20241201.json.gz")["events"], list[msgspec.Raw])
    games = espn.read_games(events, LEAGUES["nba"], date(2024, 12, 1)).games
    assert len(games) == len(events) > 5 and all(one.final.home_score > 70 for one in games)


def test_espns_plays_keep_their_order_through_backward_stamps(load):
    summary = load("espn/nba_summary_401585607.json.gz")
    final = GameState(0, "g", "final", 111, 96, 4)
    states = past_plays.read_plays(as_wire(summary, past_plays.Summary), game("nba", "2024-03-17T22:00Z"), final)
    assert (iso_time(states[0].ts_ns), iso_time(states[-1].ts_ns)) == ("2024-03-17T22:10:44Z", "2024-03-18T00:21:17Z")
    assert [state.ts_ns for state in states] == sorted({state.ts_ns for state in states})
    for side, key in (("home_score", "homeScore"), ("away_score", "awayScore")):
        assert [getattr(state, side) for state in states] == sorted(getattr(state, side) for state in states)
        for state in states:
            logged = [play[key] for play in summary["plays"] if time_ns(play["wallclock"]) <= state.ts_ns]
            assert max(logged) - 3 <= getattr(state, side) <= max(logged)


def test_a_college_game_with_logging_times_is_refused(load):
    summary = as_wire({"drives": load("espn/cfb_401628455_bad_wallclock.json.gz")["drives"]}, past_plays.Summary)
    with pytest.raises(Skipped) as raised:
        past_plays.read_plays(summary, game("ncaaf", "2024-08-31T19:30Z"), GameState(0, "g", "final", 52, 6))
    assert raised.value.reason is Reason.BAD_TIMES


def test_the_leagues_own_stamps_in_nflverses_columns_join_polymarkets_game(load):
    """No nflverse file was captured. It is built from this feed."""
    points, score, rows = {"TOUCHDOWN": 6, "PAT": 1, "FIELD_GOAL": 3}, {"PHI": 0, "DAL": 0}, []
    feed = load("nfl/league_feed_2025_01_DAL_PHI.json.gz")
    for play in feed["driveChart"]["plays"]:
        if play["playScored"]:
            score["PHI" if play["scoringTeamId"] == feed["homeTeam"]["id"] else "DAL"] += points[
                play["scoringPlayType"]
            ]
        if play["playType"] not in ("TIMEOUT", "COMMENT") and not play["playDeleted"]:
            row = dict.fromkeys(nflverse.Row.__struct_fields__, 0)
            row |= {"game_id": "2025_01_DAL_PHI", "home_team": "PHI", "away_team": "DAL", "posteam": "DAL"}
            row |= {"home_score": 24, "away_score": 20, "time_of_day": play["playStartTime"], "qtr": play["quarter"]}
            rows.append(row | {"posteam_score_post": score["DAL"], "defteam_score_post": score["PHI"]})
    (logged,) = nflverse.read_games(nflverse.read_rows(parquet(rows)), LEAGUES["nfl"])
    states = nflverse.read_plays(logged)
    assert list(dict.fromkeys((s.home_score, s.away_score) for s in states))[:4] == [(0, 0), (0, 6), (0, 7), (6, 7)]
    assert (states[-1].status, states[-1].home_score, states[-1].away_score) == ("final", 24, 20)
    joined = join_games({"nflverse": [logged], "polymarket": nfl_games(load)}, ["polymarket"], [], {})
    assert (len(joined), list(joined[0].listed)) == (20, ["nflverse", "polymarket"])
