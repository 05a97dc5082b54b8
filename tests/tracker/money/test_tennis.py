"""Each venue's rule for a tennis match that is not played out, through the real engine."""

import csv
import io

import pytest
from msgspec.structs import replace

from feeds.kalshi.terms import usual_terms as kalshi_terms
from feeds.venues import terms_of
from models.events import BetEntered, GameState, MarketListed, Quote, Terms
from models.markets import SCORE, TWO_WAY, Market, spread, total
from models.simulation import BOOKMAKER, EXCHANGE, World, simulate
from models.sports import TENNIS
from tests.scripted import Script, at, moneyline
from tracker.engine import Engine, EngineSetup

SETS, GAMES, HANDICAP = total(2.5), total(22.5, "games"), spread("home", -1.5)
FIRST_SET, SECOND_SET_GAMES = Market("moneyline", period="first_set"), total(9.5, "second_set")
PRE = GameState(at(-90), "g", "pre", best_of=3)
WALKOVER = replace(PRE, ts_ns=at(0), status="void", ending="walkover", winner="away")
POSTPONED = replace(WALKOVER, ending="postponed", winner=None)


def retired(sets, games):
    """Home retires."""
    ended = replace(WALKOVER, ts_ns=at(5000), status="final", ending="retired", sets=sets)
    return replace(ended, home_games=games[0], away_games=games[1])


EARLY, LATE = retired((), (4, 1)), retired(((6, 4),), (2, 1))
THIRD = retired(((6, 4), (4, 6)), (0, 0))


def terms(venue):
    special = {"kalshi itf": kalshi_terms(TWO_WAY, sport="tennis", league="itf"), "shop": Terms()}
    return special.get(venue) or terms_of(venue, sport="tennis")


def holding(venue, market, selection):
    script = Script("tennis", terms=terms(venue))
    script.send(PRE, *script.prices(-90, [Quote(market, selection, 2.0)], venue))
    script.send(BetEntered(at(-60), "g", venue, market, selection, 2.0, 0.01))
    return script


@pytest.mark.parametrize(("venue", "market", "selection", "ending", "result"), [
    ("polymarket", TWO_WAY, "away", WALKOVER, "part paid"),
    ("polymarket", TWO_WAY, "away", EARLY, "won"),
    ("polymarket", TWO_WAY, "home", LATE, "lost"),
    ("polymarket", SETS, "over", THIRD, "part paid"),
    ("polymarket", HANDICAP, "away", LATE, "part paid"),
    ("polymarket", SECOND_SET_GAMES, "over", LATE, "part paid"),
    ("polymarket", SECOND_SET_GAMES, "over", THIRD, "won"),
    ("polymarket", SECOND_SET_GAMES, "over", replace(THIRD, sets=None), "open"),
    ("polymarket", TWO_WAY, "away", replace(LATE, winner=None), "open"),
    ("polymarket", TWO_WAY, "away", POSTPONED, "open"),
    ("kalshi", TWO_WAY, "away", WALKOVER, "open"),
    ("kalshi itf", TWO_WAY, "home", WALKOVER, "part paid"),
    ("kalshi", TWO_WAY, "away", EARLY, "won"),
    ("kalshi", GAMES, "under", LATE, "open"),
    ("kalshi", TWO_WAY, "away", POSTPONED, "open"),
    ("betfair", TWO_WAY, "away", WALKOVER, "void"),
    ("betfair", TWO_WAY, "away", EARLY, "void"),
    ("betfair", TWO_WAY, "away", LATE, "won"),
    ("betfair", TWO_WAY, "away", replace(LATE, sets=None), "open"),
    ("betfair", GAMES, "under", LATE, "void"),
    ("betfair", GAMES, "under", THIRD, "lost"),  # 20 played, and at least six to come
    ("betfair", SETS, "over", THIRD, "won"),
    ("betfair", SCORE, "0-2", LATE, "void"),
    ("betfair", FIRST_SET, "home", LATE, "won"),
    ("betfair", FIRST_SET, "home", EARLY, "void"),
    ("shop", TWO_WAY, "away", WALKOVER, "void"),
    ("shop", TWO_WAY, "away", LATE, "open"),
])  # fmt: skip
def test_each_venue_settles_by_its_own_rule(venue, market, selection, ending, result):
    script = holding(venue, market, selection)
    script.send(ending)
    (bet,) = script.bets
    assert bet.result == result and (result != "part paid" or bet.paid == 0.5)


@pytest.mark.parametrize(("venue", "ending", "paid"), [
    ("polymarket", WALKOVER, 1), ("kalshi", WALKOVER, 0.37), ("polymarket", POSTPONED, 0.5),
])  # fmt: skip
def test_the_venues_own_payout_overrules_its_usual_rule(venue, ending, paid):
    script = holding(venue, TWO_WAY, "away")
    script.send(ending)
    script.send(MarketListed(at(9000), "g", venue, TWO_WAY, "closed", payouts=(("away", paid), ("home", 1 - paid))))
    assert (script.bets[0].paid, script.bets[0].settled_by) == (paid, "venue")


@pytest.mark.parametrize(("other", "sets", "found"), [
    ("betfair", None, False), ("betfair", (0, 0), False), ("betfair", (1, 0), True),
    ("kalshi", None, False), ("kalshi", (0, 0), True), ("shop", (1, 0), False),
])  # fmt: skip
def test_an_arbitrage_against_polymarket_needs_rules_that_agree_on_what_can_still_happen(other, sets, found):
    script = Script("tennis")
    state = PRE if sets is None else GameState(at(-90), "g", "live", *sets, home_games=1, away_games=1, best_of=3)
    for seconds in (-90, -85, -80):
        events = [replace(state, ts_ns=at(seconds))]
        for venue, chance in (("polymarket", 0.66), (other, 0.72)):
            script.terms = replace(terms(venue), fee_rate=0.0, commission=0.0)
            events += script.prices(seconds, moneyline(chance, size=500), venue)
        script.send(*events)
    assert any(row.ground == "arbitrage" for row in script.rows.signals) == found


def test_right_generated_prices_get_no_stakes():
    engine = Engine(EngineSetup())
    for _, ticks in simulate(TENNIS, 3, World(venues=(EXCHANGE, BOOKMAKER), step_s=45)):
        for tick in ticks:
            engine.process(tick)
    assert sum(row.serve_home is not None for row in engine.rows.estimates) > 300
    assert not engine.rows.bets


TICKS = """ts,game,sport,home,away,venue,market,selection,line,odds,\
status,home_score,away_score,home_games,away_games,best_of
2026-05-01T11:59:00Z,m,tennis,Ann,Bea,shop,moneyline,home,,1.4,pre,,,,,
2026-05-01T11:59:00Z,m,,,,shop,moneyline,away,,3.0,pre,,,,,
2026-05-01T11:59:00Z,m,,,,shop,total,over,21.5,1.9,pre,,,,,
2026-05-01T12:00:00Z,m,,,,shop,moneyline,home,,1.4,live,0,0,0,0,3
2026-05-01T12:00:00Z,m,,,,shop,moneyline,away,,3.0,live,0,0,0,0,3
2026-05-01T12:30:00Z,m,,,,,,,,,final,0,0,5,2,3
"""


def test_a_tick_file_that_ends_mid_set_is_a_retirement_for_a_bet_added_later(inplay, tmp_path):
    def column(query):
        return [row[0] for row in csv.reader(io.StringIO(inplay("query", query, "--format", "csv")[1]))][1:]

    (tmp_path / "m.csv").write_text(TICKS)
    assert inplay("replay", tmp_path / "m.csv")[0] == 0
    assert column("SELECT DISTINCT period FROM quotes WHERE market = 'total'") == ["games"]
    first = "SELECT model_home - market_home FROM estimates WHERE hour(ts AT TIME ZONE 'UTC') = 12 ORDER BY ts"
    assert float(column(first)[0]) == pytest.approx(0, abs=0.002)  # though the format came only with the start
    for venue in ("betfair", "polymarket"):
        words = ("m", "moneyline", "home", "--odds", 1.4, "--stake", 10, "--at", "2026-05-01T11:59:30Z")
        assert inplay("bet", "add", *words, "--venue", venue)[0] == 0
    assert column("SELECT result FROM bets ORDER BY venue") == ["void", "open"]
