"""The tick file's further columns, and what only a whole game or a whole file can show."""

import io
import random

import pytest

from feeds.files.ticks import TickFile, games, write_ticks
from models.errors import InputError
from models.events import SECOND_NS, Damage, Doubt, GameListed, GameState, MarketListed, OpinionGiven, Quote
from models.markets import TWO_WAY, Market, total
from models.times import to_iso
from tests.feeds.betfair.messages import only, quotes

START_S = 1_767_294_000  # 19:00 UTC on 1 January 2026


@pytest.fixture
def read(tmp_path):
    def events(columns, *lines, **options):
        """Each line is its second, then its cells from `game` on."""
        body = "".join(f"{to_iso((START_S + second) * SECOND_NS)},{cells}\n" for second, cells in lines)
        (tmp_path / "t.csv").write_text(f"ts,game,{columns}\n{body}")
        ticks = list(TickFile(tmp_path / "t.csv", **options))
        events.ticks = ticks
        return [event for tick in ticks for event in tick]

    def written_again():
        write_ticks(events.ticks, text := io.StringIO())
        (tmp_path / "again.csv").write_text(text.getvalue())
        return list(TickFile(tmp_path / "again.csv")) == events.ticks

    events.reads_back = written_again
    return events


def test_opinions_are_not_quotes_and_sizes_are_kept(read):
    events = read(
        "sport,venue,market,selection,line,odds,lay,size,lay_size,volume,probability",
        (0, "g,nba,smarkets,moneyline,home,,2,2.1,10,20,3000,0.99"),
        (1, "g,,elo,total,over,220.5,,,,,,55%"),
        (2, "g,,elo,total,over,220.5,,,,,,"),
    )
    assert quotes(events) == [Quote(TWO_WAY, "home", 2, 2.1, 10, 20, volume=3000)]
    assert [(o.ground, o.market, o.selection, o.probability) for o in only(OpinionGiven, events)] == [
        ("elo", total(220.5), "over", 0.55),
        ("elo", total(220.5), "over", None),
    ]
    assert [listed.venue for listed in only(MarketListed, events)] == ["smarkets"]
    assert read.reads_back()


def test_a_probability_above_one_is_named_by_its_line(read):
    events = read("market,selection,probability", (0, "g,moneyline,home,0.5"), (1, "g,moneyline,home,1.3"))
    assert [(damage.line, damage.cause) for damage in only(Damage, events)] == [(3, "bad probability")]
    assert [opinion.probability for opinion in only(OpinionGiven, events)] == [0.5, None]


def test_innings_and_sets(read):
    (inning,) = only(
        GameState, read("sport,period,half,outs,bases,home_score,away_score", (0, "g,mlb,7,Bottom,2,5,3,4"))
    )
    assert (inning.status, inning.period, inning.half, inning.outs, inning.bases) == ("live", 7, "bottom", 2, 5)
    assert read.reads_back()
    columns = "sport,home_score,away_score,home_games,away_games,home_points,away_points,server,best_of,final_set"
    first, second = only(
        GameState, read(columns, (0, "g,tennis,0,0,5,4,ad,40,away,5,tiebreak10"), (9, "g,,1,0,,,0,0,home,,"))
    )
    assert (first.status, first.home_games, first.home_points, first.away_points) == ("live", 5, "AD", "40")
    assert (second.home_games, second.server, second.best_of, second.final_set) == (None, "home", 5, "tiebreak10")
    assert read.reads_back()


def test_a_venue_has_its_usual_fee_unless_the_file_gives_one(read):
    events = read(
        "sport,venue,market,selection,odds,lay,fee_rate,commission",
        (0, "g,nba,kalshi,moneyline,home,2,2.1,,"),
        (0, "g,nba,acme,moneyline,home,2,2.1,,2%"),
        (1, "g,nba,kalshi,moneyline,home,2,2.1,0.035,"),
        (2, "g,nba,kalshi,moneyline,home,2,2.1,,"),
    )
    assert [(m.venue, m.terms.fee_rate, m.terms.commission) for m in only(MarketListed, events)] == [
        ("kalshi", 0.07, 0), ("acme", 0, 0.02), ("kalshi", 0.035, 0),
    ]  # fmt: skip
    assert read.reads_back()


@pytest.mark.parametrize(("cell", "payouts", "results"), [
    ("1", {"home": 1, "away": 0}, {}), ("0.3", {"home": 0.3}, {}), ("void", {}, {"home": 0, "away": 0}),
])  # fmt: skip
def test_a_payout_closes_its_market(read, cell, payouts, results):
    events = read("market,selection,odds,payout", (0, "g,moneyline,home,2,"), (9, f"g,moneyline,home,,{cell}"))
    closed = only(MarketListed, events)[-1]
    assert (closed.status, dict(closed.payouts), dict(closed.results)) == ("closed", payouts, results)
    assert read.reads_back()


def test_what_a_file_says_of_a_game_as_a_whole(read):
    (game,) = only(
        GameListed, read("sport,league,start,real_times,status", (0, "g,Kabaddi,generated,2026-01-01T20:00Z,false,pre"))
    )
    assert (game.sport, game.generated, game.real_times) == ("kabaddi", True, False)
    assert game.start_ns == (START_S + 3600) * SECOND_NS and read.reads_back()


@pytest.mark.parametrize("real", [True, False])
def test_rows_laid_out_at_even_steps_have_no_real_times(read, real):
    rng, lines, clock = random.Random(1), [], 0
    while clock < 2880:
        at_half_time = real and 1440 <= clock < 1460 and rng.random() < 0.99
        clock += 0 if at_half_time else rng.choice((0, 5, 15) if real else (4, 12, 30))
        lines.append((15 * len(lines), f"g,nba,{clock},live"))
    assert only(GameListed, read("sport,elapsed,status", *lines))[0].real_times is real


GAME = "home,away,venue,market,selection,odds,home_score,away_score,status"
DAY = 86_400


def played(at, teams="Ants,Bees", venue="acme", score="100,90"):
    return [
        (at, f"7,{teams},{venue},moneyline,home,1.9,,,pre"),
        (at + 60, f"7,,,{venue},moneyline,home,1.8,2,0,live"),
        (at + 7200, f"7,,,,,,,{score},final"),
    ]


@pytest.mark.parametrize(("later", "homes"), [
    pytest.param(played(7 * DAY, "Cats,Dogs", score="80,99"), ["Ants", "Cats"], id="other teams a week later"),
    pytest.param(played(DAY, "Ants,Dogs", score="80,99"), ["Ants", "Ants"], id="another opponent"),
    pytest.param(played(30, "Cats,Dogs", score="80,99"), ["Ants", "Cats"], id="other teams at once"),
    pytest.param(played(DAY, "Bees,Ants", score="80,99"), ["Ants", "Bees"], id="the return game"),
    pytest.param(played(9000, score="80,99"), ["Ants", "Ants"], id="a doubleheader"),
    pytest.param(played(30, "ANT,BZZ", venue="zed"), ["Ants"], id="another venue's spelling"),
    pytest.param([(DAY, "7,,,,,,,100,91,final")], ["Ants"], id="a corrected result"),
])  # fmt: skip
def test_one_id_for_two_games(read, later, homes):
    events = read(GAME, *played(0), *later)
    assert [(game.game, game.home) for game in only(GameListed, events)] == list(zip(("7", "7#2"), homes, strict=False))
    finals = {state.game: state.home_score for state in only(GameState, events) if state.status == "final"}
    assert finals == dict(zip(("7", "7#2"), (100, 80)[: len(homes)], strict=False))


def test_a_game_that_is_resumed_next_day_is_one_game(read):
    lines = [(0, "7,A,B,,,,,3,2,live"), (DAY, "7,A,B,,,,,3,2,live"), (DAY + 60, "7,A,B,,,,,4,2,final")]
    assert len(only(GameListed, read(GAME, *lines))) == 1


def book(*prices, game="g", second=0):
    sides = ("home", "away") if len(prices) == 2 else ("home", "draw", "away")
    return [(second, f"{game},moneyline,{side},{price}") for side, price in zip(sides, prices, strict=True)]


@pytest.mark.parametrize(("prices", "price_format", "odds"), [
    (("80", "25"), "cents", [1.25, 4]),
    (("150", "220", "200"), "american", [2.5, 3.2, 3]),
    (("0.9", "0.95"), "hong-kong", [1.9, 1.95]),
])  # fmt: skip
def test_prices_in_another_unit_are_refused_until_it_is_named(read, prices, price_format, odds):
    with pytest.raises(InputError, match=f"line 2: at book, .* give --price-format {price_format}$"):
        read("market,selection,odds", *book(*prices))
    events = read("market,selection,odds", *book(*prices), price_format=price_format)
    assert [quote.back for quote in quotes(events)] == pytest.approx(odds)


def test_one_side_of_a_contract_in_cents_is_refused(read):
    with pytest.raises(InputError, match="23 and 21 make no sense"):
        read("market,selection,odds,lay", (0, "g,moneyline,home,23,21"))


def test_a_price_that_has_lost_its_plus_among_others_that_have_one_is_refused(read):
    lines = (*book("-900", "+600"), *book("-900", "650", second=1))
    with pytest.raises(InputError, match="line 5: a price of 100 or more has no sign"):
        read("market,selection,odds", *lines)
    assert quotes(read("market,selection,odds", *lines, price_format="american"))[-1].back == 7.5


def test_one_game_in_another_unit_among_sound_ones_is_doubted(read):
    events = read("market,selection,odds", *book(2, 1.9, game="a"), *book(1.5, 2.7, game="b"), *book(61, 41, game="c"))
    assert [doubt.game for doubt in only(Doubt, events)] == ["c"]
    assert [damage.line for damage in only(Damage, events)] == [6]


@pytest.mark.parametrize("unit_s", [1, 60])
def test_a_clock_in_minutes_is_reported_and_not_used(read, unit_s):
    events = read(
        "sport,elapsed,status", *((60 * minute, f"g,soccer,{60 * minute // unit_s},live") for minute in range(20))
    )
    clocks = {state.elapsed_s for state in only(GameState, events)}
    if unit_s == 1:
        assert len(clocks) == 20 and not only(Damage, events) + only(Doubt, events)
    else:
        assert clocks == {None} and "in minutes" in only(Damage, events)[0].cause and only(Doubt, events)[0].reason


def test_where_a_game_is_cut_into_slices_makes_no_difference(read, monkeypatch):
    rng = random.Random(3)
    cells = (("a", "b"), ("moneyline",), ("home", "away"), ("1.9", "2", ""), ("", "", "live", "suspended"))
    lines = [(row // rng.choice((1, 9)), "g," + ",".join(map(rng.choice, cells))) for row in range(300)]
    whole = read("venue,market,selection,odds,status", *lines)
    monkeypatch.setattr(games, "ROWS_AT_ONCE", 2)
    assert read("venue,market,selection,odds,status", *lines) == whole and len(quotes(whole)) == 300


def test_the_files_that_showed_these_faults(shared):
    for name in ("cents", "unsigned_american", "mixed_plus"):
        with pytest.raises(InputError, match="--price-format"):
            TickFile(shared.parent / "faults" / f"{name}.csv")
    assert [game.id for game in TickFile(shared.parent / "faults/same_id_one_file.csv").games] == ["1", "1#2"]
    assert all(game.remarks for game in TickFile(shared.parent / "faults/elapsed_minutes.csv.gz").games)
    assert not TickFile(shared / "inplay/ticks/nba_one_game.csv").games[0].listing.real_times
    assert TickFile(shared / "inplay/ticks/soccer_scored.csv.gz").games[0].listing.real_times


def test_a_market_may_name_its_period(read):
    events = read(
        "sport,market,market_period,selection,line,odds",
        (0, "g,nhl,moneyline,,home,,1.8"),
        (0, "g,nhl,moneyline,,away,,2.1"),
        (0, "g,nhl,moneyline,Regulation,home,,2.3"),
        (0, "g,nhl,total,first period,over,1.5,1.9"),
        (0, "g,nhl,total,1,over,1.5,1.9"),
        (0, "t,tennis,moneyline,first_set,home,,1.5"),
        (0, "t,tennis,spread,games,away,3.5,1.9"),
        (0, "f,nfl,moneyline,full,draw,,60"),
    )
    assert {quote.market for quote in quotes(events)} == {
        TWO_WAY,
        Market("moneyline", period="regulation", three_way=True),
        Market("total", 1.5, "first_period"),
        Market("moneyline", period="first_set"),
        Market("spread", -3.5, "games"),
        Market("moneyline", three_way=True),
    }
    assert [event.cause for event in events if isinstance(event, Damage)] == ["bad market_period"]
    write_ticks(read.ticks, text := io.StringIO())
    again = read(*_without_times(text.getvalue()))
    assert set(quotes(again)) == set(quotes(events))


def _without_times(text):
    header, *lines = text.splitlines()
    return header.removeprefix("ts,game,"), *((0, line.partition(",")[2]) for line in lines)


def test_a_play_off_is_marked_once_and_written_again(read):
    events = read("sport,period,playoff", (0, "g,nhl,1,Yes"), (9, "g,nhl,2,"), (9, "h,mlb,1,FALSE"), (9, "i,nhl,1,"))
    assert [event.playoff for event in events if isinstance(event, GameState)] == [True, True, False, None]
    assert read.reads_back()
