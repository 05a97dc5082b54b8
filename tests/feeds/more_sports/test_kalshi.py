"""Hockey, baseball and tennis on Kalshi, and leagues of which nothing is known."""

import pytest

from models.events import Damage, GameListed, GameState, MarketListed
from models.markets import SCORE, TWO_WAY, Market, spread, total
from models.times import HOUR_NS
from tests.feeds.more_sports.reading import START, fields, markets, real
from tests.feeds.tapes import NOW, Tape, afternoon, backs
from tests.servers import kalshi
from tests.servers.base import point_at, running, until


def kalshi_state(tape, details):
    return tape.play("scores", {"live_datas": [{"milestone_id": "m1", "details": details}]}).of(GameState)[0]


def kalshi_teams(series, suffix=kalshi.GAME):
    return [kalshi.contract(f"{series}-{suffix}-{name[:3].upper()}", name) for name in ("Alton", "Brill")]


def kalshi_match(first="a", second="b", **details):
    tape, players = Tape("kalshi"), kalshi_teams("KXATPMATCH")
    for one, player in zip(players, (first, second), strict=True):
        one["custom_strike"] = {"tennis_competitor": player}
    page = kalshi.page(START, *players)
    page["milestones"][0]["details"] = {"first_competitor_id": first, "second_competitor_id": second, **details}
    tape.play("events atp MATCH", page)
    return tape


def test_hockey_and_baseball_on_kalshi():
    tape = Tape("kalshi")
    tape.play("events nhl GAME", kalshi.page(START, *kalshi_teams("KXNHLGAME")))
    assert fields(kalshi_state(tape, kalshi.PLAYING), "period elapsed_s") == (3, 3449)
    tape = Tape("kalshi")
    tape.play("events mlb GAME", kalshi.page(START, *kalshi_teams("KXMLBGAME")))
    details = kalshi.PLAYING | {"inning": 7, "inning_half": 2, "outs": 1, "bases": [True, False, True]}
    assert fields(kalshi_state(tape, details), "period half outs bases elapsed_s") == (7, "bottom", 1, 5, None)


def test_the_games_of_a_doubleheader_on_kalshi_are_placed_by_their_tickers():
    tape = Tape("kalshi")
    for number in (1, 2):
        page = kalshi.page(NOW + number * HOUR_NS, *kalshi_teams("KXMLBGAME", f"{kalshi.GAME}G{number}"))
        page["milestones"][0] |= {"id": f"m{number}", "details": None}
        tape.play("events mlb GAME", page)
    assert [listing.home for listing in tape.heard.of(GameListed)] == ["Brill", "Brill"]


def test_tennis_markets_and_a_retirement_on_kalshi():
    tape, game = kalshi_match(), kalshi.GAME
    first = {"custom_strike": {"tennis_competitor": "a"}}
    for kind, contract in {
        "GTOTAL": kalshi.contract(f"KXATPGTOTAL-{game}-23", None, 22.5),
        "GSPREAD": kalshi.contract(f"KXATPGSPREAD-{game}-ALT4", None, 3.5) | first,
        "EXACTMATCH": kalshi.contract(f"KXATPEXACTMATCH-{game}-BRI21"),
        "SETWINNER": kalshi.contract(f"KXATPSETWINNER-{game}-2-ALT") | first,
    }.items():
        tape.play(f"events atp {kind}", kalshi.page(START, contract))
    sets = Market("moneyline", period="second_set")
    assert markets(tape.heard) == {TWO_WAY, total(22.5, "games"), spread("home", -3.5, "games"), SCORE, sets}
    assert [one.selections for one in tape.heard.of(MarketListed) if one.market == SCORE] == [("1-2",)]
    games = {"competitor1_round_scores": [{"score": 2}], "competitor2_round_scores": [{"score": 4}]}
    details = {"widget_status": "finished", "match_status": "retired", "winner": "b", **games}
    state = kalshi_state(tape, details | {"competitor1_id": "b", "competitor2_id": "a"})
    assert fields(state, "status ending winner home_score home_games") == ("final", "retired", "away", None, 4)


def test_real_tennis_on_kalshi(shared):
    milestone = real(shared, "kalshi/tennis_milestone_2026-10-24")["milestones"][0]["details"]
    found = []
    for report in real(shared, "kalshi/tennis_live_data_2026-10-24")["live_datas"]:
        details = report["details"]
        known = {name: milestone[name] for name in ("best_of", "tournament_name", "round")}
        found.append(kalshi_state(kalshi_match(details["competitor1_id"], details["competitor2_id"], **known), details))
    assert [
        fields(state, "status home_score home_games away_games home_points away_points server") for state in found
    ] == [
        ("live", 1, 0, 0, "0", "0", "away"),
        ("live", 0, 3, 5, "40", "AD", "away"),
        ("live", 0, 5, 4, "15", "30", "home"),
        ("pre", None, None, None, None, None, None),
    ]
    assert {fields(state, "best_of final_set") for state in found} == {(3, "tiebreak7")}


def test_real_baseball_and_hockey_contracts_on_kalshi(shared):
    tape, listed = Tape("kalshi"), real(shared, "kalshi/mlb_and_ncaaf_events_2026-08")["events"]
    _, winner, totals, spreads = listed
    milestone = {
        "id": "m1",
        "start_date": "2027-01-02T19:00Z",
        "related_event_tickers": [e["event_ticker"] for e in listed],
    }
    for kind, one in (("GAME", winner), ("TOTAL", totals)):
        tape.play(f"events mlb {kind}", {"events": [one, spreads], "milestones": [milestone]})
    assert fields(tape.heard[0], "home away") == ("San Diego", "Houston")
    assert {TWO_WAY, total(1.5), total(8.5)} <= markets(tape.heard)
    assert tape.heard.of(MarketListed)[0].terms.fee_rate == 0.035

    milestone = real(shared, "kalshi/nhl_milestone_2026-10") | {"start_date": "2027-01-02T19:00Z"}
    (line,), (settled,) = (
        real(shared, f"kalshi/nhl_{name}")["markets"] for name in ("spread_2026-09", "total_settled_2026-06")
    )
    sides = {"PIT": milestone["details"]["away_team_id"], "UTA": milestone["details"]["home_team_id"]}
    line["custom_strike"] = {"hockey_team": sides["UTA"]}
    teams = [
        kalshi.contract(f"KXNHLGAME-26OCT19PITUTA-{c}", c) | {"custom_strike": {"hockey_team": i}}
        for c, i in sides.items()
    ]
    tape = Tape("kalshi")
    for kind, contracts in (("GAME", teams), ("SPREAD", [line]), ("TOTAL", [settled])):
        one = {"event_ticker": f"KXNHL{kind}-26OCT19PITUTA", "markets": contracts}
        tape.play(f"events nhl {kind}", {"events": [one], "milestones": [milestone]})
    assert markets(tape.heard) == {TWO_WAY, spread("home", -2.5), total(9.5)}
    assert tape.heard.of(MarketListed)[-1].results and not tape.heard.of(Damage)


@pytest.mark.parametrize("name", ["KXLIIGAGAME", "liiga"])
async def test_a_league_with_no_row_is_followed_on_kalshi(monkeypatch, name):
    clock = afternoon(40)
    async with kalshi.Kalshi(clock) as server:
        point_at(monkeypatch, server)
        server.start_ns, server.contracts = clock.now_ns(), {one["ticker"]: one for one in kalshi_teams("KXLIIGAGAME")}
        server.tops = dict.fromkeys(server.contracts, (0.48, 0.5))
        async with running("kalshi", clock, [name]) as run:
            await until(lambda: backs(run.events))
    assert fields(run.events.of(GameListed)[0], "league home") == (name.lower(), "Brill")
    assert backs(run.events) == {(TWO_WAY, "home"): 2.0, (TWO_WAY, "away"): 2.0}
