"""Real recordings, checked against betfairlightweight and against what is known of the games."""

import json
from collections import Counter

import pytest
from betfairlightweight.streaming import StreamListener

from feeds.betfair.decoder import BetfairDecoder
from feeds.betfair.files import read_betfair, survey
from feeds.files.sources import Scratch, Source, read_blocks
from models.events import BooksLost, Damage, GameListed, GameReleased, MarketListed, Pulse
from models.markets import SCORE, THREE_WAY, TWO_WAY, settle
from tests.feeds.betfair.messages import only, quotes


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "inplay" / "betfair"


def events_of(folder, pattern):
    (path,) = folder.glob(pattern)
    return [event for tick in read_betfair(survey(Source.of(path), Scratch())) for event in tick]


@pytest.mark.parametrize("name", ["basketball_*", "cricket_*", "nba_*", "racing_*", "soccer_btts_*", "soccer_socket_*"])
def test_best_prices_agree_with_betfairlightweight_after_every_message(folder, name):
    (path,) = (folder / "ladder").glob(name)
    listener = StreamListener(max_latency=None, lightweight=True, update_clk=False)
    listener.register_stream(0, "marketSubscription")
    decoder, told, compared = BetfairDecoder(), {}, 0
    for line in b"".join(read_blocks(Source.of(path))).splitlines():
        message = json.loads(line)
        message.pop("id", None)
        listener.on_data(json.dumps(message))
        for prices in decoder.decode(line, message["pt"] * 1_000_000):
            for quote in getattr(prices, "quotes", ()):
                told[prices.game, quote.market, quote.selection] = (quote.back, quote.lay)
        for change in message.get("mc", ()):
            ours = decoder.exchange.markets.get(change["id"])
            for theirs in listener.stream._caches[change["id"]].runners if ours else ():
                runner = ours.runners[
                    (theirs.selection_id, theirs.handicap) if theirs.handicap else theirs.selection_id
                ]
                if runner.line:
                    sides = (theirs.serialised["ex"][side] for side in ("availableToBack", "availableToLay"))
                    expected = tuple(side[0]["price"] if side else None for side in sides)
                    assert told.get((ours.game.id, runner.line.market, runner.selection), (None, None)) == expected
                    compared += 1
    assert compared > 1000


def test_middlesbrough_keeps_the_real_markets_and_settles_them_as_two_all(folder):
    events = events_of(folder, "basic/middlesbrough*.bz2")
    counts = Counter(quote.market for quote in quotes(events))
    assert (counts[THREE_WAY], counts[SCORE]) == (992, 1210)
    assert len({listed.market for listed in only(MarketListed, events) if listed.market.kind == "spread"}) == 33
    assert any(market.name == "Man City First Goalscorer" for market in counts)  # it has no marketType
    closed = [listed for listed in only(MarketListed, events) if listed.status == "closed" and listed.market.modelled]
    assert len(closed) > 40
    for listed in closed:
        assert dict(listed.results) == {
            name: settle(listed.market, name, 0, 4, listed.selections) for name in listed.selections
        }
    assert len(only(GameReleased, events)) == 1
    assert not only(Damage, events)


def test_cleveland_won_away_and_the_false_last_prices_are_not_quoted(folder):
    events = events_of(folder, "ladder/nba_*")
    (game,) = only(GameListed, events)
    assert (game.sport, game.away) == ("nba", "Cleveland Cavaliers")
    assert dict(only(MarketListed, events)[-1].results) == {"away": 1, "home": -1}
    assert not any(quote.last for quote in quotes(events) + quotes(events_of(folder, "ladder/cricket_*")))


def test_the_oddities(folder):
    flags = [listed.in_play for listed in only(MarketListed, events_of(folder, "basic/odd/inplay_*"))]
    assert flags[:4] == [False, True, False, True]
    tie, void = (only(MarketListed, events_of(folder, f"basic/odd/{name}"))[-1] for name in ("tie_*", "void_*"))
    assert (tie.market, dict(tie.payouts)) == (TWO_WAY, {"home": 0.5, "away": 0.5})  # a dead heat
    assert (void.market, dict(void.results)) == (TWO_WAY, {"home": 0, "away": 0})


def test_the_protocol_samples(folder):
    def decode(name):
        return BetfairDecoder().decode((folder / "protocol" / f"streaming_{name}.json").read_bytes(), 1)

    assert decode("503") == [BooksLost(1, "betfair")]
    assert decode("mcm_HEARTBEAT") == [Pulse(1, "betfair")]
    assert decode("connection") == decode("status") == []
    assert "prices for an undefined market" in {damage.cause for damage in only(Damage, decode("mcm_RESUB_DELTA"))}
    image = decode("mcm_SUB_IMAGE_no_market_def")
    assert [damage.cause for damage in only(Damage, image)] == ["prices for an undefined market"] * 2
    assert (
        len({(listed.game, listed.market) for listed in only(MarketListed, image)}) == 137 - 11 - 2
    )  # closed, and undefined
