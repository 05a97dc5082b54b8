import csv
import gzip
import json
import math
from itertools import permutations

import pytest

from feeds.live.reading import time_ns
from feeds.polymarket.decoder import PolymarketDecoder
from models.events import (
    SECOND_NS,
    BooksLost,
    ClosingPrices,
    Damage,
    Frame,
    GameListed,
    GameReleased,
    GameState,
    MarketListed,
    Prices,
    Pulse,
)
from models.markets import BTTS, SCORE, THREE_WAY, TWO_WAY, settle, spread, total
from models.times import HOUR_NS, MINUTE_NS
from tests.servers.base import Heard, mutations
from tests.servers.polymarket import book, event, market, price_change, score, soccer_game, token, us_game
from tracker.engine import Engine
from tracker.live.joiner import Joiner
from tracker.live.pipeline import Pipeline

NOW = time_ns("2027-01-02T20:00Z")
NBA, EPL = "nba-ant-bee-2027-01-02", "epl-nor-sou-2027-01-02"
ANTS = token(NBA)


class Feed:
    def __init__(self, *events, league="nba"):
        self.decoder, self.heard, self.now_ns = PolymarketDecoder(), Heard(), NOW
        self.send(f"events {league}", {"events": events})

    def send(self, channel, message):
        payload = message if isinstance(message, bytes) else json.dumps(message).encode()
        events = Heard(self.decoder.decode(Frame(self.now_ns, "polymarket", channel, payload)))
        self.heard += events
        return events

    def wait(self, seconds):
        self.now_ns += seconds * SECOND_NS
        self.heard += self.decoder.advance(self.now_ns)

    @property
    def state(self):
        return self.heard.of(GameState)[-1]

    @property
    def ants(self):
        return self.heard.quotes().get((TWO_WAY, "away"))


@pytest.fixture
def feed():
    feed = Feed(us_game(NOW - HOUR_NS))
    feed.send("market 1", book(ANTS, [0.39, 0.40], [0.42, 0.5]))
    return feed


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
    feed.send("market 1", [message | {side: [message[side][i] for i in order] for side in ("bids", "asks")}])
    ants, bees = feed.ants, feed.heard.quotes()[TWO_WAY, "home"]
    assert (ants.back, ants.lay, ants.back_size, ants.lay_size) == pytest.approx((1.5873, 1.6393, 63, 61), abs=1e-4)
    assert (bees.back, bees.lay, bees.back_size) == pytest.approx((1 / 0.39, 1 / 0.37, 39))


def test_sides_come_from_names_and_not_from_order():
    game = us_game(NOW)
    game["teams"].reverse()
    game["markets"] = [market(NBA, "moneyline", ["Brill Bees", "Ants"])]
    feed = Feed(game)
    feed.send("market 1", book(ANTS, [0.79], [0.8]))
    assert feed.heard.quotes()[TWO_WAY, "home"].back == 1.25


def test_a_size_replaces_a_level_and_zero_removes_it(feed):
    feed.send("market 1", price_change([(ANTS, "SELL", "0.420", 10)], NOW))
    assert feed.ants.back_size == 4.2
    feed.send("market 1", price_change([(ANTS, "SELL", 0.42, 0)], NOW, best=(0.4, 0.5)))
    assert feed.ants.back == 2
    assert not feed.send("market 1", price_change([(ANTS, "BUY", 0.1, 5)], NOW)).of(Prices)


@pytest.mark.parametrize("levels", [([], []), ([0.01], [0.99])], ids=["empty at kick-off", "unseeded"])
def test_a_book_with_no_real_price_withdraws_the_quote(feed, levels):
    feed.send("market 1", book(ANTS, *levels))
    assert (feed.ants.back, feed.ants.lay) == (None, None)


def test_changes_are_dropped_until_a_snapshot(feed):
    feed.heard += feed.decoder.lost(NOW, "market 1")
    assert feed.send("market 1", price_change([(ANTS, "BUY", 0.41, 5)], NOW)) == []
    assert feed.ants is None
    feed.send("market 1", book(ANTS, [0.39, 0.40], [0.42, 0.5]))
    assert feed.ants.lay == 2.5


def test_a_missed_change_withdraws_the_quote_at_once_and_then_the_socket(feed):
    feed.send("market 1", price_change([(ANTS, "BUY", 0.1, 5)], NOW, best=(0.55, 0.57)))
    assert feed.ants.back is None
    assert not feed.decoder.books.faults
    feed.wait(3)
    assert feed.heard.of(BooksLost)
    assert "out of step" in feed.decoder.books.faults["market 1"]


def test_a_backlog_is_not_taken_for_current_prices(feed):
    feed.send("market 1", price_change([(ANTS, "BUY", 0.41, 5)], NOW))
    feed.wait(9)
    assert feed.send("market 1", price_change([(ANTS, "BUY", 0.41, 0)], NOW + SECOND_NS)) == [
        BooksLost(feed.now_ns, "polymarket", NBA)
    ]


@pytest.mark.parametrize("message", [b"[]", b"INVALID OPERATION", b'{"event_type":"new_market","id":"1","zz":{"a":1}}'])
def test_other_messages_neither_harm_nor_vouch_for_the_books(feed, message):
    feed.wait(2)
    events = feed.send("market 1", message)
    assert events == events.of(Damage)


def test_a_fetched_book_confirms_or_refutes_a_quiet_socket(feed):
    feed.wait(6)
    assert feed.send("books", [book(ANTS, [0.4], [0.42])]) == [Pulse(feed.now_ns, "polymarket", NBA)]
    feed.wait(6)
    assert feed.send("books", [book(ANTS, [0.6], [0.62])]).of(BooksLost)
    shown, lost = feed.send("books", [book(ANTS, [0.6], [0.625])])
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
    (closed,) = feed.send("market 1", resolved).of(MarketListed)
    assert (closed.status, dict(closed.results)) == ("closed", {"home": 1, "away": -1})


def test_a_us_score_is_away_first_and_its_clock_counts_down(feed):
    feed.send("scores", score("61-58", "Q3", "07:12", turn="ant"))
    assert feed.state == GameState(NOW, NBA, "live", 58, 61, 3, 2160 - 432, possession="away", source="polymarket")
    feed.send(
        "scores", {"gameId": 1, "live": True, "eventState": {"score": "70-70", "period": "End Q3", "elapsed": ""}}
    )
    assert (feed.state.status, feed.state.home_score, feed.state.elapsed_s) == ("break", 70, 2160)


def test_a_clock_that_counts_up_is_doubted_until_it_has_fallen_twice(feed):
    doubted = []
    for period, clock in [("Q1", "0:10"), ("Q2", "11:00"), ("Q2", "11:20"), ("Q2", "11:10"), ("Q2", "11:00")]:
        feed.send("scores", score("1-2", period, clock))
        doubted.append(("clock" in feed.heard.doubts(), feed.state.elapsed_s))
    assert doubted == [(False, 710), (False, 780), (True, None), (True, None), (False, 780)]


def test_a_score_feed_with_the_other_side_at_home_is_not_believed(feed):
    feed.send("scores", score("61-58", "Q3", "07:12", homeTeam="ANT", awayTeam="BEE"))
    assert (feed.state.home_score, list(feed.heard.doubts())) == (None, ["score"])


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"status": "Suspended"}, "suspended"),
        ({"status": "canceled", "ended": True}, "void"),
        ({"status": "F/OT"}, "final"),
    ],
)
def test_status_words_outrank_the_flags(feed, fields, status):
    feed.send("scores", score("1-2", "Q4", "", **fields))
    assert feed.state.status == status


def test_the_listings_old_score_is_doubted_and_never_overwrites_a_pushed_one():
    listed = us_game(NOW - HOUR_NS, live=True, score="10-12", period="Q1", elapsed="3:00")
    feed = Feed(listed)
    assert (feed.state.home_score, list(feed.heard.doubts())) == (12, ["score"])
    feed.send("scores", score("20-22", "Q2", "9:00"))
    feed.send("events nba", {"events": [listed]})
    assert (feed.state.home_score, feed.heard.doubts()) == (22, {})
    feed.heard += feed.decoder.lost(NOW, "scores")
    assert "cut off" in feed.heard.doubts()["score"]


def test_a_score_that_comes_before_its_listing_is_kept():
    feed = Feed()
    feed.send("scores", score("20-22", "Q2", "9:00"))
    feed.send("events nba", {"events": [us_game(NOW - HOUR_NS)]})
    assert feed.state.home_score == 22


def test_a_game_still_not_started_after_its_time_is_doubted():
    feed = Feed(us_game(NOW + MINUTE_NS))
    feed.wait(300)
    assert (feed.state.status, feed.heard.doubts()) == ("pre", {})
    feed.wait(120)
    assert list(feed.heard.doubts()) == ["score"]


def test_extra_time_leaves_the_result_at_ninety_minutes():
    feed = Feed(*soccer_game(NOW - 2 * HOUR_NS), league="epl")
    for text, period, minute in [("1-1", "2H", "90+3"), ("1-1", "ET", "91"), ("2-1", "ET", "100"), ("2-1", "FT", "")]:
        feed.send("scores", score(text, period, minute, game_id=2))
    assert [(s.status, s.home_score, s.elapsed_s) for s in feed.heard.of(GameState)] == [
        ("live", 1, 5580),
        ("final", 1, None),
    ]


def test_a_final_score_that_contradicts_the_resolved_winner_is_dropped():
    game = us_game(NOW - 4 * HOUR_NS, ended=True, score="100-90")
    game["markets"][0] |= {"closed": True, "outcomePrices": '["0", "1"]'}
    state = Feed(game).state
    assert (state.status, state.home_score) == ("final", None)


def test_a_cup_ties_listed_score_waits_for_its_market_to_resolve():
    events = soccer_game(NOW - 3 * HOUR_NS, ended=True, score="2-1")
    feed = Feed(*events, league="ucl")
    assert (feed.state.status, feed.state.home_score) == ("final", None)
    events[-1]["markets"][0] |= {"closed": True, "outcomePrices": '["1", "0"]'}
    feed.send("events ucl", {"events": events})
    assert feed.state.home_score == 2


def test_closing_prices_are_the_last_before_the_start(feed):
    start_s = (NOW - HOUR_NS) // SECOND_NS
    points = [{"t": start_s - 60, "p": 0.25}, {"t": start_s - 600, "p": 0.3}, {"t": start_s + 60, "p": 0.9}]
    assert feed.send(f"history {ANTS} 2", {"history": points}) == []
    feed.send(f"history {token(NBA + '-spread')} 1", {"history": [{"t": start_s - 60, "p": 0.5}]})
    (closing,) = feed.send(f"history {token(NBA + '-total')} 0", {"history": []}).of(ClosingPrices)
    assert {quote.selection: quote.last for quote in closing.quotes} == {"away": 4, "home": 1 / 0.75}


def test_prices_that_come_before_any_score_do_not_become_the_prior_of_a_late_game(feed):
    feed.send(f"history {ANTS} 0", {"history": [{"t": 1, "p": 0.8}]})
    feed.send("scores", score("55-55", "Q3", "11:00"))
    engine = Engine()
    for heard in feed.heard:
        engine.process([heard])
    row = engine.games[NBA].row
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
    assert not any([decoder.games, decoder.books.contracts, decoder._by_id, decoder._done, decoder._early])


def test_a_released_game_is_not_listed_again_from_a_cached_page(feed):
    feed.send("scores", score("1-2", "FT", "", ended=True))
    feed.wait(1)
    feed.wait(601)
    assert feed.heard.of(GameReleased)
    assert feed.send("events nba", {"events": [us_game(NOW - HOUR_NS, live=True)]}) == []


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


def real(shared, name):
    return (shared / "inplay/polymarket" / name).read_bytes()


def graded_by_score(heard):
    """Check each resolved market against the final score, which Polymarket gives separately. Returns how many."""
    finals = {state.game: state for state in heard.of(GameState) if state.status == "final"}
    checked = 0
    for listed in heard.of(MarketListed):
        if (final := finals.get(listed.game)) and listed.results:
            for selection, grade in listed.results:
                assert (
                    settle(
                        listed.market,
                        selection,
                        final.home_score - final.away_score,
                        final.home_score + final.away_score,
                    )
                    == grade
                ), listed
            checked += 1
    return checked


def test_real_nfl_markets_resolve_as_their_scores_say(shared):
    feed = Feed()
    feed.send("sports", real(shared, "gamma/sports_list.json"))
    heard = feed.send("events nfl", {"events": json.loads(real(shared, "gamma/nfl_events_2025.json"))})
    assert (heard[0].home, heard[0].away, heard.of(GameState)[0].home_score) == ("Eagles", "Cowboys", 24)
    assert (len(heard.of(GameListed)), heard.of(Damage)) == (20, [])
    assert graded_by_score(heard) == len(heard.of(MarketListed)) > 85


def test_real_events_of_many_leagues(shared):
    csv.field_size_limit(1 << 30)
    leagues = {"nba": "nba", "nfl": "nfl", "cbb": "ncaab"} | dict.fromkeys(["bra", "arg", "fl1", "uef", "fif"], "epl")
    feed = Feed()
    for row in csv.DictReader(
        gzip.decompress(real(shared, "gamma/sports_events_2025-11.csv.gz")).decode().splitlines(True)
    ):
        if league := leagues.get(row["slug"][:3]):
            fields = {
                key: row[key] for key in ("slug", "title", "gameId", "parentEventId", "startTime", "score", "period")
            }
            feed.send(
                f"events {league}",
                {"events": [fields | {"ended": row["ended"] == "True", "markets": json.loads(row["markets"])}]},
            )
    assert [damage for damage in feed.heard.of(Damage) if "fee" not in damage.cause] == []
    assert len(feed.heard.of(GameListed)) > 250
    assert graded_by_score(feed.heard) >= 10


def test_real_books_and_scores(shared):
    frames = real(shared, "books/socket_book_frames.jsonl").splitlines()
    frames += [
        line.partition(b"RAW_MESSAGE: ")[2]
        for line in real(shared, "books/socket_log_2025-06_legacy.txt").splitlines()
        if b"RAW_MESSAGE: [" in line
    ]
    frames += [path.read_bytes() for path in sorted((shared / "inplay/polymarket/shapes").glob("ws_*"))]
    first = json.loads(frames[0])
    game = us_game(NOW, game_id=19518, away="Eagles", home="Jaguars") | {"teams": None}
    game["markets"][0]["clobTokenIds"] = [first["asset_id"], "2"]
    feed = Feed(game, league="nfl")
    assert feed.send("market 1", frames[0]).of(Prices)[0].quotes[0].back == 1 / float(first["asks"][-1]["price"])
    for frame in frames:
        feed.send("market 1", frame)
    for name in ("frames", "nfl_and_soccer"):
        for line in real(shared, f"sports_socket/{name}.jsonl").splitlines():
            feed.send("scores", line)
    state = feed.state
    assert (state.home_score, state.away_score, state.elapsed_s, state.possession) == (7, 0, 574, "home")
    assert (feed.heard.of(Damage), feed.heard.doubts()) == ([], {})
