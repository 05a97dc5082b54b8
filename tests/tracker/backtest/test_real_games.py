"""The shipped examples on real prices, against calculations that share no code with the engine."""

import pandas as pd
import pytest

from tracker.backtest import backtest
from tracker.strategies import EXAMPLES


def test_the_favourite_rule_equals_a_pandas_calculation(shared):
    path = shared / "markets" / "nba_minutes.45s_late.csv.gz"
    ticks = pd.read_csv(path)
    ticks["ts"] = pd.to_datetime(ticks.ts, format="ISO8601")
    finals = ticks[ticks.status == "final"].groupby("game").first()
    expected = []
    for (game, side), quotes in ticks[ticks.market == "moneyline"].groupby(["game", "selection"]):
        quotes = quotes[quotes.ts < finals.ts[game]]
        quotes = quotes.assign(fill=quotes.odds.shift(-1), at=quotes.ts.shift(-1))
        for _, at, odds in quotes[1 / quotes.odds >= 0.9].dropna(subset="fill").head(1)[["at", "fill"]].itertuples():
            price, won = 1 / odds, (finals.home_score[game] > finals.away_score[game]) == (side == "home")
            contracts = 10 / (price + 0.07 * price * (1 - price))
            expected.append((game, side, at, odds, contracts * won - 10))
    test = backtest("favourite", path)
    bets = test.bets.sort_values(["game", "selection"])
    assert bets[["game", "selection", "ts", "odds"]].values.tolist() == [list(row[:4]) for row in expected]
    assert (bets.profit * bets.bankroll).tolist() == pytest.approx([row[4] for row in expected])
    assert test.results.profit[0] == pytest.approx(sum(row[4] for row in expected))


def test_laying_the_leader_meets_no_stale_quote_or_glitched_score(shared):
    assert len(EXAMPLES["lay_the_leader"].read_text().splitlines()) <= 10
    paths = [shared / "inplay" / "ticks" / f"soccer_{name}.csv.gz" for name in ("scored", "contradictory", "polled")]
    ticks = pd.concat(map(pd.read_csv, paths[:2]))
    ticks["ts"] = pd.to_datetime(ticks.ts, format="ISO8601")
    state = ["home_score", "away_score", "elapsed"]
    ticks[state] = ticks.groupby("game")[state].ffill()
    test = backtest("lay_the_leader", paths)
    assert test.warnings == []
    filled = test.orders[test.orders.filled > 0]
    assert len(filled) >= 8
    for order in filled.itertuples():
        game = ticks[ticks.game == order.game]
        own, other = ("home_score", "away_score")[:: 1 if order.selection == "home" else -1]
        placed, later = game[game.ts <= order.placed].iloc[-1], game[game.ts > order.placed]
        assert placed.elapsed >= 4200 and placed[own] > placed[other]
        assert later[own].min() >= placed[own]  # the goal was never taken back
        quotes = game[(game.market == "moneyline") & (game.selection == order.selection) & (game.ts <= order.ts)]
        assert (quotes.ts.iloc[-1], quotes.lay.iloc[-1]) == (order.ts, order.filled_odds)
        assert order.filled_odds < 2.2  # the market has it ahead too
        same_score = quotes[(quotes[state[:2]] == placed[state[:2]]).all(axis=1)]
        assert same_score.lay.nunique() > 1  # the price has moved since the last goal
