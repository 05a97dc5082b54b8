"""Hubáček and Šír's Table 3, rerun on the NBA of 2013/14 to 2022/23 with their network.

Each figure is the mean of several runs from different seeds. The paper's ± is the standard error over runs, which
leaves out the luck of the games. The bracket here is a 95% interval over days of games.
"""

import numpy as np

from models.prematch.betting import bet, per_unit
from models.prematch.walk import Dataset, Plan, Recipe, walk_forward
from studies.imported import HISTORY, history_of
from tracker.fitting.prematch.findings import Figure
from tracker.fitting.prematch.past import load_box_scores, load_games
from tracker.output import print_rows

RUNS = 5
RECIPES = (Recipe("network", with_odds=False), Recipe("network", with_odds=True))


def main() -> None:
    with history_of(HISTORY / "nba" / "games.parquet", HISTORY / "nba" / "player_box.parquet") as folder:
        games = load_games(folder, "nba")[1]
        box = load_box_scores(folder, games)
    data = Dataset(games.where(np.isin(games.day, box.day)), box)  # the regular seasons, as in the paper
    plans = (Plan(recipes=RECIPES, sweep=(0.2, 0.6, 0.8), first=2014, seed=seed) for seed in range(RUNS))
    walks = [walk_forward(data, plan) for plan in plans]
    tested, market = data.games.where(walks[0].tested), data.market[walks[0].tested]
    print(f"{len(tested):,} games; the market calls {(market.argmax(axis=1) == tested.result).mean():.2%} right")
    print(f"its overround is {(1 / tested.odds).sum(axis=1).mean() - 1:.2%}")
    rows = []
    for key in walks[0].forecasts:
        runs = [walk.forecasts[key].at_close[walk.tested] for walk in walks]
        row = [*key]
        for allocator in ("sharpe", "uniform"):
            records = [bet(allocator, chances, tested.odds, tested.result, tested.day) for chances in runs]
            gain = per_unit(sum(record.profit for record in records), sum(record.staked for record in records))
            spread = np.std([record.profit.sum() / record.staked.sum() for record in records], ddof=1)
            row += [Figure(gain, "+.2%"), Figure(spread / RUNS**0.5, ".2%")]
        row.append(Figure(np.mean([chances.argmax(axis=1) == tested.result for chances in runs]), ".2%"))
        rows.append(
            [*row, Figure(np.mean([np.corrcoef(chances[:, 0], market[:, 0])[0, 1] for chances in runs]), ".3f")]
        )
    print_rows(("model", "γ", "sharpe", "±", "uniform", "±", "accuracy", "correlation"), rows)


if __name__ == "__main__":
    main()
