"""Short, seeded runs of the studies in which the truth is known."""

from dataclasses import replace

import pytest

from models.markets import Pick, market_of
from models.outcomes import fair_probability
from models.simulation import World
from studies.signals import PLAIN, cards_staked_on, paper_record, played, scores_staked_on


@pytest.mark.parametrize(("sport", "games"), [("soccer", 5), ("nfl", 2), ("nba", 2), ("afl", 1)])
def test_a_late_score_leads_to_no_stake_when_the_market_is_right(sport, games):
    scores, staked, _ = scores_staked_on(sport, games)
    assert scores >= 8
    assert staked <= 0.01 * scores


def test_an_unreported_red_card_leads_to_no_model_stake():
    carded, staked = cards_staked_on(45)
    assert (carded >= 5, staked) == (True, 0)


def test_planted_mispricing_is_bet_against():
    world = World(venues=(replace(PLAIN, bias=0.3),), step_s=60)
    games = list(played("soccer", 25, world))
    expected = 0.0
    for match, rows in games:
        for bet in {bet.bet: bet for bet in rows.bets}.values():
            pick = Pick(market_of(bet.market, bet.selection, bet.line, bet.three_way), bet.selection)
            true = fair_probability(match.truth((bet.ts_ns - rows.games[0].start_ns) / 1e9), pick)
            expected += bet.stake * bet.bankroll * ((1 - true if bet.side == "lay" else true) * bet.net_odds - 1)
    record = paper_record(rows for _, rows in games)
    assert record.games > 15
    assert expected / record.staked > 0.1
