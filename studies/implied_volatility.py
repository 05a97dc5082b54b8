"""Does the implied volatility shown follow a bookmaker's own? `python -m studies.implied_volatility`

The bookmaker's σ is worked out here from the tick file alone, wherever it quotes a moneyline and a spread together.
"""

import numpy as np
import pandas as pd
from scipy.stats import norm

from benchmarks.measure import DATA
from models.prices.overround import remove_overround
from models.sports import NBA
from storage.history import connect
from studies.volatility import replayed
from tracker.output import print_rows

FILE = "nba_2021.csv.gz"
LEAST_LINE = 2.0  # a smaller handicap is too near the moneyline to give a width


def bookmaker() -> pd.Series:
    """By quarter, the median of the σ that puts a normal margin through both prices."""
    rows = pd.read_csv(DATA / "inplay/ticks" / FILE).query("status == 'live' and elapsed < @NBA.regulation_s")
    tick = ["ts", "game", "elapsed"]
    odds = rows.pivot_table(index=tick, columns=["market", "selection"], values="odds").dropna()
    line = rows.query("market == 'spread' and selection == 'home'").groupby(tick).line.first().reindex(odds.index)
    wins, covers = (
        norm.ppf([remove_overround(book).probabilities[0] for book in odds[market][["home", "away"]].values.tolist()])
        for market in ("moneyline", "spread")
    )
    elapsed = odds.index.get_level_values("elapsed")
    sigma = (-line / (wins - covers) / np.sqrt(1 - elapsed / NBA.regulation_s))[line.abs() >= LEAST_LINE]
    return sigma.groupby(sigma.index.get_level_values("elapsed") // NBA.period_s + 1).median()


def shown() -> pd.DataFrame:
    with replayed(FILE) as folder, connect(folder) as history:
        return history.sql(f"""
            SELECT elapsed // {NBA.period_s:.0f} AS played, implied_vol, implied_vol_se,
                abs(implied_vol - lag(implied_vol) OVER (PARTITION BY game ORDER BY ts)) AS step
            FROM (SELECT * REPLACE (elapsed::INT AS elapsed) FROM estimates)
            WHERE implied_vol IS NOT NULL AND elapsed > 0 AND elapsed < {NBA.regulation_s}""").df()


if __name__ == "__main__":
    theirs, ours = bookmaker(), shown()
    print_rows(
        ("quarter", "bookmaker", "median shown", "mean shown", "median error", "least", "most", "step, 99.9%"),
        [
            (
                played + 1,
                *np.round((theirs[played + 1], *rows.implied_vol.agg(["median", "mean"])), 1),
                *np.round((rows.implied_vol_se.median(), *rows.implied_vol.agg(["min", "max"])), 1),
                round(rows.step.quantile(0.999), 1),
            )
            for played, rows in ours.groupby("played")
        ],
    )
    print(f"largest step: {ours.step.max():.1f}")
