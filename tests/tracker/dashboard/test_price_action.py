"""The real-time filter, on the game screen and on a real match."""

import numpy as np

from models.events import GameListed, GameState
from tests.tracker.dashboard.games import at, in_order, prices
from tests.tracker.engine.test_real_games import BORO, rows_of
from tracker.dashboard.history import GameHistory
from tracker.replay import open_recordings


def match():
    """A price that sways by a point each minute, and gains 25 in the 21st."""
    events = [GameListed(at(-20), "g", "darts", "Abara", "Brandt", start_ns=at(0)), GameState(at(0), "g", "live", 0, 0)]
    for minute in range(30):
        chance = 0.5 + 0.01 * (minute % 2) + 0.25 * (minute >= 21) - 0.01 * (minute == 21)
        events += [prices(60 * minute + s, "g", "north", 1 / chance, 1 / (1 - chance)) for s in (5, 35)]
    return in_order(events)


async def test_the_game_screen_shows_a_jump_as_it_happens(using, paused):
    for seconds, shown in (
        (20 * 60 + 10, "last move -1.0   jump chance 0%"),
        (21 * 60 + 10, "+25.0   jump chance 99%"),
    ):
        async with using(paused(match(), seconds)) as user:
            await user.press("enter")
            assert shown in user.line("Swing")


def test_the_filter_finds_the_four_middlesbrough_goals_and_nothing_else(shared):
    rows = rows_of(open_recordings([shared / BORO], shared / "inplay/ticks/middlesbrough_state.csv"))
    history, jumps = GameHistory(), {}
    for state in rows.states:
        history.add_state(state)
    for estimate in rows.estimates:
        history.add_estimate(estimate)
        if (action := history.jumps.action()) and action.jump_probability >= 0.5:
            jumps.setdefault(history.jumps.step, action.move)
    assert np.sign(list(dict.fromkeys(jumps.values()))).tolist() == [1, -1, 1, -1]  # Middlesbrough led twice
