"""Whether closing prices, read through the goal model, imply the goals and draws that came."""

from pathlib import Path

import duckdb
import numpy as np

from benchmarks.measure import DATA
from models.markets import THREE_WAY
from models.prices.batch import remove_overrounds
from models.skellam import fit_many, score_grids
from tracker.cli.price.goals import joint_fit
from tracker.cli.price.options import read_market

FIRST_TEST_SEASON = 2020


def closing_prices(data: Path, later: bool = True) -> dict[str, float]:
    """Averages over the test seasons, or over the earlier ones on which the usual dependence was chosen."""
    matches = duckdb.read_parquet(str(data / "history/soccer/matches.parquet")).df()
    matches = matches[(matches.season >= FIRST_TEST_SEASON) == later]
    results = remove_overrounds(matches[["odds_home", "odds_draw", "odds_away"]])
    over = remove_overrounds(matches[["odds_over25", "odds_under25"]])[:, 0]
    alone, plain, joint = fit_many(results), fit_many(results, dependence=0), fit_many(results, over)
    goals, lopsided = (matches.home_goals + matches.away_goals).to_numpy(), results.max(axis=1) > 0.75
    books = matches[lopsided][["odds_home", "odds_draw", "odds_away"]].to_numpy().tolist()
    fits = [joint_fit(read_market(THREE_WAY, dict(zip(THREE_WAY.sides, b, strict=True)), "power", None)) for b in books]
    return {
        "matches": len(matches),
        "goals scored": goals.mean(),
        "goals from 1X2": np.mean(alone.rate_home + alone.rate_away),
        "goals from 1X2, no dependence": np.mean(plain.rate_home + plain.rate_away),
        "goals from 1X2 and total": np.mean(joint.rate_home + joint.rate_away),
        "draws seen": np.mean(matches.home_goals == matches.away_goals),
        "draws from 1X2 and total": score_grids(*joint).trace(axis1=1, axis2=2).mean(),
        "favourite over 75%: goals scored": goals[lopsided].mean(),
        "favourite over 75%: goals from 1X2": np.mean((alone.rate_home + alone.rate_away)[lopsided]),
        "favourite over 75%: goals from `price rates --1x2`": np.mean([fit.rate_home + fit.rate_away for fit in fits]),
    }


if __name__ == "__main__":
    before, after = closing_prices(DATA, later=False), closing_prices(DATA)
    print(f"| | before {FIRST_TEST_SEASON} | from {FIRST_TEST_SEASON} |\n| --- | --- | --- |")
    for name in before:
        print(f"| {name} | {before[name]:.5g} | {after[name]:.5g} |")
