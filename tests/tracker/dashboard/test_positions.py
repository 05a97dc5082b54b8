"""Positions and getting out, on the real app in a replay.

By hand: 285 at 57¢ buys 500, with a fee of 500 * 0.07 * 0.57 * 0.43 = 8.58. Selling them at 81¢ brings 405, less
500 * 0.07 * 0.81 * 0.19 = 5.39. So they are worth 399.61, which is a profit of 106.03.
"""

import re
from contextlib import asynccontextmanager

import pytest
from rich.cells import cell_len

from feeds.venues import terms_of
from models.errors import InputError
from models.events import GameListed, GameState, MarketListed, Prices, Quote
from models.markets import TWO_WAY
from tests.tracker.dashboard.games import MARKUP, WIDE, arbitrage, at, chiefs, in_order, prices, soccer
from tracker.dashboard.betting.form import read_time


@pytest.fixture
def holding(using, paused):
    @asynccontextmanager
    async def hold(ticks=None, size=(80, 24), stake="285", **settings):
        async with using(paused(ticks or chiefs(), 100, **settings), size) as user:
            await user.press("b", "tab", *stake)
            await user.enter()
            user.app.playback.seek(at(700))
            await user.press("escape")
            yield user

    return hold


def figures(user, name):
    return re.findall(r"[+-][\d,]+\.\d\d", user.line(name))


async def test_285_at_57_cents_goes_to_81_and_is_levelled_with_one_key(holding):
    async with holding() as user:
        assert user.line("500 Chiefs").split()[-5:-1] == ["285.00", "57¢", "399.61", "+106.03"]
        assert "$ Chiefs" in user.text
        assert "now +106.03" in await user.press("enter")
        assert "Sell 500 Chiefs at 81¢ on kalshi" in await user.press("tab")
        assert [figures(user, f"│ {name}  ") for name in ("Chiefs", "Tie", "Bills")] == [
            ["+206.42"],
            ["-43.58"],
            ["-293.58"],
        ]
        await user.press("h")
        assert figures(user, " Level ") == ["+106.03", "+106.03"]
        await user.enter()
        user.app.clear_notifications()
        assert "Level on Chiefs" in await user.look() and "[Position]" in user.text
        assert [figures(user, f"│ {name}  ") for name in ("Chiefs", "Tie", "Bills")] == [["+106.03"]] * 3
        assert "level already" in await user.press("h") and "no bet to record" in await user.enter()
        user.app.playback.seek(at(1000))
        assert "[Overview]" in await user.press("escape") and "Position" not in user.text
        await user.press("4")
        assert figures(user, "│ Profit") == ["+106.03"]


async def test_a_partial_hedge_and_the_size_on_offer(holding):
    async with holding(chiefs(size=300)) as user:
        assert "≈+106.03" in user.text
        assert "Sell 300 Chiefs" in await user.press("h") and "all that is on offer" in user.text
        assert "Type a share" in await user.press(*"120")
        # 100 at 81¢ bring 81 less a fee of 1.08, and give up 100 of a win.
        assert "Sell 100 Chiefs" in await user.type(part="20")
        assert figures(user, " Part  ") == ["-213.66", "+186.34"]
        await user.enter()
        assert re.search("400 Chiefs +228.00 +57¢", await user.press("escape"))


async def test_held_prices_are_the_ones_recorded(holding):
    async with holding() as user:
        await user.press("h", "tab")
        user.app.playback.seek(at(905))
        assert "prices held at 15:11:40" in await user.press("down", "up")
        assert "Recorded: Sell 500 Chiefs at 81¢" in await user.enter()


async def test_kelly_leaves_a_small_position_alone(holding):
    async with holding(stake="2.85") as user:
        assert "Kelly would not hedge" in await user.press("h", "down", "down")
        assert "no bet to record" in await user.enter()


async def test_a_suspended_price_gives_no_value_and_no_hedge(holding):
    async with holding() as user:
        user.app.playback.seek(at(905))
        assert "no price" in await user.look() and "106.03" not in user.text
        assert "can't be closed now" in await user.press("h") and "no bet to record" in await user.enter()


async def test_what_if_values_the_bets_at_the_models_prices(holding):
    async with holding() as user:
        await user.press("enter", "shift+tab", "shift+tab")
        for case in ("│ Now", "Chiefs touchdown", "Bills touchdown"):
            chance = float(re.search(r"([\d.]+)%", user.line(case))[1]) / 100
            assert float(figures(user, case)[-1]) == pytest.approx(500 * chance - 293.58, abs=0.26)


async def test_a_bet_on_an_unquoted_line_joins_the_table_and_the_curve(holding):
    async with holding() as user:
        await user.press("B")
        await user.type(selection="Bills", market="spread", price="1.9", stake="100")
        assert "needs a line" in await user.enter()
        await user.type(line="10")
        await user.enter()
        assert "Profit by margin" in await user.press("escape", "enter", "tab")
        rows = {"Chiefs by 11+": "+106.42", "Chiefs by 10": "+206.42", "Chiefs by 1-9": "+296.42"}
        assert {name: figures(user, name)[0] for name in rows} == rows


async def test_a_three_way_market_has_a_row_for_the_draw(using, paused):
    async with using(paused(soccer(), 100)) as user:
        await user.press("b", "tab", *"100")
        await user.enter()
        user.app.playback.seek(at(1500))
        await user.press("escape", "enter", "tab", "h")
        # The win pays 220. Backing the draw at 4.8 and the other side at 10 to pay the same costs 45.83 and 22.
        assert "for 45.83 at 4.80" in user.text and "for 22.00 at 10.00" in user.text
        await user.enter()
        user.app.clear_notifications()
        await user.look()
        assert [figures(user, f"│ {name}  ") for name in ("Northby", "Draw", "Southam")] == [["+52.17"]] * 3


async def test_a_replays_bet_is_corrected_settled_and_deleted_on_screen(holding):
    async with holding() as user:
        await user.press("4")
        assert "CLV -1.2%" in user.line("Buy 500 Chiefs")  # the close was 56.3%
        await user.press("e")
        assert "Nothing has been changed" in await user.enter()
        await user.type(contracts="50", placed="15:01")
        await user.enter()
        await user.press("s", *"50c")
        await user.enter()
        assert "part paid -4.36" in await user.press("v") and "added   Buy 500" in await user.sees("added")
        await user.press("escape", "x")
        await user.enter()
        assert "No bets yet" in await user.press("escape", "4")


async def test_a_suggested_stake_is_what_the_bet_risks_with_its_fee(using, paused):
    """Each leg of an arbitrage is staked with its fee, and the form takes the cost before it."""
    events = [GameListed(at(0), "g", "nba", "Bees", "Ants"), GameState(at(0), "g", "live", 0, 0)]
    events += [MarketListed(at(0), "g", "kalshi", TWO_WAY, terms=terms_of("kalshi"))]
    for second in range(0, 121, 10):
        quotes = [Quote(TWO_WAY, "home", 1 / 0.47, 1 / 0.46), Quote(TWO_WAY, "away", 1 / 0.54, 1 / 0.53)]
        events += [Prices(at(second), "g", "kalshi", quotes), prices(second, "g", "south", 1.8, 2.1)]
    async with using(paused(in_order(events), 90, bankroll=100_000)) as user:
        (leg,) = (row for row in user.app.view.state.games["g"].signals if row.stake and row.venue == "kalshi")
        await user.press("enter", "tab", "b")
        assert "47c" in user.line("Contracts")
        await user.enter()
        (bet,) = (bet for bet in user.app.view.state.bets.values() if bet.ground == "user")
        assert bet.fee > 10 and 0 <= (leg.stake - bet.stake) * 100_000 < 0.49  # to a whole contract


@pytest.mark.parametrize("size", [(70, 14), (130, 44)])
async def test_every_screen_and_form_fits(holding, size):
    async with holding(arbitrage(MARKUP, WIDE)[:-1], size) as user:
        for keys in ("1", "2", "tab", "h", "b", "B", "4", "e", "s", "x", "v", "i", "tab"):
            await user.press(keys)
            assert {cell_len(line) for line in user.lines} == {size[0]}, keys
            if len(user.app.screen_stack) > 1:
                assert re.search("Esc (close|keep it) ─╯", user.text), keys
                await user.press("escape")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("14:58", -120), ("9:00:30", -21570), ("23:00", -57600), ("2030-06-01 15:01", 60), ("2030-06-01T17:00+02:00", 0)],
)
def test_the_time_placed(text, seconds):
    assert read_time(text, at(0)) == at(seconds)


@pytest.mark.parametrize("text", ["25:00", "yesterday", "0001-01-01", "9999-12-31 23:59", ":"])
def test_a_bad_time_is_refused(text):
    with pytest.raises(InputError, match="is not a time"):
        read_time(text, at(0))
