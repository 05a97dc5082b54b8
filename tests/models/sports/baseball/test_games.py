"""Baseball's rules, alone and through the engine."""

from dataclasses import replace

import pytest

from feeds.kalshi.terms import RULES as KALSHI
from feeds.polymarket.terms import RULES as POLYMARKET
from models.events import BetEntered, GameState, MarketListed, Rules, Terms
from models.markets import TWO_WAY, Pick, spread, total
from models.money.orders import Leg
from models.money.rules import Ending, losing_endings
from models.simulation import BOOKMAKER, EXCHANGE, World
from models.sports import MLB
from models.state import Scoreboard
from models.weights.stoppages import Stoppages
from studies.signals import played
from tests.scripted import Script, at, moneyline, two_sided

RUN_LINE = spread("home", -1.5)
BETS = ((TWO_WAY, "home"), (RUN_LINE, "home"), (total(5.5), "over"), (total(8.5), "under"))
BOOK = Rules()


def state(home, away, inning, half=None, outs=None, bases=None, status="live", seconds=0, **more):
    return GameState(at(seconds), "g", status, home, away, inning, half=half, outs=outs, bases=bases, **more)


def betting(rules):
    """A game under way with a real bet of 10 at evens on each of `BETS`."""
    script = Script("mlb", terms=Terms(rules=rules))
    quotes = [two_sided(market, side, 0.5) for market, _ in BETS for side in market.sides]
    script.send(*script.prices(-60, quotes))
    for number, (market, selection) in enumerate(BETS):
        script.send(BetEntered(at(number - 30), "g", "x", market, selection, odds=2.0, stake=0.01))
    script.send(state(1, 1, 2, "top", 1, 0, seconds=1500))
    return script


def results(script):
    return [bet.result for bet in sorted(script.bets, key=lambda bet: bet.ts_ns)]


def final(home, away, inning):
    return state(home, away, inning, status="final", seconds=9000)


def called_off(**why):
    return GameState(at(9000), "g", "void", **why)


OPEN = ["open"] * 4
SETTLEMENTS = {
    "nine innings": (BOOK, final(5, 2, 9), ["won"] * 4),
    "a walk-off by one loses the run line": (BOOK, final(4, 3, 9), ["won", "lost", "won", "won"]),
    "extra innings count": (KALSHI, final(6, 4, 11), ["won", "won", "won", "lost"]),
    "shortened, at a bookmaker": (BOOK, final(5, 2, 6), ["won", "void", "won", "void"]),
    "shortened after four and a half": (BOOK, final(4, 1, 5), ["won", "void", "void", "void"]),
    "shortened, at Kalshi": (KALSHI, final(5, 2, 6), ["won", "open", "open", "open"]),
    "shortened, at Polymarket": (POLYMARKET, final(2, 5, 8), ["lost", "open", "open", "open"]),
    "stopped before it is official": (BOOK, final(5, 2, 4), OPEN),
    "a tie pays half at Polymarket": (POLYMARKET, final(3, 3, 6), ["part paid", "open", "open", "open"]),
    "suspended": (BOOK, state(5, 2, 7, status="suspended", seconds=9000), OPEN),
    "postponed, at a bookmaker": (BOOK, called_off(ending="postponed"), ["void"] * 4),
    "postponed, at Kalshi": (KALSHI, called_off(ending="postponed"), OPEN),
    "postponed, at Polymarket": (POLYMARKET, called_off(ending="postponed"), OPEN),
}


@pytest.mark.parametrize(("rules", "end", "expected"), SETTLEMENTS.values(), ids=SETTLEMENTS)
def test_bets_settle_by_each_venues_rule(rules, end, expected):
    script = betting(rules)
    script.send(end)
    assert results(script) == expected


@pytest.mark.parametrize("pause", [state(1, 1, 3, status="suspended", seconds=3000), called_off(ending="postponed")])
def test_a_game_that_is_finished_the_next_day_settles_then(pause):
    script = betting(KALSHI)
    script.send(pause)
    script.send(state(5, 2, 8, "top", 0, 0, seconds=90_000))
    script.send(state(5, 2, 9, status="final", seconds=91_000))
    assert results(script) == ["won"] * 4


@pytest.mark.parametrize(("rules", "paid"), [(KALSHI, 0.62), (POLYMARKET, 0.5)], ids=["a fair price", "50-50"])
def test_a_cancelled_game_pays_what_the_venue_says(rules, paid):
    script = betting(rules)
    script.send(called_off())
    payouts = (("home", paid), ("away", 1 - paid))
    script.send(MarketListed(at(9500), "g", "x", TWO_WAY, "closed", script.terms, payouts=payouts))
    assert min(script.bets, key=lambda bet: bet.ts_ns).payout == pytest.approx(20 * paid)


@pytest.mark.parametrize(
    ("market", "other", "loses"), [(RUN_LINE, KALSHI, True), (RUN_LINE, BOOK, False), (TWO_WAY, KALSHI, False)]
)
def test_an_arbitrage_must_survive_a_shortened_game(market, other, loses):
    legs = [
        (Leg(venue, Pick(market, side), False, 2.1, None, 100), Terms(rules=rules))
        for venue, side, rules in (("a", "home", BOOK), ("b", "away", other))
    ]
    assert bool(losing_endings(legs, map(Ending, MLB.odd_endings))) is loses


@pytest.mark.parametrize(
    ("now", "clock", "situation", "outs"),
    [
        (state(0, 0, 1, "top", 0, 0), "Top 1st", "0 out, bases empty", 0),
        (state(0, 0, 3, "bottom", 2, 5), "Bot 3rd", "2 out, on 1st and 3rd", 17),
        (state(0, 0, 7, "top", 3, 0, "break"), "Mid 7th", "", 39),
        (state(0, 0, 11, "bottom", status="break"), "End 11th", "", 66),
        (state(0, 0, 2), "2nd", "", 6),
    ],
)
def test_where_a_game_stands(now, clock, situation, outs):
    assert (MLB.show_clock(now), MLB.situation(now), MLB.progress(now)) == (clock, situation, outs / 54)


@pytest.mark.parametrize(
    ("now", "outdated"),
    [
        (state(1, 0, 4, "top", 2, 1), True),
        (state(1, 0, 4, "top", 1, 3), True),
        (state(1, 0, 4, "bottom"), True),
        (state(1, 0, 4, "top"), False),
        (state(1, 0, 4), False),
    ],
)
def test_an_out_or_a_runner_outdates_a_price_and_a_vaguer_report_does_not(now, outdated):
    assert MLB.outdates(state(1, 0, 4, "top", 1, 1), now) is outdated


def test_the_end_game_starts_sooner_where_the_runners_are_unknown():
    states = (state(1, 0, 6), state(1, 0, 7, "top"), state(1, 0, 8, "top", 1, 0), state(1, 0, 9, "top", 0, 0))
    assert [MLB.is_end_game(now) for now in states] == [False, True, False, True]


def test_what_if_moves_the_runners():
    after = {one.label: one.state for one in MLB.what_ifs(state(0, 0, 4, "bottom", 1, 5))}
    found = {label: (one.home_score, one.outs, one.bases) for label, one in after.items()}
    assert found == {
        "home run": (3, 1, 0),
        "single": (1, 1, 3),
        "out": (0, 2, 5),
        "walk": (0, 1, 7),
        "No run this half": (0, 3, 0),
    }


def merged(*reports):
    board = Scoreboard("g")
    for report in reports:
        board.report(report, MLB)
    return board.now(at(0), MLB).state


def test_the_feed_that_is_further_on_and_knows_more_is_followed():
    detailed = state(1, 0, 5, "bottom", 0, 1, source="espn")
    for other in (state(1, 0, 5, "top", 3, 0, "break", source="p"), state(1, 0, 5, "bottom", source="p")):
        assert merged(detailed, other) == merged(other, detailed) == detailed


def test_an_extra_inning_that_starts_with_no_runner_shows_that_none_will():
    empty, runner = state(2, 2, 10, "top", 0, 0), state(2, 2, 10, "top", 0, 2)
    assert merged(empty, state(2, 3, 10, "top", 1, 0)).playoff is True
    assert merged(runner, state(2, 4, 10, "top", 0, 0)).playoff is False


@pytest.mark.parametrize(("waits", "made_up"), [([60] * 40, True), ([50, 110, 80, 200] * 10, False)])
def test_plays_that_come_like_clockwork_have_made_up_times(waits, made_up):
    stoppages = Stoppages()
    for outs in range(len(waits)):
        stoppages.note(state(0, 0, outs // 3 + 1, "top", outs % 3, 0), at(sum(waits[:outs])))
    assert stoppages.made_up(MLB) is made_up


def test_a_price_from_before_the_last_out_is_not_bet_on():
    script = Script("mlb", model_weight=0.5)
    script.send(*script.prices(-60, moneyline(0.5)))
    script.send(state(0, 0, 7, "bottom", 0, 0, seconds=7000), *script.prices(7000, moneyline(0.58)))
    script.send(state(0, 0, 7, "bottom", 0, 2, seconds=7005))
    assert script.game.estimate.model_home > 0.66 and not script.staked


@pytest.mark.parametrize("lag_s", [(5, 15), (45, 120)])
def test_right_prices_get_no_stakes_however_late_the_score(lag_s):
    world = World(venues=(replace(EXCHANGE, suspend_s=0), BOOKMAKER), score_lag_s=lag_s, step_s=60)
    for match, rows in played("mlb", 3, world):
        game = rows.games[-1]
        assert (game.full_home, game.full_away, game.fault) == (match.turns[-1].home, match.turns[-1].away, None)
        assert any(row.model_home and row.implied_vol for row in rows.estimates) and not rows.bets


def test_real_minute_prices_get_a_model_and_no_bets(shared, inplay):
    files = shared / "markets"
    inplay("replay", files / "mlb_minutes.prices.csv.gz", "--state", files / "mlb_minutes.plays.csv.gz", "--headless")
    counts = "SELECT count(DISTINCT game), (SELECT count(*) FROM bets) FROM estimates WHERE model_home != market_home"
    assert inplay("query", counts, "--format", "csv")[1].split()[-1] == "6,0"
    assert "mlb market's usual price (6 games)" in inplay("fit", "live")[1]


def test_a_doubleheader_in_one_file_is_two_games_and_an_old_inning_does_not_cut_one_short(inplay, tmp_path):
    rows = ["ts,game,sport,home,away,venue,market,selection,odds,status,home_score,away_score,period"]
    for game, hour, final in (("g1", 13, "6,2,"), ("g2", 18, "1,3,6")):
        rows += [
            f"2026-06-30T{hour}:00Z,{game},mlb,Cubs,Mets,book,moneyline,home,1.8,pre,,,",
            f"2026-06-30T{hour}:00Z,{game},mlb,Cubs,Mets,book,moneyline,away,2.1,pre,,,",
            f"2026-06-30T{hour + 1}:30Z,{game},,,,,,,,live,1,2,6",
            f"2026-06-30T{hour + 3}:00Z,{game},,,,,,,,final,{final}",
        ]
    (tmp_path / "day.csv").write_text("\n".join(rows))
    inplay("replay", tmp_path / "day.csv", "--headless")
    out = inplay("query", "SELECT game, home_score, full_home FROM games ORDER BY game", "--format", "csv")[1]
    assert out.split()[1:] == ["g1,6,6", "g2,1,"]
