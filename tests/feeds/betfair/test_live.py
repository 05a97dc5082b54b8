"""The live decoder: what it adds to the one that reads files."""

import bz2
import json

import pytest

from feeds.betfair.catalogue import choose
from feeds.betfair.decoder import BetfairDecoder
from models.events import BooksLost, Damage, GameListed, GameReleased, MarketListed, Prices, Quote
from models.markets import THREE_WAY, total
from models.times import HOUR_NS
from tests.feeds.tapes import NOW, Tape, backs, check_mutations, terms
from tests.servers.betfair import entry, image, offers
from tracker.engine import Engine

START = NOW - HOUR_NS
RESULT, GOALS = entry("1.900000010", START), entry("1.900000020", START, "OVER_UNDER_45")
CATALOGUE = {"result": [RESULT, GOALS]}


def mcm(*changes, **fields):
    return {"op": "mcm", "id": 2, "mc": changes, **fields}


def first_image(**fields):
    return mcm(image(RESULT), image(GOALS), ct="SUB_IMAGE", initialClk="first", clk="imaged", **fields)


MOVE = {"id": "1.900000010", "rc": [offers("7", 2.12, 2.14)]}


@pytest.fixture
def tape():
    tape = Tape("betfair")
    tape.play("catalogue epl,nba", CATALOGUE)
    tape.play("subscribe", {"id": 2})
    return tape


def test_the_catalogue_names_the_game_and_its_league(tape):
    heard = tape.play("stream", first_image())
    (listing,) = heard.of(GameListed)
    assert (listing.home, listing.away, listing.league, listing.start_ns) == ("Northby", "Southam", "epl", START)
    assert (backs(heard)[THREE_WAY, "home"], backs(heard)[total(4.5), "under"]) == (2.1, 1.2)


@pytest.mark.parametrize("name", ["English Premier League Women", "English Premier League 2", "NBA"])
def test_a_competition_with_a_near_name_is_not_taken(name):
    tape = Tape("betfair")
    tape.play("catalogue epl,nba", {"result": [entry("1.1", START, competition=name)]})
    assert tape.decoder.markets == {}


def test_a_full_subscription_keeps_every_winners_market_of_games_that_are_on():
    tape, starts = Tape("betfair"), {"1": NOW + 5 * HOUR_NS, "2": NOW + HOUR_NS, "3": START}
    kinds = ("MATCH_ODDS", "OVER_UNDER_45")
    listed = [
        entry(f"1.{game}{n}", at_ns, kind, game) for game, at_ns in starts.items() for n, kind in enumerate(kinds)
    ]
    tape.play("catalogue epl", {"result": listed})
    assert choose(tape.decoder.markets.values(), NOW, 3) == ["1.20", "1.30", "1.31"]


@pytest.mark.parametrize("conflate_ms", [0, 180_000])
def test_a_delayed_key_gives_no_stake_at_any_venue(conflate_ms):
    tape, engine = Tape("betfair"), Engine()
    listed = entry("1.900000010", NOW + HOUR_NS)
    tape.play("catalogue epl", {"result": [listed]})
    engine.process(tape.play("stream", mcm(image(listed), ct="SUB_IMAGE", conflateMs=conflate_ms)))
    generous = [Quote(THREE_WAY, side, odds) for side, odds in (("home", 2.4), ("draw", 3.1), ("away", 3.3))]
    engine.process([Prices(NOW + 1, "900", "bookmaker", generous)])
    signals = engine.games["900"].signals.values()
    assert terms(tape.heard, THREE_WAY).lag_s == conflate_ms / 1000
    assert any(signal.stake for signal in signals) == (not conflate_ms)
    assert list(tape.heard.doubts()) == ["delay"] * bool(conflate_ms)


def test_only_the_latest_subscription_moves_the_clocks(tape):
    for message in (first_image(), mcm(MOVE, clk="moved"), mcm(ct="HEARTBEAT"), mcm(MOVE, id=1, clk="old")):
        tape.play("stream", message)
    assert tape.lose("stream") == [BooksLost(NOW, "betfair")]
    assert tape.decoder.clocks == {"initialClk": "first", "clk": "moved"}


@pytest.mark.parametrize(
    "message", [b'{"op":"mcm","id":2,"mc":[{"id', mcm(MOVE, segmentType="SEG_START"), {"errorCode": "INVALID_CLOCK"}]
)
def test_a_stream_that_may_have_lost_a_change_is_not_resumed(tape, message):
    tape.play("stream", first_image())
    tape.play("stream", message)
    tape.lose("stream")
    assert tape.decoder.clocks == {}


def test_messages_that_start_to_come_late_lose_the_books(tape):
    tape.play("stream", first_image())
    tape.play("stream", mcm(pt=NOW // 10**6))
    assert tape.play("stream", mcm(MOVE, pt=NOW // 10**6 - 6000)) == [BooksLost(NOW, "betfair")]


def test_a_market_outlasts_the_catalogue_until_its_result_but_not_for_ever(tape):
    tape.play("stream", first_image())
    assert tape.wait(3600) == []
    closed = image(RESULT, status="CLOSED")
    closed["marketDefinition"]["runners"][0]["status"] = "WINNER"
    assert tape.play("stream", mcm(closed)).of(MarketListed)[0].results == (("home", 1),)
    assert tape.wait(12 * 3600).of(GameReleased)
    assert tape.decoder.markets == tape.decoder.stream.exchange.games == {}


def test_damaged_messages_give_sound_events_or_damage():
    script = [("catalogue epl", CATALOGUE), ("subscribe", {"id": 2}), ("stream", first_image()), ("stream", mcm(MOVE))]
    check_mutations("betfair", script, 70)


def test_real_protocol_messages(shared, tape):
    folder = shared / "inplay/betfair/protocol"
    for path in sorted([*folder.glob("st*.json"), *folder.glob("mcm*.json")]):
        tape.play("stream", path.read_bytes())
        assert (path.name, tape.decoder.fault) == (path.name, "")
        assert bool(tape.decoder.control.error_code) == ("error" in path.name)
    assert not tape.heard.of(GameListed)  # none was in our catalogue


def test_a_real_catalogue_is_read_whole(shared):
    folder, tape = shared / "inplay/betfair/protocol", Tape("betfair")
    listed = json.loads((folder / "list_market_catalog_bet_delay_models.json").read_text())
    listed = listed["result"] if isinstance(listed, dict) else listed
    ours = [{**one, "eventType": {"id": "1"}, "competition": {"id": 10932509}} for one in listed]
    assert not tape.play("catalogue epl", {"result": ours}).of(Damage)
    assert list(tape.decoder.markets) == [one["marketId"] for one in listed]


def test_a_real_socket_capture_gives_the_quotes_that_its_file_does(shared):
    lines = bz2.decompress((shared / "inplay/betfair/ladder/soccer_socket_200_markets.bz2").read_bytes()).splitlines()
    tape, plain, expected = Tape("betfair"), BetfairDecoder(), []
    for line in lines[:400]:
        tape.play("stream", line)
        expected += plain.decode(line, NOW)
    assert tape.heard.of(Prices) == [event for event in expected if isinstance(event, Prices)] != []
