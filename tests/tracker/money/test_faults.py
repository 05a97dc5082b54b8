"""Ways in which money was once booked wrongly, each through the real engine, with its right value worked by hand."""

import json

import pytest
from msgspec.structs import replace

from feeds.common.contracts import contract_quote
from feeds.venues import terms_of
from models.events import BetEntered, Doubt, MarketListed, Quote, Terms
from models.markets import REGULATION, TWO_WAY, total
from models.signals.policy import Staking
from models.strategy import Order, Strategy
from models.times import DAY_NS, HOUR_NS
from tests.feeds.betfair.messages import close, decode, define, message
from tests.feeds.tapes import NOW, Tape
from tests.scripted import Script, at, moneyline
from tests.servers import kalshi, oddsapi, polymarket
from tracker.engine import Engine, EngineSetup

OVER_2_5 = total(2.5)


def outcomes(engine):
    latest = {row.bet: row for row in engine.rows.bets}.values()
    return [(row.result, None if row.profit is None else round(row.profit * row.bankroll, 2)) for row in latest]


def ordering(*orders, sport="darts", terms=None, **staking):
    """A game in which a strategy sends these orders once, as soon as there is a price."""

    def once(game):
        if game.price(orders[0].market, orders[0].selection) and not game.memory:
            game.memory["sent"] = True
            yield from orders

    engine = Engine(EngineSetup(staking=Staking(**staking)), [Strategy("mine", once)], built_in=())
    return Script(sport, terms=terms or Terms(), engine=engine)


def holding(market, selection, sport="soccer", odds=2.0, venue="shop"):
    script = Script(sport)
    script.send(BetEntered(at(-60), "g", venue, market, selection, odds, 0.01))
    return script


def restarted(script, sport, game="g"):
    setup = EngineSetup(staking=script.engine.setup.staking, open_bets=tuple(script.bets))
    return Script(sport, game, engine=Engine(setup))


class Following:
    """A live feed's decoder and the engine, with 100 on the home side at the feed's venue."""

    def __init__(self, feed, channel, listing, odds):
        self.tape, self.engine = Tape(feed), Engine()
        self.play(channel, listing)
        (game,) = self.engine.games
        self.engine.process([BetEntered(NOW, game, feed, TWO_WAY, "home", odds, 0.1)])

    def play(self, channel, payload):
        self.engine.process(self.tape.play(channel, payload))

    def wait(self, duration_ns):
        if events := self.tape.wait(duration_ns // 10**9):
            self.engine.process(events)


# Payouts


@pytest.mark.parametrize(
    ("price", "paid", "before_fees"), [(0.2, 0.3, 50), (0.2, 0.5, 150), (0.9, 0.5, -44.44), (0.2, 0.2, 0)]
)
def test_a_kalshi_contract_that_pays_neither_0_nor_1(price, paid, before_fees):
    teams = kalshi.usual_contracts()
    run = Following(
        "kalshi", "events nba GAME", kalshi.page(NOW + HOUR_NS, teams[kalshi.ALTON], teams[kalshi.BRILL]), 1 / price
    )
    values = {kalshi.BRILL: paid, kalshi.ALTON: 1 - paid}
    settled = [
        kalshi.contract(ticker, status="finalized", result="scalar", settlement_value_dollars=f"{value:.4f}")
        for ticker, value in values.items()
    ]
    run.play("statuses", {"markets": settled})
    assert outcomes(run.engine) == [("part paid", pytest.approx(before_fees - 7 * (1 - price), abs=0.011))]


@pytest.mark.parametrize(("paid", "outcome"), [((1, 0), ("lost", -102.25)), ((0.5, 0.5), ("part paid", 97.75))])
def test_a_postponed_polymarket_game_is_open_until_it_is_resolved(paid, outcome):
    game = polymarket.us_game(NOW + HOUR_NS)
    run = Following(
        "polymarket", "events nba", {"events": [game]}, odds=4.0
    )  # 400 contracts, and a fee of 0.03 x 400 x 0.25 x 0.75
    run.play("scores", polymarket.score("", "", "", status="Postponed", live=False))
    assert next(iter(run.engine.games.values())).state.status == "void"
    run.wait(DAY_NS // 2)
    assert outcomes(run.engine) == [("open", None)]
    run.play("events nba", {"events": [polymarket.resolved(game, *paid)]})
    assert outcomes(run.engine) == [outcome]


def test_a_betfair_dead_heat_pays_half_the_stake_at_full_odds():
    engine, afl = Engine(), {"eventTypeId": "61420", "marketBaseRate": 2}
    events = decode(message(define("1.1", 7, 8, **afl)), message(close("1.1", "WINNER", "WINNER", **afl)))
    ending = [event for event in events if getattr(event, "status", "") in ("closed", "final")]
    engine.process([event for event in events if event not in ending])
    engine.process([BetEntered(events[0].ts_ns, events[0].game, "betfair", TWO_WAY, "away", 6.0, 0.02)])
    engine.process(ending)
    assert outcomes(engine) == [("part paid", (10 * 6 - 20) * 0.98)]


# Which score settles


def test_a_final_that_the_odds_api_corrects_settles_again():
    def scores(score, completed=True):
        return [oddsapi.match(NOW - 3 * HOUR_NS, "americanfootball_nfl", score, completed)]

    run = Following("oddsapi", "scores nfl", scores((15, 22), completed=False), odds=3.0)
    run.play("scores nfl", scores((22, 22)))
    assert outcomes(run.engine) == [("push", 0)]
    run.wait(HOUR_NS // 30)
    run.play("scores nfl", scores((23, 22)))
    assert outcomes(run.engine) == [("won", 200)]


@pytest.mark.parametrize(("reports", "result"), [
    pytest.param([("live", (1, 0), 2, 4000), ("final", (2, 1), 4, 7200)], "open", id="last seen in the 67th minute"),
    pytest.param([("live", (2, 1), 3, 6000), ("final", (2, 1), 4, 7200)], "open", id="first seen in extra time"),
    pytest.param([("live", (0, 0), 1, 60), ("live", (0, 0), 3, 70), ("live", (0, 0), 1, 80),
                  ("live", (2, 0), 2, 5000), ("final", (2, 0), 2, 5600)], "won", id="one stray period 3"),
])  # fmt: skip
def test_soccer_settles_only_on_a_90_minute_score_that_was_seen(reports, result):
    script = holding(total(1.5), "over")
    for status, score, period, elapsed in reports:
        script.send(script.state(elapsed + 10, status, score, period, elapsed))
    assert {row.result for row in script.rows.bets} == {"open", result}
    script.send(MarketListed(at(9000), "g", "shop", total(1.5), "closed", results=(("over", 1), ("under", -1))))
    assert script.bets[0].result == "won"


@pytest.mark.parametrize(("sport", "market", "selection", "reports", "result"), [
    ("soccer", total(1.5, "first_half"), "over",
     [("break", (0, 0), 1, 2800), ("live", (0, 0), 2, 2710), ("final", (2, 1), 2, 5600)], "lost"),
    ("nba", REGULATION, "draw",
     [("break", (99, 99), 4, 2880), ("live", (99, 99), 5, 2881), ("final", (110, 104), 5, 3180)], "won"),
])  # fmt: skip
def test_a_bet_keeps_its_period_through_a_restart(sport, market, selection, reports, result):
    script = restarted(holding(market, selection, sport), sport)
    for number, report in enumerate(reports):
        script.send(script.state(3000 + 600 * number, *report))
    assert script.bets[0].result == result


def test_a_bet_elsewhere_on_a_game_with_no_score_settles_on_the_exchanges_winner():
    script = holding(TWO_WAY, "away", "darts", odds=2.5)
    script.send(MarketListed(at(9000), "g", "x", TWO_WAY, "closed", results=(("home", -1), ("away", 1))))
    assert outcomes(script.engine) == [("won", 15)]


def test_a_retirement_leaves_a_bet_to_its_own_venue():
    script = holding(TWO_WAY, "away", "tennis")
    script.send(replace(script.state(900, "final", (None, None)), ending="retired", winner="away"))
    script.send(MarketListed(at(990), "g", "x", TWO_WAY, "closed", results=(("home", -1), ("away", 1))))
    assert outcomes(script.engine) == [("open", None)]


def test_a_disputed_score_settles_nothing_until_the_feeds_agree():
    script = holding(TWO_WAY, "home", "nba")
    script.send(
        *(
            script.state(9000, "final", score, 4, 2880, source=name)
            for name, score in (("a", (99, 98)), ("b", (98, 99)))
        )
    )
    assert outcomes(script.engine) == [("open", None)]
    script.send(script.state(9060, "final", (99, 98), 4, 2880, source="b"))
    assert outcomes(script.engine) == [("won", 10)]


def test_a_score_that_the_prices_contradict_settles_nothing():
    script = holding(TWO_WAY, "home", "nba")
    script.send(*script.prices(-60, moneyline(0.5)))
    for step in range(12):  # the home side is said to be 18 up, and is priced as if 18 down
        script.tick(2000 + 30 * step, moneyline(0.02 + step / 2000), score=(78 + step, 60 + step), period=3)
    script.send(script.state(9000, "final", (110, 92), 4, 2880))
    assert script.game.row.fault and outcomes(script.engine) == [("open", None)]


def test_a_doubtful_join_lets_neither_the_score_nor_another_venue_settle():
    script = holding(TWO_WAY, "home", "nba")
    script.send(Doubt(at(0), "g", "join", "two games fit"), script.state(9000, "final", (99, 98), 4, 2880))
    script.send(MarketListed(at(9001), "g", "x", TWO_WAY, "closed", results=(("home", 1), ("away", -1))))
    assert outcomes(script.engine) == [("open", None)]


# Fills


def test_one_book_is_filled_once_under_its_two_names():
    orders = Order(OVER_2_5, "over", stake=100), Order(OVER_2_5, "under", stake=100, side="lay")
    script = ordering(*orders, terms=terms_of("polymarket", OVER_2_5))
    quotes = [
        contract_quote(OVER_2_5, "over", (0.4, 9, 0.42, 50)),
        contract_quote(OVER_2_5, "under", (0.58, 50, 0.6, 9)),
    ]
    for seconds in (0, 10):
        script.send(*script.prices(seconds, quotes))
    assert [position.stake for position in script.game.positions] == [pytest.approx(21)]


@pytest.mark.parametrize(("terms", "setting", "profit"), [
    pytest.param(Terms(), None, 15, id="the price then on offer"),
    pytest.param(Terms(exchange=True, commission=0.05), None, 14.25, id="commission"),
    pytest.param(Terms(exchange=True, commission=0.05), 0.02, 14.70, id="the commission setting"),
    pytest.param(terms_of("kalshi"), 0.02, 10 / (0.4 + 0.07 * 0.4 * 0.6) - 10, id="a fee"),
    pytest.param(terms_of("polymarket", at_ns=at(0)), 0.02, 15, id="contracts from before there was a fee"),
])  # fmt: skip
def test_a_paper_bet_gets_the_better_price_and_pays_its_fees(terms, setting, profit):
    script = ordering(Order("moneyline", "home", stake=10), terms=terms, commission=setting)
    for seconds, odds in ((0, 2.0), (10, 2.5)):
        script.send(*script.prices(seconds, [Quote(TWO_WAY, "home", odds, odds + 0.02)]))
    script.send(script.state(900, "final", (3, 1)))
    assert outcomes(script.engine) == [("won", round(profit, 2))]


def test_the_overall_cap_is_still_full_after_a_restart():
    def tempted(script):
        for seconds in (-600, -590):
            for venue, home, away in (("a", 2.1, 1.75), ("b", 1.75, 2.1)):
                script.send(
                    *script.prices(seconds, [Quote(TWO_WAY, "home", home), Quote(TWO_WAY, "away", away)], venue)
                )
        return script

    first = tempted(Script("darts", terms=Terms(), total_cap=0.01, kelly_fraction=1.0))
    assert first.at_risk == pytest.approx(0.01)
    second = restarted(first, "darts", game="another")
    second.terms = Terms()
    assert tempted(second).at_risk == 0 and "covered or capped" in second.reasons


# Tick files


@pytest.fixture
def replayed(inplay):
    def bets(*paths):
        assert inplay("replay", *paths, "--headless")[0] == 0
        query = "SELECT *, stake * bankroll AS money, profit * bankroll AS made FROM bets ORDER BY venue"
        return json.loads(inplay("query", query, "--format", "json")[1])

    return bets


def tick_file(path, *minutes):
    """Each minute's moneylines, as {venue: ((home back, lay), (away back, lay))}, and then an away win."""
    lines = ["ts,game,sport,venue,market,selection,odds,lay,size,home_score,away_score,status"]
    for minute, venues in enumerate(minutes):
        for venue, prices in venues.items():
            for side, (back, lay) in zip(TWO_WAY.sides, prices, strict=True):
                lines.append(f"2026-10-03T18:{minute:02}Z,g,nba,{venue},moneyline,{side},{back},{lay},800,,,pre")
    path.write_text("\n".join([*lines, "2026-10-03T23:00Z,g,nba,,,,,,,88,101,final\n"]))
    return path


def arbitrage(bets):
    return [bet for bet in bets if bet["ground"] == "arbitrage"]


@pytest.mark.parametrize(("venue", "legs"), [("kalshi", 0), ("a free exchange", 2)])
def test_a_venues_fee_applies_in_a_tick_file(replayed, tmp_path, venue, legs):
    """1/2.06 + 1/2.0 is 0.9854, and Kalshi's fee of 0.0175 takes it past 1."""
    prices = {venue: ((2.06, 2.1), (1.9, 1.94)), "shop": ((1.85, ""), (2.0, ""))}
    assert len(arbitrage(replayed(tick_file(tmp_path / "fee.csv", *[prices] * 3)))) == legs


def test_an_arbitrage_completes_when_one_leg_has_moved_a_little(replayed, tmp_path):
    minutes = [{"a": ((2.2, ""), (1.7, "")), "b": ((1.8, ""), (away, ""))} for away in (2.0, 1.97, 1.97)]
    legs = arbitrage(replayed(tick_file(tmp_path / "moved.csv", *minutes)))
    assert [leg["odds"] for leg in legs] == [2.2, 1.97]
    assert sum(leg["made"] for leg in legs) / sum(leg["money"] for leg in legs) == pytest.approx(
        1 / (1 / 2.2 + 1 / 1.97) - 1
    )


def test_prices_that_never_move_show_no_move_after_a_bet(replayed, tmp_path):
    prices = {"a": ((1.8, 1.84), (2.2, 2.25)), "b": ((1.62, 1.65), (2.55, 2.6))}
    bets = replayed(tick_file(tmp_path / "flat.csv", *[prices] * 9))
    assert len(bets) >= 2 and {(bet["move_1m"], bet["move_5m"]) for bet in bets} == {(0, 0)}


def test_a_real_bet_shows_its_contracts_cost_fee_and_expected_profit():
    script = Script("nfl", terms=terms_of("kalshi"))
    script.send(
        *script.prices(-600, moneyline(0.56), "kalshi"),
        BetEntered(at(-600), "g", "kalshi", TWO_WAY, "home", 1 / 0.57, 0.285),
    )
    (bet,) = script.bets
    assert (bet.contracts, bet.cost, bet.fee) == pytest.approx((500, 285, 8.58), abs=0.005)
    assert (bet.fair_prob * bet.net_odds - 1) * bet.stake * bet.bankroll == pytest.approx(280 - 293.58, abs=0.05)


@pytest.mark.parametrize(("files", "check"), [
    ("arb_one_leg.csv",
     lambda bets: sum(b["made"] for b in bets) / sum(b["money"] for b in bets) == pytest.approx(0.0475, abs=1e-4)),
    ("dead_heat.jsonl dead_heat_book.csv",
     lambda bets: bets[0]["made"] == pytest.approx(1.5 * bets[0]["money"] * 0.95)),
    ("extra_time.csv", lambda bets: {bet["result"] for bet in bets} == {"open"}),
    ("fees_kalshi.csv", lambda bets: not bets),
    ("flat_prices.csv.gz", lambda bets: {bet["move_1m"] for bet in bets} == {0}),
])  # fmt: skip
def test_the_files_on_which_the_faults_were_found(replayed, shared, files, check):
    assert check(replayed(*(shared.parent / "faults" / name for name in files.split())))
