"""The real app, driven by keys and the mouse."""

import json
import re

import pytest
from rich.cells import cell_len

from models.events import Doubt, GameListed, Timer
from tests.scripted import Script
from tests.tracker.dashboard.games import MARKUP, WIDE, arbitrage, at, even, in_order, soccer, squash


def order(user):
    names = ("Abara", "Costa", "Eklund", "Gao", "Ito")
    rows = user.lines[3:13]
    return [name for line in rows for name in names if name in line[:20] and "to win" not in line]


async def test_snapshots_at_80_by_24(using, paused):
    async with using(paused(squash(), 600)) as user:
        user.matches("board")
        await user.press("enter")
        user.matches("game")
        await user.press("o", *"1.4")
        user.matches("own_price")
        await user.press("enter", "tab", *"25")
        await user.enter()
        await user.press("escape", "4")
        assert "1.40" in user.line("REAL") and "25.00" in user.line("REAL")
        user.matches("ledger")
        await user.press("5")
        user.matches("feeds")


async def test_help_explains_the_boards_columns_and_goes_back(using, paused):
    async with using(paused(squash(), 600)) as user:
        seen = await user.press("5", "question_mark")
        for _ in range(8):
            seen += await user.press("pagedown")
        assert all(f"│ {name}  " in seen for name in ("Price", "Market", "Model", "Vol", "Edge", "Age", "≈"))
        assert "▸5 Feeds" in await user.press("escape")


async def test_snapshots_at_200_by_60(using, paused):
    async with using(paused(squash(), 600), (200, 60)) as user:
        user.matches("board_large")


async def test_an_arbitrage_from_signal_to_settled_bets(using, paused):
    async with using(paused(arbitrage(), 120)) as user:
        assert "● +5.0%" in user.text  # 2.1 / 2 - 1
        await user.press("3")
        assert "Signals: 1 staked" in user.text and "arbitrage +5.0%" in user.lines[3]
        assert re.search("● Back Bees for .* at 2.10 with North.*\n.*Back Ants for .* at 2.10 with South", user.text)
        await user.press("greater_than_sign", "4")
        assert "won" in user.line("Back Bees") and "lost" in user.line("Back Ants")
        assert "Nothing to act on" in await user.press("3")
        assert re.search(r"was staked \S+ at \+5.0%", await user.press("f", "f"))


async def test_flawed_prices_are_marked_in_plain_text(using, paused):
    async with using(paused(squash(), 600), (120, 36)) as user:
        assert "1.25" in user.line("Abara") and "?" not in user.line("Abara")
        assert "?4.00" in user.line("Costa") and "STALE" in user.line("Dufour")
        assert "×2.50" in user.line("Eklund") and "SUSP" in user.line("Farouk")
        assert "≈2.00" in user.line("Gao")
    async with using(paused(soccer(score_known=False), 600)) as user:
        assert "~0" in user.line("Northby") and "~11'" in user.line("Northby")


async def test_a_signal_stops_being_staked_when_its_prices_go_quiet(using, paused):
    quiet = [tick for tick in arbitrage() if tick[0].ts_ns <= at(120)] + [[GameListed(at(230), "other", "squash")]]
    async with using(paused(quiet, 200)) as user:
        assert "stale quote" in user.text and "+5.0%" not in user.text
        assert "0 staked" in await user.press("3")
        assert "No stake: the price is too old" in await user.press("o", *"2.5")


async def test_a_doubted_game_shows_no_edge(using, paused):
    ticks = in_order([*(tick[0] for tick in arbitrage()), Doubt(at(100), "g", "join", "it may be another game")])
    async with using(paused(ticks, 120), (120, 36)) as user:
        for keys in (["1"], ["2"], ["3", "f", "f"]):
            text = await user.press(*keys)
            assert "doubtful data" in text.lower() and not any(
                "+5.0%" in line and "was" not in line for line in user.lines[:20]
            )
        assert "No stake: a feed is unsure which game" in await user.press("1", "o", *"2.5")


async def test_sort_filter_search_and_pin(using, paused):
    async with using(paused(squash(), 600)) as user:
        assert order(user) == ["Abara", "Costa", "Eklund", "Gao", "Ito"]
        assert "sort name reversed" in await user.press("s", "s", "s", "S")
        assert order(user) == ["Ito", "Gao", "Eklund", "Costa", "Abara"]
        await user.press("end", "up", "p")
        assert order(user)[0] == "Costa" and "★" in user.line("Costa")
        assert "show upcoming" in await user.press("f", "f", "f")
        assert order(user) == ["Costa", "Ito"]
        await user.press("escape", "slash", *"holz")
        assert order(user) == ["Gao"]
        assert "No game matches" in await user.press("q", "enter")
        await user.press("escape")
        assert len(order(user)) == 5


async def test_odds_formats_themes_and_flashes(using, paused):
    async with using(paused(squash(), 290)) as user:
        user.app.playback.paused = False
        user.app.playback.advance(0.6)
        user.app.playback.paused = True
        await user.look()
        assert "1.25▼" in user.line("Abara") and "5.05▲" in user.line("Brandt")
        for price in ("-400", "1/4", "80.0%", "1.25"):
            await user.press("d")
            assert price in user.line("Abara")[:40]
        grounds = [user.app.screen.get_style_at(40, 20).bgcolor.get_truecolor()]
        await user.press("t")
        assert sum(user.app.screen.get_style_at(40, 20).bgcolor.get_truecolor()) > 700 > 100 > sum(grounds[0])


async def test_the_best_price_is_one_that_the_user_can_take(using, paused):
    async with using(paused(squash(), 600, venues=("North",))) as user:
        await user.press("enter", "tab")
        assert "★5.00" in user.line("5.05")


async def test_the_mouse(using, paused):
    async with using(paused(squash(), 600)) as user:
        await user.click("Eklund")
        assert "▌Eklund" in user.text
        assert "▸2 Game" in await user.click("Eklund")
        assert "[Prices]" in await user.click("] Prices")
        await user.press("o")
        assert "▌Farouk" in (await user.click("││  Farouk")).partition("Your own price")[2]
        await user.press("escape")
        assert "Skipped input" in await user.click("5 Feeds")
        await user.click("━━━━━━━━━━━━━━━━━━━━")
        assert user.app.playback.now_ns < at(300)


async def test_replay_keys(using, paused):
    async with using(paused(soccer())) as user:
        playback = user.app.playback
        for keys, second in [("g", 1200), ("left", 1140), ("full_stop", 1160), ("comma", 1140), ("right", 1200)]:
            await user.press(keys)
            assert playback.now_ns == at(second), keys
        assert "21'" in user.line("Northby") and " 1 " in user.line("Northby")
        assert "No later goal" in await user.press("g")
        assert "50×" in await user.press("plus")
        await user.press("0")
        assert playback.now_ns == at(-20)
        assert "▶ 10×" in await user.press("minus", "minus", "space")


async def test_own_price_and_staking(using, paused):
    async with using(paused(even(), 30)) as user:
        # The prices are even, so the chance is a half. Kelly at 2.2 is 0.1 / 1.2, and a quarter is staked.
        text = await user.press("o", *"+120")
        assert "edge is +10.0%" in text and "Stake 20.83" in text and "Take ≥2.02" in text
        assert "Type the price" in await user.press("down")
        assert "No stake" in await user.press(*"1.9")
        await user.press("escape", "dollar_sign", *"12,50", "enter")
        assert "'12,50' is not a number" in user.text
        await user.press("ctrl+u", *"2,000", "tab", "5", "enter")
        assert "at most 1" in user.text
        await user.press("backspace", *".5", "enter")
        assert "Stake 83.33" in await user.press("o", *"2.2")


async def test_a_bet_in_a_replay_is_checked_and_never_stored(using, paused):
    stored = []
    async with using(paused(arbitrage(), 30, stored.append)) as user:
        assert "Give the size of the bet" in await user.press("b", "enter")
        assert "more than your bankroll" in await user.press("tab", *"5000", "enter")
        await user.press("backspace", "backspace", "enter", "greater_than_sign", "4")
        assert "won" in user.line("REAL") and "+47.50" in user.line("REAL")  # 50 at 1.95
    assert {bet.ground for rows in stored for bet in rows.bets} == {"arbitrage"}


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_names_show_as_typed_everywhere(using, paused, size):
    async with using(paused(arbitrage(MARKUP, WIDE), 120), size) as user:
        for keys in (["1"], ["2"], ["3"], ["4"], ["5"], ["1", "o"]):
            text = await user.press(*keys)
            assert (MARKUP in text and WIDE in text) or (size[0] == 80 and keys[0] in "45" and "[bo" in text), keys
            assert {cell_len(line) for line in user.lines} == {size[0]}
        await user.press("escape", "ctrl+p", *"Open [")
        await user.app.workers.wait_for_complete()
        assert f"Open {MARKUP} v {WIDE}" in await user.look()
        assert "▸2 Game" in await user.press("enter")


async def test_control_characters_never_reach_the_terminal(using, paused):
    async with using(paused(arbitrage("Be\x1b[2Jes", "An\nts\x07"), 120)) as user:
        for key in "12345":
            await user.press(key)
            assert all(line.isprintable() and cell_len(line) == 80 for line in user.lines)


async def test_every_soccer_panel_is_reached_at_80_by_24(using, paused):
    async with using(paused(soccer(), 1500), generated=True) as user:
        seen = await user.press("enter")
        for _ in range(7):
            seen += await user.press("tab") + await user.press("m")
        panels = ["Northby to win", "1-0", "Market, %", "Model, %", "Edge, %", "Skellam", "Goals to come", "realised"]
        panels += ["No goal in 10 min", "Southam score", "(draw no bet)", "DEMO"]
        assert [name for name in panels if name not in seen] == []


async def test_a_finished_game_stays_in_a_replay(using, paused):
    async with using(paused([*arbitrage(), [Timer(at(5000))]], 5000)) as user:
        assert not user.app.view.state.snapshot.games
        assert "100 – 90" in await user.press("enter")


async def test_a_tiny_terminal_and_an_empty_recording(using, paused):
    async with using(paused([]), (40, 10)) as user:
        assert "needs 70×14" in user.text
        await user.pilot.resize_terminal(80, 24)
        assert "No game" in await user.look()
        assert "Choose a game" in await user.press(*"2345", "g", "right", "comma", "space", "1", "enter", "p", "o")


async def test_a_flag_shows_what_it_would_be_if_believed_and_an_own_weight_is_marked(using, paused):
    script = Script()
    ticks = []
    script.send = lambda *events: ticks.append(events)
    script.kick_off().drift(900)
    ticks.insert(0, [GameListed(ticks[0][0].ts_ns, "g", "soccer", "Ants", "Bees")])
    for weight, shown in ((None, ["0 staked", "○ ", "model ", "if believed"]), (0.5, ["◈ ", "at your own weight"])):
        playback = paused(ticks, model_weight=weight)
        playback.seek_share(1)
        async with using(playback) as user:
            assert re.search(r"implied vol \d\.\d\d±0\.\d\d goals", user.text)
            text = await user.press("3")
            assert [words for words in shown if words not in text] == []
            assert len(playback.state.games["g"].signals) > len(playback.state.games["g"].ideas)
            await user.press("7")
            assert ("◈ 0.50" in user.line("soccer  ")) == bool(weight)


async def test_the_evidence_page_shows_the_historys_weights_building(using, paused, inplay, tmp_path, data_dir):
    inplay("simulate", "games", "nba", "--games", 3, "--step", 120, "-o", tmp_path / "games.csv")
    inplay("replay", tmp_path / "games.csv", "--headless", "--jobs", 1)
    row = next(row for row in json.loads(inplay("evidence", "--format", "json")[1]) if row["ground"] == "model")
    async with using(paused([]), (120, 36), data_dir=str(data_dir)) as user:
        await user.press("7")
        while user.app.evidence.busy:
            await user.look()
        await user.look()
        line = next(line for line in user.lines if " model " in line and row["venue"] in line)
        assert f"{row['weight']:.2f}" in line and f"{row['low']:.2f}–{row['high']:.2f}" in line


@pytest.mark.parametrize(("keys", "bell", "rings"), [((), True, 1), ((), False, 0), (("a",), True, 0)])
async def test_a_replay_toasts_and_rings_once_however_often_it_is_played(using, paused, keys, bell, rings):
    async with using(paused(arbitrage(MARKUP), 40), bell=bell) as user:
        rung, playback = [], user.app.playback
        user.app.bell = lambda: rung.append(1)
        await user.press(*keys)
        for _ in range(2):
            playback.seek(at(40))
            playback.paused = False
            playback.advance(3, work_s=60)
            playback.paused = True
            await user.look()
        assert (f"{MARKUP} v Ants" in await user.look()) == (not keys)
        assert len(rung) == rings


async def test_an_alert_is_set_refused_and_removed_by_keys(using, paused):
    async with using(paused(squash(), 290, alerts=("feed down",))) as user:
        assert "is not an alert" in await user.press("A", "x", "enter")
        assert "On Abara v Brandt only" in await user.press("backspace", *"75c")
        await user.press("enter")
        user.app.playback.paused = False
        user.app.playback.advance(0.6)
        user.app.playback.paused = True
        assert "Abara is 80¢ with north" in await user.press("escape", "6")
        assert "price above 75c    " in user.text and "price above 75c    " not in await user.press("up", "x")
        assert "in the settings file" in await user.press("x")
