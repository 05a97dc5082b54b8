import io
import math
import random

import pytest

from feeds.files.ticks import TickFile, write_ticks
from feeds.venues import terms_of
from models.errors import InputError
from models.events import Damage, GameListed, GameReleased, GameState, MarketListed, Quote, Terms
from models.markets import BTTS, SCORE, THREE_WAY, TWO_WAY, spread, total
from tests.feeds.betfair.messages import only, quotes

HEADER = (
    "ts,game,sport,home,away,venue,market,selection,line,odds,lay,size,home_score,away_score,period,elapsed,status,"
    "home_reds,away_reds,possession,down,to_go,yards_to_goal"
)
GAMES = f"""{HEADER}
2024-01-06T15:00:00Z,g,soccer,Northby,Southam,betfair,moneyline,home,,2.5,2.52,40.5,,,,,pre,,,,,,
2024-01-06T15:00:00Z,g,soccer,Northby,Southam,betfair,score,2-1,,9,9.6,,,,,,pre,,,,,,
2024-01-06T15:00:00Z,g,soccer,Northby,Southam,acme,btts,yes,,13/2,,,,,,,pre,,,,,,
2024-01-06T15:01:00Z,n,nfl,Owls,Foxes,acme,spread,away,3.5,-110,,,7,3,2,1000,live,,,away,3,4,55
2024-01-06T15:01:00Z,n,nfl,Owls,Foxes,acme,moneyline,away,,+155,,,7,3,2,1000,live,,,away,3,4,55
2024-01-06T15:02:00Z,g,soccer,Northby,Southam,acme,total,over,2.75,1.9,,,1,0,1,120,live,0,1,,,,
2024-01-06T15:03:00Z,g,soccer,Northby,Southam,betfair,moneyline,home,,,,,1,0,1,180,live,0,1,,,,
2024-01-06T17:00:00Z,g,soccer,Northby,Southam,,,,,,,,1,0,2,5400,final,0,1,,,,
"""


@pytest.fixture
def read(tmp_path):
    def ticks(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return list(TickFile(tmp_path / "t.csv"))

    return ticks


def flat(ticks):
    return [event for tick in ticks for event in tick]


def rows(columns, *lines, sport="soccer"):
    """Each line starts with its minute."""
    body = (f"2024-01-06T15:{line[:2]}:00,g,{sport},{line[3:]}\n" for line in lines)
    return f"ts,game,sport,{columns}\n" + "".join(body)


def test_every_column(read):
    ticks = read(GAMES)
    events = flat(ticks)
    assert len(ticks) == 5
    assert quotes(events) == [
        Quote(THREE_WAY, "home", 2.5, 2.52, 40.5),
        Quote(SCORE, "2-1", 9, 9.6),
        Quote(BTTS, "yes", 7.5),
        Quote(spread("home", -3.5), "away", 1 + 100 / 110),
        Quote(TWO_WAY, "away", 2.55),
        Quote(total(2.75), "over", 1.9),
        Quote(THREE_WAY, "home"),
    ]
    assert only(GameState, events)[1] == GameState(
        1704553260 * 10**9, "n", "live", 7, 3, 2, 1000, None, None, "away", 3, 4, 55, "file"
    )
    assert {listed.venue: listed.terms for listed in only(MarketListed, events)} == {
        "betfair": terms_of("betfair", sport="soccer"),
        "acme": Terms(),
    }
    assert all(isinstance(ticks[n][0], GameListed) for n in (0, 1))
    assert [isinstance(tick[-1], GameReleased) for tick in ticks] == [False, True, False, False, True]


@pytest.mark.parametrize("dress", [
    lambda text: text.replace(",", ";").replace(".", ","),
    lambda text: text.replace("+155", "155"),
    lambda text: text.replace("home,,", "HOME ,,").replace("live", "Live").replace("soccer", "Soccer"),
    lambda text: text.replace("moneyline,away", "moneyline,Foxes"),
    lambda text: text.replace("2024-01-06T", "6 Jan 2024 ").replace(",7,3,2,", ",7.0,3.0,2.0,"),
], ids=["decimal commas", "plus signs dropped", "letter case", "team names", "dates and whole numbers"])  # fmt: skip
def test_a_spreadsheet_s_changes_make_no_difference(read, dress):
    assert read(dress(GAMES)) == read(GAMES)


def test_rows_in_any_order_give_the_same_ticks(read):
    header, *lines = GAMES.splitlines(keepends=True)
    assert read(header + "".join(reversed(lines))) == read(GAMES)
    assert read(header + "".join(sorted(lines, key=lambda line: line.split(",")[1]))) == read(GAMES)


def test_written_ticks_read_back_the_same(read):
    ticks = read(GAMES.replace("Owls", "'=Owls"))
    write_ticks(ticks, text := io.StringIO())
    assert ticks[1][0].home == "=Owls" and ",=Owls" not in text.getvalue()
    assert read(text.getvalue()) == ticks


@pytest.mark.parametrize(("sport", "draw", "three_way", "period"), [
    ("soccer", False, True, "full"), ("afl", False, False, "full"),
    ("afl", True, True, "full"), ("nba", True, True, "regulation"),
])  # fmt: skip
def test_whether_a_moneyline_has_a_draw(read, sport, draw, three_way, period):
    lines = ["00 moneyline,home,2"] + ["09 moneyline,draw,30"] * draw
    market = quotes(flat(read(rows("market,selection,odds", *lines, sport=sport))))[0].market
    assert (market.three_way, market.period) == (three_way, period)


def test_blank_state_cells_keep_the_score_and_never_a_stale_clock(read):
    def states(sport, *lines):
        text = rows("home_score,away_score,period,elapsed,status", *lines, sport=sport)
        return [(s.status, s.home_score, s.period, s.elapsed_s) for s in only(GameState, flat(read(text)))]

    assert states("soccer", "00 0,0,,,", "01 1,0,1,2600,", "02 ,,,,", "03 ,,,,break", "20 ,,2,,live") == [
        ("pre", 0, None, None), ("live", 1, 1, 2600), ("break", 1, 1, 2720), ("live", 1, 2, 2700),
    ]  # fmt: skip
    assert states("nba", "00 2,0,1,30,live", "05 12,9,,,") == [("live", 2, 1, 30), ("live", 12, 1, None)]


def test_a_suspended_row_suspends_its_market_and_all_of_them_the_game(read):
    lines = ["00 btts,yes,2,live", "00 moneyline,home,2,suspended", "01 btts,yes,2,suspended", "02 btts,yes,2,live"]
    events = flat(read(rows("market,selection,odds,status", *lines)))
    assert [state.status for state in only(GameState, events)] == ["live", "suspended", "live"]
    assert [(listed.market.kind, listed.status) for listed in only(MarketListed, events)] == [
        ("btts", "open"), ("moneyline", "suspended"), ("btts", "suspended"), ("btts", "open"),
    ]  # fmt: skip


@pytest.mark.parametrize(("good", "bad", "cause", "withdrawn"), [
    ("1.9,", "1.0,", "bad odds", True),
    (",1,120,", ",1,-5,", "bad elapsed", True),
    ("120,live", "120,playing", "bad status", True),
    ("total,over", "totals,over", "bad market", False),
    ("total,over", "total,home", "bad selection", False),
    ("2.75", "", "bad line", False),
    ("2024-01-06T15:02:00Z", "soon", "bad ts", False),
    ("Northby,Southam,acme,total", "Southam,Northby,acme,total", "a game's sport or sides change", False),
])  # fmt: skip
def test_a_bad_row_is_damage_and_the_rest_is_read(read, good, bad, cause, withdrawn):
    events = flat(read(GAMES.replace(good, bad)))
    assert [(damage.line, damage.cause) for damage in only(Damage, events)] == [(7, cause)]
    assert [quote.back for quote in quotes(events) if quote.market.kind == "total"] == [None] * withdrawn
    assert only(GameState, events)[-1].status == "final"


@pytest.mark.parametrize("columns", ["price,size", "price,lay"])
def test_a_file_whose_prices_are_under_another_name_is_refused(read, columns):
    with pytest.raises(InputError, match="line 1: there is a market column but no odds column"):
        read(f"ts,game,status,market,selection,{columns}\n2024-01-06T15:00Z,g,pre,moneyline,home,2.1,\n")


def test_a_file_with_no_usable_row_or_unclear_dates_is_refused(read):
    with pytest.raises(InputError, match="line 2: 'x"):
        read(GAMES.replace("2024", "x"))
    with pytest.raises(InputError, match=r"line 2: .*--date-order"):
        read(GAMES.replace("2024-01-06T", "06/01/2024 "))


def test_mutated_files_never_crash_or_give_impossible_odds(read):
    rng, seen = random.Random(5), 0
    pieces = ["", "nan", "inf", "-1", "0", "1", "1e308", '"', "\n", "\0", "é", "1/0", "2023-01-01", "²", "g", "n"]
    for _ in range(400):
        cells = GAMES.split(",")
        for _ in range(rng.randint(1, 8)):
            cells[rng.randrange(22, len(cells))] = rng.choice(pieces if rng.random() < 0.7 else cells)
        ticks = read(",".join(cells))
        assert [tick[0].ts_ns for tick in ticks] == sorted(tick[0].ts_ns for tick in ticks)
        for quote in quotes(flat(ticks)):
            seen += 1
            assert all(odds is None or 1 < odds < math.inf for odds in (quote.back, quote.lay))
    assert seen > 1000
