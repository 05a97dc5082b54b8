"""Score baseball's model on seasons later than those fitted: `python -m studies.baseball [--fit]`.

`--fit` first rewrites the shipped figures from 2019 to 2021. The information used here was obtained free of charge
from and is copyrighted by Retrosheet. Interested parties may contact Retrosheet at "www.retrosheet.org".
"""

import sys
from pathlib import Path

import duckdb
import msgspec
import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from models.estimates import Moment
from models.events import GameState
from models.forecast import model_of, shipped
from models.markets import TWO_WAY, Pick, Priced, Prior, spread, total
from models.outcomes import Array, fair_probabilities
from models.scoring import bootstrap_interval
from models.sports import MLB
from models.sports.baseball import innings
from models.sports.baseball.chain import EXTRA, Spot
from models.sports.baseball.fit import RunFit
from models.sports.baseball.innings import ENDED, Figures, Play, Plays, half_inning
from models.sports.baseball.rules import INNINGS, OUTS, SECOND
from tracker.output import print_rows

DATA = Path(__file__).parents[2] / "shared/data/history/mlb"
LAST_FITTED = 2021
STERN_SD = 4.4
PRICE_ERROR = 0.005
RUN_LINES = (Pick(spread("home", -1.5), "home"), Pick(spread("away", -1.5), "away"))


def read(seasons: str) -> pd.DataFrame:
    """The state before each play of the games that were meant to last nine innings, in order."""
    return duckdb.sql(f"""
        SELECT s.*, p_home, p_over, total_line, extra_runner, shortened, home_win,
            g.home_score AS home_final, g.away_score AS away_final
        FROM read_parquet('{DATA}/states.parquet', file_row_number = true) s
        JOIN '{DATA}/games.parquet' g USING (game_id)
        WHERE season {seasons} AND scheduled_innings = {INNINGS} ORDER BY file_row_number""").df()


def closing_prices(p_home: float, line: float, p_over: float) -> tuple[Priced, ...]:
    moneyline = Priced(Pick(TWO_WAY, "home"), p_home, PRICE_ERROR)
    return (
        (moneyline,) if np.isnan(line + p_over) else (moneyline, Priced(Pick(total(line), "over"), p_over, PRICE_ERROR))
    )


def count_plays(states: pd.DataFrame) -> Plays:
    """From the first eight innings, which no walk-off cuts short."""
    counted = duckdb.sql(f"""
        WITH plays AS (
            SELECT 8 * outs + bases AS before, runs_on_play AS runs, event = 23 AS home_run,
                CASE WHEN outs + outs_on_play >= 3 THEN {ENDED} ELSE lead(8 * outs + bases)
                    OVER (PARTITION BY game_id, inning, bottom ORDER BY file_row_number) END AS after
            FROM states WHERE inning < {INNINGS})
        SELECT before, after, runs, home_run, round(count(*) / sum(count(*)) OVER (PARTITION BY before), 6)
        FROM plays WHERE after IS NOT NULL GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4""")
    return Plays(tuple(Play(*row) for row in counted.fetchall()))


def fit(states: pd.DataFrame) -> Figures:
    """The effects, by maximum likelihood on each half-inning's runs, given each side's rate at the closing prices."""
    plain, usual = Figures(count_plays(states)), Prior(innings.USUAL_RATE, innings.USUAL_RATE)
    states = states[states.total_line.notna() & ~states.shortened]
    rates = {
        game.game_id: RunFit(plain, Spot(), closing_prices(game.p_home, game.total_line, game.p_over), usual, 1).rates
        for game in states.drop_duplicates("game_id").itertuples()
    }
    by_half = states.groupby(["game_id", "inning", "bottom"], sort=False)
    halves = by_half.first().assign(runs=by_half.runs_on_play.sum()).reset_index()
    strength = np.array([rates[half.game_id][int(not half.bottom)] for half in halves.itertuples()])
    inning, bottom = np.minimum(halves.inning.to_numpy(), EXTRA), halves.bottom.to_numpy()
    pitchers_lead = ((halves.home_score - halves.away_score) * np.where(bottom, -1, 1)).to_numpy()
    close = (pitchers_lead >= 0) & (pitchers_lead <= innings.CLOSE_LEAD)
    walk_off = bottom & (inning >= INNINGS) & (halves.runs.to_numpy() > pitchers_lead)
    runs = np.where(walk_off, pitchers_lead + 1, halves.runs)
    start = np.where(halves.bases == SECOND, SECOND, 0)

    steps = np.linspace(-1, 1, 101)
    exactly = np.array([half_inning(plain.chain, np.log(innings.USUAL_RATE) + step).runs for step in steps])
    at_least = exactly[..., ::-1].cumsum(axis=-1)[..., ::-1]
    likelihood = np.log(np.where(walk_off, at_least[:, start, runs], exactly[:, start, runs]))  # [step, half]
    features = np.column_stack(
        [
            *(inning == number for number in range(1, EXTRA + 1)),
            *(close & (inning == number) for number in (innings.CLOSE_FROM, INNINGS)),
            *(bottom & (inning == number) for number in (INNINGS, EXTRA)),
            *(strength * ((inning >= innings.BULLPEN_FROM) == late) for late in (False, True)),
        ]
    )

    def loss(effects: Array) -> tuple[float, Array]:
        below, share = np.divmod(np.clip((features @ effects + 1) / (steps[1] - steps[0]), 0, len(steps) - 1.001), 1)
        low, high = (likelihood[below.astype(int) + up, np.arange(len(runs))] for up in (0, 1))
        return -float((low + share * (high - low)).sum()), -(high - low) / (steps[1] - steps[0]) @ features

    found = minimize(loss, np.array([0.0] * (EXTRA + 4) + [1.0, 1.0]), jac=True, method="L-BFGS-B")
    *by_inning, eighth, ninth, home_ninth, home_extra, early, late = found.x.round(3).tolist()
    return Figures(
        plain.chain, tuple(by_inning), close=(eighth, ninth), last_at_bat=(home_ninth, home_extra), slopes=(early, late)
    )


def forecasts(states: pd.DataFrame) -> pd.DataFrame:
    """As the engine makes them from the closing moneyline: with the whole state, and with inning and score alone."""
    model, rows = model_of(shipped(), MLB), []
    for _, plays in states.groupby("game_id", sort=False):
        first = plays.iloc[0]
        prices = closing_prices(first.p_home, first.total_line, first.p_over)
        fitted = model.fit(Moment(prices, GameState(0, "", "pre"), 1.0, None))
        assert fitted is not None
        prior = model.closing(fitted, None)
        for play in plays.itertuples():
            blind = GameState(0, "", "live", play.home_score, play.away_score, play.inning)
            whole = msgspec.structs.replace(
                blind, half="bottom" if play.bottom else "top", outs=play.outs, bases=play.bases
            )
            forecast = model.forecast(prior, whole)
            covers = fair_probabilities(forecast.outcomes, RUN_LINES)
            rows.append((forecast.result.home, model.forecast(prior, blind).result.home, *covers))
    return pd.DataFrame(rows, columns=["whole", "blind", "home_covers", "away_covers"], index=states.index)


def stern(states: pd.DataFrame) -> Array:
    """Stern's formula by share of outs played. An extra inning is played as the ninth."""
    outs = 6 * (np.minimum(states.inning, INNINGS) - 1) + 3 * states.bottom + states.outs
    left, drift = 1 - outs / OUTS, STERN_SD * ndtri(states.p_home)
    return np.asarray(ndtr((states.home_score - states.away_score + drift * left) / (STERN_SD * np.sqrt(left))))


def measure(states: pd.DataFrame) -> list[tuple[str, str, float, str]]:
    made, won = forecasts(states), states.home_win.to_numpy(float)
    lines = []
    for known in ("whole", "blind"):
        errors = pd.DataFrame({"model": (made[known] - won) ** 2, "stern": (stern(states) - won) ** 2})
        for part, chosen in (("whole game", states.inning > 0), ("from the 8th", states.inning >= 8)):
            games = errors[chosen].groupby(states.game_id[chosen]).sum()
            ratio = bootstrap_interval(games.model.to_numpy(), per=games.stern.to_numpy())
            name = "outs and runners" if known == "whole" else "inning and score"
            lines.append((name, f"Brier over Stern's, {part}", ratio.value, f"{ratio.low:.3f} to {ratio.high:.3f}"))
    margin, opening = states.home_final - states.away_final, ~states.game_id.duplicated()
    for side, covered in (("home", margin > 1), ("away", margin < -1)):
        said = made[f"{side}_covers"][opening].mean()
        lines.append(("first pitch", f"{side} -1.5 covers", said, f"happened {covered[opening].mean():.3f}"))
    return lines


def main() -> None:
    if "--fit" in sys.argv:
        innings.SHIPPED.write_bytes(msgspec.json.encode(fit(read(f"<= {LAST_FITTED}"))) + b"\n")
    states = read(f"> {LAST_FITTED}")
    print(f"{states.game_id.nunique():,} games after {LAST_FITTED}, {len(states):,} plays")
    print_rows(("known", "measure", "value", "95% interval"), measure(states), "table")


if __name__ == "__main__":
    main()
