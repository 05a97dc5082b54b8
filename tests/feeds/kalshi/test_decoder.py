import json

import pytest

from feeds.kalshi.catalogue import SERIES_STEMS
from feeds.live.reading import iso_time
from models.events import SECOND_NS, BooksLost, Damage, GameListed, GameReleased, GameState, MarketListed, Prices, Pulse
from models.markets import SCORE, THREE_WAY, TWO_WAY, spread, total
from models.prices.fees import net_odds
from models.times import HOUR_NS
from tests.feeds.tapes import NOW, Tape, backs, captured, check_mutations, terms
from tests.servers.kalshi import ALTON, BRILL, GAME, PLAYING, SPREAD, TOTAL, contract, page, usual_contracts
from tracker.engine import Engine

START, LATER = NOW - HOUR_NS, NOW + HOUR_NS
CONTRACTS = usual_contracts()
WINNERS = page(START, CONTRACTS[ALTON], CONTRACTS[BRILL])
HOME = (TWO_WAY, "home")


@pytest.fixture
def tape():
    tape = Tape("kalshi")
    tape.play("events nba GAME", WINNERS)
    return tape


def snapshot(seq, ticker=BRILL, yes=(("0.4700", "310.00"),), no=(("0.4900", "85.50"),)):
    body = {"market_ticker": ticker, "yes_dollars_fp": yes, "no_dollars_fp": no}
    return {
        "type": "orderbook_snapshot",
        "sid": 1,
        "seq": seq,
        "msg": {key: value for key, value in body.items() if value},
    }


def delta(seq, price, size, side="yes", **fields):
    body = {"market_ticker": BRILL, "side": side, "price_dollars": price, "delta_fp": size, **fields}
    return {"type": "orderbook_delta", "sid": 1, "seq": seq, "msg": body}


def stream(tape, *messages):
    return [tape.play("socket", message) for message in messages][-1]


def top(tape):
    quote = tape.heard.quotes()[HOME]
    return tuple(odds and round(1 / odds, 4) for odds in (quote.lay, quote.back))


def scores(**details):
    return {"live_datas": [{"milestone_id": "other", "details": PLAYING}, {"milestone_id": "m1", "details": details}]}


def soccer(league="epl", start_ns=START):
    tape, stem = Tape("kalshi"), SERIES_STEMS[league]
    teams = (
        contract(f"{stem}GAME-27JAN02M05B04-{code}", name)
        for code, name in {"B04": "Brill", "TIE": "Tie", "M05": "Alton"}.items()
    )
    tape.play(f"events {league} GAME", page(start_ns, *teams, home="Alton", away="Brill"))
    return tape


def test_contracts_are_exchange_quotes_with_the_fee_in_their_terms():
    tape = Tape("kalshi")
    tape.play("series KXNBATOTAL", {"series": {"fee_multiplier": 0.5}})
    tape.play("events nba GAME", page(LATER, CONTRACTS[ALTON], contract(BRILL, "Brill", bid="0.5", ask="0.52")))
    tape.play("events nba SPREAD", page(LATER, CONTRACTS[SPREAD], fee_multiplier_override=2))
    tape.play("events nba TOTAL", page(LATER, CONTRACTS[TOTAL]))
    (listing,) = tape.heard.of(GameListed)
    assert (listing.home, listing.away, listing.start_ns) == ("Brill", "Alton", LATER)
    assert backs(tape.heard) == {
        HOME: 1.923, (TWO_WAY, "away"): 2.041,
        (spread("away", -4.5), "away"): 2.041, (spread("home", 4.5), "home"): 1.887,
        (total(221.5), "over"): 2.041, (total(221.5), "under"): 1.887,
    }  # fmt: skip
    assert tape.heard.quotes()[HOME].back_size == pytest.approx(0.52 * 85.5)
    assert net_odds(2.0, terms(tape.heard, TWO_WAY)) == pytest.approx(1 / 0.5175)
    assert [terms(tape.heard, one).fee_rate for one in (total(221.5), spread("home", 4.5))] == [0.035, 0.14]


def test_part_games_whole_lines_and_games_weeks_away_are_not_taken(tape):
    assert not tape.play("events nba TOTAL", page(START, contract(f"KXNBA1HTOTAL-{GAME}-111", None, 110.5)))
    assert not tape.play("events nba TOTAL", page(START, contract(TOTAL, None, 221)))
    assert not tape.play("events nba TOTAL", page(START, contract(TOTAL, "Brill", 110.5)))
    assert not Tape("kalshi").play("events nba GAME", page(NOW + 300 * HOUR_NS, CONTRACTS[ALTON], CONTRACTS[BRILL]))
    assert Tape("kalshi").play("events nba GAME", {**WINNERS, "milestones": None}).of(Damage)


def test_sides_come_from_the_milestone_and_without_it_no_score_is_placed():
    for home, away, expected, score in (("Alton", "Brill", "Alton", 58), ("?", "?", "Brill", None)):
        tape = Tape("kalshi")
        tape.play("events nba GAME", page(START, CONTRACTS[ALTON], CONTRACTS[BRILL], home=home, away=away))
        assert tape.heard.of(GameListed)[0].home == expected
        assert tape.play("scores", scores(**PLAYING)).of(GameState)[0].home_score == score


def test_the_first_prices_of_a_game_joined_late_are_not_its_prior(tape):
    tape.play("tops", {"markets": [CONTRACTS[ALTON], contract(BRILL, bid="0.51", ask="0.53")]})
    engine = Engine()
    engine.process(tape.heard)
    assert engine.snapshot_of(f"nba-{GAME}").valuation.prior is None


def test_a_scoreline_is_read_by_team_code():
    tape = soccer(start_ns=LATER)
    cells = (contract(f"KXEPLSCORE-27JAN02M05B04-{cell}") for cell in ("M052B040", "B043M051", "OTHER"))
    tape.play("events epl SCORE", page(LATER, *cells))
    assert set(backs(tape.heard)) == {(SCORE, "2-0"), (SCORE, "1-3"), *((THREE_WAY, side) for side in THREE_WAY.sides)}


def test_rest_and_socket_books_price_no_differently(tape):
    bids = {"yes_dollars": [["0.4700", "310"], ["0.4600", "40"]], "no_dollars": [["0.5000", "12"], ["0.5100", "85.5"]]}
    polled = tape.play("books", {"orderbooks": [{"ticker": BRILL, "orderbook_fp": bids}]}).quotes()
    assert stream(tape, snapshot(1)).quotes() == polled
    assert top(tape) == (0.47, 0.49)
    assert tape.play("books", {"orderbooks": [{"ticker": BRILL, "orderbook_fp": None}]}) == []


def test_a_socket_that_ignores_the_price_flag_is_noticed(tape):
    stream(tape, snapshot(1, no=[("0.0100", "5"), ("0.5100", "85.5")]))
    assert top(tape) == (0.47, 0.49)


def test_zero_one_and_cents_are_no_price(tape):
    cents = {"ticker": ALTON, "status": "active", "yes_bid": 47, "yes_ask": 49}
    heard = tape.play("tops", {"markets": [contract(BRILL, bid="0.0000", ask="1.0000"), cents]})
    assert [(quote.back, quote.lay) for quote in heard.quotes().values()] == [(None, None)] * 2


def test_deltas_are_signed_and_leave_no_ghost_level(tape):
    stream(tape, snapshot(1, no=None), delta(2, "0.480", "0.10"), delta(3, "0.4800", "0.20"))
    assert top(tape) == (0.48, None)
    stream(tape, {"type": "ok", "sid": 1, "seq": 4}, snapshot(5, ALTON), delta(6, "0.48", "-0.30"))
    assert (top(tape), tape.decoder.books.fault) == ((0.47, None), "")


@pytest.mark.parametrize(
    "message",
    [
        delta(4, "0.48", "1"),
        delta(3, "0.47", "-311"),
        delta(3, "0.47", "1", side="maybe"),
        delta(3, "0.47", "1", ts_ms=NOW // 10**6 - 6000),
        {"type": "error", "msg": {"code": 25}},
        b'{"type":"orderbook_del',
    ],
)
def test_books_are_lost_at_any_doubt_and_stay_so_until_a_new_connection(tape, message):
    stream(tape, snapshot(1), delta(2, "0.4", "1", ts_ms=NOW // 10**6))
    assert stream(tape, message).of(BooksLost)
    assert stream(tape, snapshot(5)) == []
    tape.lose("socket")
    assert stream(tape, delta(1, "0.48", "1")).of(Prices) == []
    assert stream(tape, snapshot(2)).of(Prices)


def test_a_quiet_book_stands_while_messages_come_in_sequence(tape):
    engine = Engine()
    stream(tape, snapshot(1), snapshot(2, ALTON))
    tape.wait(60)
    assert stream(tape, snapshot(3, ALTON)).of(Pulse)
    for event in tape.heard:
        engine.process([event])
    views = [engine.snapshot_of(f"nba-{GAME}", tape.now_ns + later * SECOND_NS).market for later in (14, 16)]
    assert [view.offer("kalshi", TWO_WAY, "home").problem for view in views] == [None, "stale quote"]


def test_a_paused_contract_keeps_its_book_and_gives_no_price(tape):
    stream(tape, snapshot(1))
    tape.play("statuses", {"markets": [contract(BRILL, status="inactive")]})
    stream(tape, delta(2, "0.48", "5"))
    assert top(tape) == (None, None)
    tape.play("statuses", {"markets": [contract(BRILL)]})
    assert top(tape) == (0.48, 0.49)


def test_a_closed_contract_waits_for_its_result_and_then_the_game_is_released(tape):
    def close(alton, brill):
        listed = [contract(ALTON, status="closed", result=alton), contract(BRILL, status="determined", result=brill)]
        return tape.play("statuses", {"markets": listed}).of(MarketListed)[0]

    assert (close("", "").results, tape.wait(601).of(GameReleased)) == ((), [])
    assert dict(close("no", "yes").results) == {"home": 1, "away": -1}
    assert tape.wait(601).of(GameReleased)
    assert (tape.decoder.contracts, tape.play("events nba GAME", WINNERS)) == ({}, [])


def test_a_score_has_its_clock_and_is_doubted_when_it_stops_coming(tape):
    (state,) = tape.play("scores", scores(**PLAYING))
    assert (state.home_score, state.away_score, state.period, state.elapsed_s) == (58, 50, 3, 3 * 720 - 151)
    assert tape.play("scores", {"live_datas": None}) == []
    assert list(tape.wait(31).doubts()) == ["score"]


PERIODS = [
    {"type": kind, "home_score": 1, "away_score": 0} for kind in ("regular_period", "regular_period", "overtime")
]


@pytest.mark.parametrize(
    ("details", "expected"),
    [
        ({"half": "2nd", "time": "90+4'"}, ("live", 3, 5640)),
        ({"half": "Halftime", "time": "45'"}, ("break", 3, 2700)),
        ({"half": "1st extra", "time": "95'"}, ("final", None, None)),
        ({"half": "2nd", "time": "112'", "period_scores": PERIODS}, ("final", 2, None)),
        ({"widget_status": "finished", "half": "FT", "time": "120'"}, ("final", None, None)),
    ],
)
def test_soccer_ends_at_ninety_minutes_and_ignores_the_aggregate(details, expected):
    goals = {"widget_status": "live", "home_same_game_score": 3, "away_same_game_score": 0, "home_aggregate_score": 5}
    (state,) = soccer("ucl").play("scores", scores(**goals | details))
    assert (state.status, state.home_score, state.elapsed_s) == expected


def test_damaged_messages_give_sound_events_or_damage():
    close = {"end_period_ts": START // 10**9, "yes_bid": {"close_dollars": "0.4"}, "yes_ask": {"close_dollars": "0.41"}}
    script = [
        ("events nba GAME", WINNERS),
        ("events nba SPREAD", page(START, CONTRACTS[SPREAD])),
        (f"closing nba-{GAME}", {"markets": [{"market_ticker": BRILL, "candlesticks": [close]}]}),
        ("scores", scores(**PLAYING)),
        ("tops", {"markets": [CONTRACTS[SPREAD]]}),
        ("socket", snapshot(1)),
        ("socket", delta(2, "0.48", "5", ts_ms=NOW // 10**6)),
    ]
    check_mutations("kalshi", script, 50)


def listed_later(event, markets):
    """The captures have no milestones."""
    milestone = {"id": event, "start_date": iso_time(LATER), "related_event_tickers": [event]}
    return {"events": [{"event_ticker": event, "markets": markets}], "milestones": [milestone]}


def test_a_real_book_has_the_best_prices_that_its_market_states(shared):
    tape, markets = Tape("kalshi"), json.loads(captured(shared, "kalshi/rest/epl_markets.json"))
    listed = tape.play("events epl GAME", listed_later(markets[0]["event_ticker"], markets))
    assert (listed.of(GameListed)[0].home, len(backs(listed))) == ("Tottenham", 3)
    book = {"ticker": markets[0]["ticker"], **json.loads(captured(shared, "kalshi/rest/epl_orderbook.json"))}
    assert tape.play("books", {"orderbooks": [book]}).quotes()[THREE_WAY, "home"] == listed.quotes()[THREE_WAY, "home"]


def test_real_college_games_have_the_home_side_that_their_titles_give(shared):
    tape, reply = Tape("kalshi"), json.loads(captured(shared, "kalshi/rest/ncaab_events_and_markets.json.gz"))
    for event in reply["events"]:
        markets = [one for one in reply["markets"] if one["event_ticker"] == event["event_ticker"]]
        for listing in tape.play("events ncaab GAME", listed_later(event["event_ticker"], markets)).of(GameListed):
            assert event["sub_title"].startswith(f"{listing.away_aliases[0]} at {listing.home_aliases[0]}")
    assert len(tape.heard.of(GameListed)) >= 40


def test_real_spreads_give_the_named_team_the_minus_line(shared):
    events = {
        one["event"]["event_ticker"]: one["markets"]
        for one in json.loads(captured(shared, "kalshi/rest/spread_events.json.gz"))
    }
    tape, markets = Tape("kalshi"), events["KXNBASPREAD-26MAY19CLENYK"]
    teams = {one["ticker"].rpartition("-")[2][:3]: one["custom_strike"] for one in markets}
    winners = [contract(f"KXNBAGAME-26MAY19CLENYK-{code}", code, custom_strike=team) for code, team in teams.items()]
    tape.play("events nba GAME", listed_later("KXNBAGAME-26MAY19CLENYK", winners))
    assert not tape.play(
        "events nba SPREAD", listed_later("KXNBA1HSPREAD-26MAY19CLENYK", events["KXNBA1HSPREAD-26MAY19CLENYK"])
    )
    quotes = tape.play("events nba SPREAD", listed_later("KXNBASPREAD-26MAY19CLENYK", markets)).quotes()
    ladder = [quotes[key].back for key in sorted(quotes, key=lambda key: key[0].line) if key[1] == "home"]
    assert len(ladder) == len(markets)
    assert ladder[0] > 8 > 1.5 > ladder[-1]  # New York, at home, from -29.5 to a long start


def test_real_socket_frames(shared, tape):
    lines = (
        captured(shared, "kalshi/socket/frames_excerpt.jsonl")
        .decode()
        .replace("KXNCAAWBTOTAL-26NOV12HCBRWN-106", BRILL)
        .splitlines()
    )
    stream(tape, *map(str.encode, lines))
    book = json.loads(lines[1])["msg"]
    yes, no = (max(float(price) for price, _ in book[side]) for side in ("yes_dollars_fp", "no_dollars_fp"))
    assert (top(tape), tape.decoder.books.fault) == ((yes, round(1 - no, 4)), "")
