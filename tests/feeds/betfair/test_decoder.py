"""The stream's protocol: ladders, images, segments and health."""

import math
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feeds.betfair.decoder import BetfairDecoder
from feeds.betfair.wire import MAX_LINE_BYTES, CatalogueEntry, CatalogueRunner, Named
from models.events import BooksLost, Damage, Doubt, GameListed, GameReleased, GameState, MarketListed, Pulse, Quote
from models.markets import THREE_WAY, TWO_WAY
from tests.feeds.betfair.messages import change, close, decode, define, message, only, quotes, standing

OPEN = message(define())


def test_an_added_field_and_a_missing_one_change_no_price():
    plain = decode(OPEN, message(change(batb=[[0, 2.5, 40]])))
    odd = decode(message(define(openDate=None)), message(change(batb=[[0, 2.5, 40]], zz={"a": 1})))
    assert quotes(odd) == quotes(plain) == [Quote(THREE_WAY, "home", 2.5, None, 40)]
    assert odd[1:] == plain[1:]


def test_every_split_of_the_bytes_gives_the_same_events():
    data = (message(define(eventName="Atlético v Köln")) + message(change(atb=[[2, 5]]))).replace(b"\n", b"\r\n")
    whole = BetfairDecoder().feed(data, 1)
    assert whole[0].home == "Atlético"
    for cut in range(len(data)):
        decoder = BetfairDecoder()
        first = decoder.feed(data[:cut], 1)
        assert first + decoder.feed(data[cut:], 1) == whole
        assert bool(first) == (cut > data.index(b"\n"))


def test_an_endless_line_is_dropped_and_the_stream_goes_on():
    decoder = BetfairDecoder()
    assert "longer than" in decoder.feed(b"x" * (MAX_LINE_BYTES + 1), 1)[0].cause
    assert only(GameListed, decoder.feed(b"xx\n" + OPEN, 1))


@given(st.lists(st.lists(st.tuples(st.booleans(), st.sampled_from([1.5, 2, 2.5, 3]), st.sampled_from([0, 0, 4, 9])))))
def test_best_prices_are_those_of_a_ladder_rebuilt_from_scratch(updates):
    decoder, events, book = BetfairDecoder(), [], {}
    decode(OPEN, decoder=decoder)
    for entries in updates:
        rc = [{"id": 7, "atb" if back else "atl": [[price, size]]} for back, price, size in entries]
        events += decode(message({"id": "1.1", "rc": rc}), decoder=decoder)
        book |= {(back, price): size for back, price, size in entries}
        back = max((price for (side, price), size in book.items() if side and size), default=None)
        lay = min((price for (side, price), size in book.items() if not side and size), default=None)
        expected = Quote(THREE_WAY, "home", back, lay, book.get((True, back)), book.get((False, lay)))
        assert [Quote(THREE_WAY, "home"), *quotes(events)][-1] == expected


@pytest.mark.parametrize("key", ["batb", "bdatb"])
def test_level_ladders_are_unsorted_and_an_empty_list_leaves_them(key):
    steps = ([[1, 2.0, 9], [0, 2.1, 5]], [], [[0, 2.0, 9], [1, 0, 0]], [[0, 0, 0]])
    events = decode(OPEN, *(message(change(**{key: step})) for step in steps))
    assert [quote.back for quote in quotes(events)] == [2.1, 2.0, None]


def test_size_alone_is_quoted_in_every_sport_since_it_limits_a_fill():
    steps = [message(change(atb=[[2, size]]), at=size) for size in (5, 6)]
    assert len(quotes(decode(OPEN, *steps))) == 2
    cricket = decode(message(define("1.1", 7, 8, eventTypeId="4")), *steps)
    assert [quote.back_size for quote in quotes(cricket)] == [5, 6]


def test_deep_changes_give_at_most_a_pulse_a_second():
    deep = [message(change(atb=[[1.5, n]]), at=n / 10) for n in range(1, 31)]
    events = decode(OPEN, message(change(atb=[[2, 5]])), *deep)
    assert [pulse.game for pulse in only(Pulse, events)] == ["900"] * 3


def test_trades_are_quoted_only_without_a_book_and_may_be_a_minute_old():
    events = decode(OPEN, message(change(ltp=2.0), at=60), message(change(ltp=2.0), at=120))
    assert quotes(events) == [Quote(THREE_WAY, "home", last=2.0)] * 2
    assert events[-1].ts_ns - events[-1].source_ns == 60e9
    booked = decode(OPEN, message(change(atb=[[2, 5]], ltp=2.2)), message(change(ltp=2.4)))
    assert [quote.last for quote in quotes(booked)] == [None]


def test_the_false_last_price_of_settlement_is_ignored():
    assert not quotes(decode(OPEN, message(change(ltp=2.0, tv=0, trd=[[2, 0]]))))


def test_terms_follow_the_definition_and_the_conflation():
    events = decode(message(define(marketBaseRate=2.5, betDelay=7, inPlay=True)), message(id=2, conflateMs=180_000))
    first, delayed = only(MarketListed, events)
    assert (first.terms.commission, first.terms.delay_s, first.terms.lag_s, first.in_play) == (0.025, 7, 0, True)
    assert first.terms.exchange and first.terms.streamed
    assert delayed.terms.lag_s == 180


def test_an_image_replaces_its_market_and_drops_the_markets_it_lacks():
    first = message(
        define(rc=[{"id": 7, "atb": [[3, 1]]}, {"id": 8, "atb": [[4, 1]]}]),
        define("1.2", eventId="901", rc=[{"id": 58805, "atb": [[5, 1]]}]),
        ct="SUB_IMAGE",
    )
    events = decode(first, message(define(rc=[{"id": 7, "atb": [[2, 1]]}]), ct="SUB_IMAGE"))
    assert list(standing(events).values()) == [Quote(THREE_WAY, "home", 2, None, 1)]
    assert [event.game for event in only(GameReleased, events)] == ["901"]


def test_of_two_images_of_a_market_the_later_version_counts():
    twice = message(define(img=True, version=9, eventId="901"), define(img=True, version=3), ct="SUB_IMAGE")
    assert [game.game for game in only(GameListed, decode(twice))] == ["901"]


def test_segments_are_published_together_or_not_at_all():
    parts = [
        message(define(), id=2, ct="SUB_IMAGE", segmentType="SEG_START"),
        message(define("1.2", eventId="901"), id=2, ct="SUB_IMAGE", segmentType="SEG"),
        message(define("1.3", eventId="902"), id=2, ct="SUB_IMAGE", segmentType="SEG_END"),
    ]
    assert decode(*parts[:2]) == []
    assert [game.game for game in only(GameListed, decode(*parts))] == ["900", "901", "902"]
    assert decode(parts[0], b'{"op":"connection"}\n', parts[2]) == []


def test_a_resubscription_patches_the_books_and_confirms_them():
    decoder = BetfairDecoder()
    decode(message(define(rc=[{"id": 7, "atb": [[2, 5]]}]), id=5, ct="SUB_IMAGE"), decoder=decoder)
    delta = message(change(runner=8, atb=[[4, 5]]), id=2, ct="RESUB_DELTA")
    events = decode(b'{"op":"connection"}\n', delta, decoder=decoder)
    assert {quote.selection: quote.back for quote in quotes(events)} == {"home": 2, "away": 4}


def test_changes_of_a_replaced_subscription_are_dropped():
    events = decode(message(define(), id=3, ct="SUB_IMAGE"), message(change(atb=[[2, 5]]), id=2))
    assert not quotes(events)


def test_lagging_data_is_held_back_until_it_clears():
    decoder = BetfairDecoder()
    decode(OPEN, message(change(atb=[[2, 5]])), decoder=decoder)
    lagging = [message(change(atb=[[2.2, 5]]), id=2, status=503), message(id=2, ct="HEARTBEAT", status=503, at=5)]
    assert [type(event) for event in decode(*lagging, decoder=decoder)] == [BooksLost]
    cleared = decode(message(id=2, ct="HEARTBEAT", at=9), decoder=decoder)
    assert [quote.back for quote in quotes(cleared)] == [2.2]
    assert only(Pulse, cleared)[0].game is None


def test_catalogue_names_turn_a_nameless_game_the_right_way_round():
    decoder = BetfairDecoder()
    nameless = define("1.1", 7, 8, eventTypeId="7522", eventName=None, rc=[{"id": 7, "atb": [[3, 5]]}])
    events = decode(message(nameless), decoder=decoder)
    assert only(Doubt, events)[-1].reason
    names = [CatalogueRunner(7, "Owls"), CatalogueRunner(8, "Foxes")]
    events += decoder.name_markets([CatalogueEntry("1.1", "Moneyline", Named("Owls @ Foxes"), Named("NBA"), names)], 1)
    game = only(GameListed, events)[-1]
    assert (game.sport, game.home, game.away, game.league) == ("nba", "Foxes", "Owls", "NBA")
    assert {key: quote.back for key, quote in standing(events).items()} == {(TWO_WAY, "away"): 3}
    assert not only(Doubt, events)[-1].reason


def test_prices_ahead_of_their_definition_are_kept():
    events = decode(message(change(atb=[[2, 5]])), message(change(runner=8, atb=[[3, 5]])), OPEN)
    assert [damage.cause for damage in only(Damage, events)] == ["prices for an undefined market"]
    assert {key: quote.back for key, quote in standing(events).items()} == {
        (THREE_WAY, "home"): 2,
        (THREE_WAY, "away"): 3,
    }
    assert {event.game for event in events if hasattr(event, "game")} == {only(GameListed, events)[0].game} != {"1.1"}


def test_prices_for_a_market_that_is_never_defined_list_no_game():
    events = decode(message(change(atb=[[2, 5]])), message(change(runner=8, atb=[[3, 5]])))
    assert [event.cause for event in events] == ["prices for an undefined market"]


def test_a_game_is_void_only_if_none_of_its_markets_had_a_winner():
    refunded = message(close("1.1", "REMOVED", "REMOVED", "REMOVED"))
    assert [state.status for state in only(GameState, decode(OPEN, refunded))] == ["void"]
    relisted = (message(define("1.2")), refunded, message(close("1.2")))
    assert not only(GameState, decode(OPEN, *relisted))


def test_an_undefined_runner_is_reported_and_a_quoted_id_is_read():
    events = decode(OPEN, message(change(runner=99, atb=[[2, 5]])), message(change(runner="7", atb=[[3, 5]])))
    assert [damage.cause for damage in only(Damage, events)] == ["prices for an undefined runner"]
    assert [quote.back for quote in quotes(events)] == [3]


def test_closed_markets_are_released():
    decoder, quoted, released = BetfairDecoder(), 0, 0
    for n in range(10_000):
        market, event = f"1.{n}", str(n // 2)
        lines = (
            message(define(market, eventId=event, rc=[{"id": 7, "atb": [[2, 5]]}])),
            message(close(market, eventId=event)),
        )
        events = decoder.feed(b"".join(lines), n)
        quoted, released = quoted + len(quotes(events)), released + len(only(GameReleased, events))
    assert (quoted, released) == (10_000, 10_000)
    assert decode(message(change("1.9999", atb=[[2, 5]])), decoder=decoder) == []
    assert not decoder.exchange.markets and not decoder.exchange.games


def test_a_game_is_released_with_its_last_market():
    both = message(define(), define("1.2", 30246, 110503, marketType="BOTH_TEAMS_TO_SCORE"))
    assert not only(GameReleased, decode(both, message(close())))
    assert only(GameReleased, decode(both, message(close()), message(close("1.2"))))


def test_mutated_messages_never_crash_or_give_impossible_odds():
    handicap = ({"id": 7, "hc": -0.25}, {"id": 8, "hc": 0.25}, 7, 8)
    ladder = {"marketType": "ASIAN_HANDICAP", "bettingType": "ASIAN_HANDICAP_DOUBLE_LINE"}
    data = b"".join(
        [
            message(define(), define("1.2"), define("1.3", *handicap, **ladder), id=2, ct="SUB_IMAGE", conflateMs=0),
            message(change(atb=[[2.5, 10]], atl=[[2.6, 1]]), change("1.3", hc=-0.25, batb=[[0, 1.9, 4]])),
            *(message(change("1.2", ltp=2 + n)) for n in range(9)),
            message(define("1.2", status="SUSPENDED"), define("1.3", *handicap, **ladder), id=2, ct="SUB_IMAGE"),
            message(close(), close("1.2"), define("1.3", *handicap, status="CLOSED", **ladder)),
        ]
    )
    rng = random.Random(2)
    pieces = [b"0", b"1", b"2", b"7", b"-1", b"1e999", b'"NaN"', b"null", b"[]", b"{}", b"\xff", b"\n", b"", b'""']
    tokens = re.split(rb'([\d.]+|"\w+")', data)
    seen = 0
    for _ in range(1500):
        mutant = list(tokens)
        for _ in range(rng.randint(1, 4)):
            mutant[rng.randrange(1, len(mutant), 2)] = rng.choice(pieces if rng.random() < 0.6 else tokens[1::2])
        for quote in quotes(BetfairDecoder().feed(b"".join(mutant), 1)):
            seen += 1
            assert all(odds is None or 1 < odds < math.inf for odds in (quote.back, quote.lay, quote.last))
    assert seen > 5000
