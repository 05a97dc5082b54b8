"""Short, seeded runs of the studies in which the truth is known."""

from dataclasses import replace
from itertools import islice

import pytest

from models.markets import Pick, market_of, spread
from models.outcomes import fair_probability
from models.signals.policy import Staking
from models.simulation import EXCHANGE, World
from studies.signals import (
    against_a_bookmaker,
    bets_of,
    cards_staked_on,
    late_score_bets,
    played,
    real,
    staked_once_mirrored,
)
from tests.scripted import Script, moneyline, two_sided
from tracker.engine import EngineSetup


@pytest.mark.parametrize("sport", ["soccer", "nfl", "nba", "afl"])
def test_a_late_score_leads_to_no_bet_when_the_market_is_right(sport):
    assert late_score_bets(sport, 1, (90, 150)) == 0


def test_right_lines_that_are_lumpy_late_in_a_football_game_get_no_stake():
    """With a score or two to come, neighbouring lines are 25 points of probability off any smooth curve."""
    assert late_score_bets("nfl", 6, (5, 60), seed=2) == 0


def test_right_prices_get_no_stake_when_a_tennis_score_is_several_points_late():
    assert late_score_bets("tennis", 4, (60, 90), seed=3) == 0


def test_an_unreported_red_card_leads_to_no_model_stake_even_if_the_model_is_believed():
    carded, staked = cards_staked_on(30)
    assert (carded >= 3, staked) == (True, 0)


def test_planted_mispricing_is_bet_against_by_a_model_that_has_a_weight():
    world = World(venues=(replace(EXCHANGE, matrix=False, bias=0.3),), step_s=60)
    expected = staked = 0.0
    for match, rows in played("soccer", 10, world, setup=EngineSetup(staking=Staking(model_weight=0.25))):
        for bet in bets_of(rows):
            pick = Pick(market_of(bet.market, bet.selection, bet.line, bet.three_way), bet.selection)
            true = fair_probability(match.truth((bet.ts_ns - rows.games[0].start_ns) / 1e9), pick)
            expected += bet.stake * ((1 - true if bet.side == "lay" else true) * bet.net_odds - 1)
            staked += bet.stake
    assert expected / staked > 0.05


def test_lines_that_were_quoted_only_before_the_start_make_no_edge_in_play():
    script = Script("nba")
    lines = [
        two_sided(spread("home", line), side, chance if side == "home" else 1 - chance)
        for line, chance in ((-4.5, 0.36), (4.5, 0.64), (8.5, 0.75))
        for side in ("home", "away")
    ]
    script.send(*script.prices(-60, moneyline(0.5) + lines))
    for seconds in range(0, 500, 20):  # the market has heard of an injury
        script.tick(seconds, moneyline(0.5 - seconds / 3000), score=(seconds // 40, seconds // 40))
    assert {priced.pick.market.kind for priced in script.game.market.priced} == {"moneyline"}
    assert not [row for row in script.rows.signals if row.ground == "cross-market"]


def test_having_the_ball_does_not_clear_a_mirrored_score_of_suspicion(shared):
    """In each of these real games the lead is later down to a point or two."""
    games = ("KXNFLGAME-25SEP07CINCLE", "KXNFLGAME-25SEP07PITNYJ", "KXNFLGAME-25SEP15TBHOU")
    ticks = ([event for event in tick if event.game in games] for tick in real("nfl_minutes"))
    assert staked_once_mirrored(filter(None, ticks)) == (3, 0)


def test_a_biased_bookmaker_is_bet_and_the_real_exchange_beside_it_is_not(shared):
    games, bet, edge, on_exchange = against_a_bookmaker(islice(real("nba_minutes"), 9000), error=0.06)
    assert (bet >= 0.8 * games > 10, edge > 0.03, on_exchange) == (True, True, 0)
