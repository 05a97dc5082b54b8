import json
import math
from itertools import permutations

import pytest

from models.events import (
    SECOND_NS,
    BooksLost,
    ClosingPrices,
    Damage,
    Frame,
    GameListed,
    GameReleased,
    MarketListed,
    Prices,
    Pulse,
)
from models.markets import BTTS, SCORE, THREE_WAY, TWO_WAY, spread, total
from models.times import HOUR_NS, MINUTE_NS
from tests.feeds.polymarket.tape import ANTS, NBA, Feed
from tests.feeds.tapes import NOW
from tests.servers.base import Heard, mutations
from tests.servers.polymarket import book, event, market, price_change, score, soccer_game, token, us_game
from tracker.engine import Engine
from tracker.live.joiner import Joiner
from tracker.live.pipeline import Pipeline


def test_a_us_game_lists_the_away_side_first_and_only_full_game_markets(feed):
    (listed,) = feed.heard.of(GameListed)
    assert (listed.home, listed.away, listed.start_ns) == ("Brill Bees", "Alton Ants", NOW - HOUR_NS)
    assert [listed.market for listed in feed.heard.of(MarketListed)] == [TWO_WAY, spread("home", -4.5), total(220.5)]


def test_soccers_sibling_events_make_one_game():
    heard = Feed(*soccer_game(NOW), league="epl").heard
    assert [(game.home, game.away) for game in heard.of(GameListed)] == [("Northby FC", "Southam FC")]
    assert {listed.market: listed.selections for listed in heard.of(MarketListed)} == {
        THREE_WAY: ("home", "draw", "away"),
        spread("home", 1.5): ("home", "away"),
        total(2.5): ("over", "under"),
        BTTS: ("yes", "no"),
        SCORE: ("0-0", "2-1", "other"),
    }


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_best_level_is_found_in_any_order(feed, order):
    message = book(ANTS, [0.02, 0.40, 0.61], [0.97, 0.70, 0.63], size=100)
    feed.play("market 1", [message | {side: [message[side][i] for i in order] for side in ("bids", "asks")}])
    ants, bees = feed.ants, feed.heard.quotes()[TWO_WAY, "home"]
    assert (ants.back, ants.lay, ants.back_size, ants.lay_size) == pytest.approx((1.5873, 1.6393, 63, 61), abs=1e-4)
    assert (bees.back, bees.lay, bees.back_size) == pytest.approx((1 / 0.39, 1 / 0.37, 39))


def test_sides_come_from_names_and_not_from_order():
    game = us_game(NOW)
    game["teams"].reverse()
    game["markets"] = [market(NBA, "moneyline", ["Brill Bees", "Ants"])]
    feed = Feed(game)
    feed.play("market 1", book(ANTS, [0.79], [0.8]))
    assert feed.heard.quotes()[TWO_WAY, "home"].back == 1.25


def test_a_size_replaces_a_level_and_zero_removes_it(feed):
    feed.play("market 1", price_change([(ANTS, "SELL", "0.420", 10)], NOW))
    assert feed.ants.back_size == 4.2
    feed.play("market 1", price_change([(ANTS, "SELL", 0.42, 0)], NOW, best=(0.4, 0.5)))
    assert feed.ants.back == 2
    assert not feed.play("market 1", price_change([(ANTS, "BUY", 0.1, 5)], NOW)).of(Prices)


@pytest.mark.parametrize("levels", [([], []), ([0.01], [0.99])], ids=["empty at kick-off", "unseeded"])
def test_a_book_with_no_real_price_withdraws_the_quote(feed, levels):
    feed.play("market 1", book(ANTS, *levels))
    assert (feed.ants.back, feed.ants.lay) == (None, None)


def test_changes_are_dropped_until_a_snapshot(feed):
    feed.heard += feed.decoder.lost(NOW, "market 1")
    assert feed.play("market 1", price_change([(ANTS, "BUY", 0.41, 5)], NOW)) == []
    assert feed.ants is None
    feed.play("market 1", book(ANTS, [0.39, 0.40], [0.42, 0.5]))
    assert feed.ants.lay == 2.5


def test_a_missed_change_withdraws_the_quote_at_once_and_then_the_socket(feed):
    feed.play("market 1", price_change([(ANTS, "BUY", 0.1, 5)], NOW, best=(0.55, 0.57)))
    assert feed.ants.back is None
    assert not feed.decoder.books.faults
    feed.wait(3)
    assert feed.heard.of(BooksLost)
    assert "out of step" in feed.decoder.books.faults["market 1"]


def test_a_backlog_is_not_taken_for_current_prices(feed):
    feed.play("market 1", price_change([(ANTS, "BUY", 0.41, 5)], NOW))
    feed.wait(9)
    assert feed.play("market 1", price_change([(ANTS, "BUY", 0.41, 0)], NOW + SECOND_NS)) == [
        BooksLost(feed.now_ns, "polymarket", NBA)
    ]


@pytest.mark.parametrize("message", [b"[]", b"INVALID OPERATION", b'{"event_type":"new_market","id":"1","zz":{"a":1}}'])
def test_other_messages_neither_harm_nor_vouch_for_the_books(feed, message):
    feed.wait(2)
    events = feed.play("market 1", message)
    assert events == events.of(Damage)


def test_a_fetched_book_confirms_or_refutes_a_quiet_socket(feed):
    feed.wait(6)
    assert feed.play("books", [book(ANTS, [0.4], [0.42])]) == [Pulse(feed.now_ns, "polymarket", NBA)]
    feed.wait(6)
    assert feed.play("books", [book(ANTS, [0.6], [0.62])]).of(BooksLost)
    shown, lost = feed.play("books", [book(ANTS, [0.6], [0.625])])
    assert (shown.quotes[0].back, type(lost)) == (1.6, BooksLost)


@pytest.mark.parametrize(
    ("fields", "fee", "asset"),
    [
        ({}, 0.03, ANTS),
        ({"feesEnabled": False, "version": None}, 0, ANTS),
        ({"feeSchedule": None, "version": "v2"}, 0.05, "1"),
        ({"outcomes": ["Ants", "Bees"], "clobTokenIds": ["5", "6"]}, 0.03, "5"),
    ],
)
def test_fee_and_asset_id_are_read_from_each_market(fields, fee, asset):
    feed = Feed(us_game(NOW) | {"markets": [market(NBA, "moneyline", ["Ants", "Bees"]) | fields]})
    terms = feed.heard.of(MarketListed)[0].terms
    assert (terms.fee_rate, terms.delay_s, list(feed.decoder.books.contracts)) == (fee, 1, [asset])
    assert bool(feed.heard.of(Damage)) == (fee == 0.05)


@pytest.mark.parametrize(
    "fields", [{"version": "v3"}, {"outcomes": '["Ants", "Cows"]'}, {"line": "wide"}, {"outcomes": "["}]
)
def test_one_bad_market_costs_only_itself(fields):
    game = us_game(NOW)
    game["markets"][1] |= fields
    heard = Feed(game).heard
    assert (len(heard.of(Damage)), [listed.market for listed in heard.of(MarketListed)]) == (1, [TWO_WAY, total(220.5)])


def test_a_spreads_sign_comes_from_its_question():
    ants = market("s", "spreads", ["Ants", "Bees"], line=4.5, question="Spread: Ants (-4.5)")
    assert Feed(us_game(NOW) | {"markets": [ants]}).heard.of(MarketListed)[0].market == spread("home", 4.5)


def test_resolution_grades_a_market(feed):
    resolved = {"event_type": "market_resolved", "assets_ids": [ANTS, token(NBA, 1)], "winning_asset_id": token(NBA, 1)}
    (closed,) = feed.play("market 1", resolved).of(MarketListed)
    assert (closed.status, dict(closed.results)) == ("closed", {"home": 1, "away": -1})


def test_closing_prices_are_the_last_before_the_start(feed):
    start_s = (NOW - HOUR_NS) // SECOND_NS
    points = [{"t": start_s - 60, "p": 0.25}, {"t": start_s - 600, "p": 0.3}, {"t": start_s + 60, "p": 0.9}]
    assert feed.play(f"history {ANTS} 2", {"history": points}) == []
    feed.play(f"history {token(NBA + '-spread')} 1", {"history": [{"t": start_s - 60, "p": 0.5}]})
    (closing,) = feed.play(f"history {token(NBA + '-total')} 0", {"history": []}).of(ClosingPrices)
    assert {quote.selection: quote.last for quote in closing.quotes} == {"away": 4, "home": 1 / 0.75}


def test_prices_that_come_before_any_score_do_not_become_the_prior_of_a_late_game(feed):
    feed.play(f"history {ANTS} 0", {"history": [{"t": 1, "p": 0.8}]})
    feed.play("scores", score("55-55", "Q3", "11:00"))
    engine = Engine()
    for heard in feed.heard:
        engine.process([heard])
    row = engine.snapshot().games[NBA].row
    assert (row.prior_source, row.prior_away > row.prior_home + 5) == ("closing prices", True)


def test_ten_thousand_finished_markets_leave_nothing_behind():
    pipeline, engine, quoted, now_ns = Pipeline(Joiner({})), Engine(), 0, NOW

    def send(channel, message, feed="polymarket"):
        if tick := pipeline.tick(Frame(now_ns, feed, channel, json.dumps(message).encode())):
            engine.process(tick)

    for number in range(100):
        slug = f"nba-a{number}-b-2027-01-02"
        lines = [market(f"{slug}-{n}", "totals", ["Over", "Under"], line=n + 0.5) for n in range(170, 270)]
        game = event(slug, f"A{number}x vs. B{number}x", now_ns, lines, number + 1)
        send("events nba", {"events": [game]})
        send("market 1", [book(token(line["slug"]), [0.4], [0.6]) for line in lines])
        send("scores", score("1-2", "FT", "", game_id=number + 1, ended=True))
        now_ns += 20 * MINUTE_NS
        send("timer", "", feed="inplay")
        quoted += sum(row.selection == "over" for row in engine.drain().quotes)
    for _ in range(2):
        now_ns += 50 * HOUR_NS
        send("timer", "", feed="inplay")
    decoder = pipeline.decoder("polymarket")
    assert quoted == 10_000
    assert (engine.games, len(pipeline.joiner)) == ({}, 0)
    assert not any([decoder.games, decoder.books.contracts, decoder._by_id, decoder.roster._finished, decoder._early])


def test_a_released_game_is_not_listed_again_from_a_cached_page(feed):
    feed.play("scores", score("1-2", "FT", "", ended=True))
    feed.wait(1)
    assert not feed.wait(601).of(GameReleased)  # its markets are still to be resolved
    assert feed.wait(4 * 3600).of(GameReleased)
    assert feed.play("events nba", {"events": [us_game(NOW - HOUR_NS, live=True)]}) == []


MESSAGES = {
    "events nba": {"events": [us_game(NOW, live=True, score="1-2", period="Q1")]},
    "events epl": {"events": soccer_game(NOW)},
    "market 1": [book(ANTS, [0.4], [0.42]), price_change([(ANTS, "BUY", 0.41, 5)], NOW, best=(0.41, 0.42))],
    "books": [book(ANTS, [0.4], [0.42])],
    "scores": score("61-58", "Q3", "07:12", homeTeam="BEE"),
    f"history {ANTS} 0": {"history": [{"t": 1, "p": 0.4}]},
}


@pytest.mark.parametrize("channel", MESSAGES)
def test_damaged_messages_give_sound_events_or_damage(channel):
    kinds = set()
    for payload in mutations(MESSAGES[channel], 120, seed=1):
        pipeline, engine = Pipeline(Joiner({})), Engine()
        frames = [(name, json.dumps(MESSAGES[name]).encode()) for name in ("events nba", "market 1") if name != channel]
        for name, data in [*frames, (channel, payload)]:
            tick = Heard(pipeline.tick(Frame(NOW, "polymarket", name, data)))
            if tick:
                engine.process(tick)
        kinds |= set(map(type, tick))
        for quote in (quote for prices in tick.of(Prices | ClosingPrices) for quote in prices.quotes):
            assert all(odds is None or 1 < odds < math.inf for odds in (quote.back, quote.lay, quote.last)), payload
    assert Damage in kinds
