"""Whether the weights tell an edge from none on real exchange prices: the figures of docs/evidence.md.

    python -m studies.evidence [none] [edge] [luck]

Everything runs through the `inplay` commands under default settings.
"""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import DATA
from models.scoring import bootstrap_interval
from models.weights.posterior import GAMES_NEEDED, estimate
from tracker.cli import main
from tracker.evidence import stored_evidence

MARKETS = DATA / "markets"
DRIVE = ["possession", "down", "to_go", "yards_to_goal"]
OPINIONS = 8
HISTORIES = 400

_BRIER = """
    SELECT sum((fair_home - won) ** 2) / sum((market_home - won) ** 2) AS ratio
    FROM estimates JOIN (SELECT game, (home_score > away_score)::INT AS won FROM games
        WHERE status = 'final' AND home_score <> away_score) USING (game)
    WHERE elapsed > 0 AND fair_home IS NOT NULL AND market_home IS NOT NULL"""

# A bet is worth its payout times the market's probability of that five minutes later, or the result if that came first.
_WORTH = """
    SELECT game, count(*) AS bets, sum(stake) AS cost, sum(profit) AS profit,
        sum(coalesce(stake * (net_odds * (market_prob + move_5m) - 1), profit)) AS gain
    FROM bets WHERE ground = 'model' AND profit IS NOT NULL GROUP BY game"""


class History:
    """A scratch data folder, and the commands that are run on it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def run(self, *words: object) -> str:
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
            if main([*map(str, words), "--data-dir", str(self.folder)]):
                raise SystemExit(errors.getvalue())
        return out.getvalue()

    def table(self, *words: object) -> Any:
        return json.loads(self.run(*words, "--format", "json"))

    def replay(self, prices: pd.DataFrame, plays: pd.DataFrame, lag_s: float, games: Any = None) -> None:
        for name, rows in (("prices", prices), ("plays", plays)):
            (rows if games is None else rows[rows["game"].isin(games)]).to_csv(self.folder / f"{name}.csv", index=False)
        self.run(
            "replay",
            self.folder / "prices.csv",
            "--state",
            self.folder / "plays.csv",
            "--score-lag",
            lag_s,
            "--headless",
        )

    def model_weight(self) -> str:
        (line,) = (line for line in self.table("evidence") if line["ground"] == "model")
        return (
            f"weight {line['weight']:.2f} ({line['low']:.2f} to {line['high']:.2f}) on {line['games']} games, "
            f"{'tested' if line['tested'] else 'not tested'} (bound {line['bound']}); move {line['move_slope']} ± "
            f"{line['move_error']}, result {line['result_slope']} ± {line['result_error']}; lag {line['score_lag']} s"
        )

    def games_bet_on(self) -> int:
        return len(self.table("query", "SELECT DISTINCT game FROM bets"))


@contextmanager
def history(weights_from: History | None = None) -> Iterator[History]:
    """An empty history, with the models that another has saved."""
    with TemporaryDirectory() as folder:
        for saved in weights_from.folder.glob("models/*") if weights_from else ():
            Path(folder, "models").mkdir(exist_ok=True)
            Path(folder, "models", saved.name).write_bytes(saved.read_bytes())
        yield History(Path(folder))


def read(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    prices, plays = (pd.read_csv(MARKETS / f"{name}.{part}.csv.gz", dtype=str) for part in ("prices", "plays"))
    return prices, plays


def none() -> None:
    """With scores as late as a real feed's, the model knows nothing that the market does not."""
    sets = {name: read(name) for name in ("nba_minutes", "nba_moves", "nfl_minutes")}
    sets["nfl_minutes without the drive"] = sets["nfl_minutes"][0], sets["nfl_minutes"][1].drop(columns=DRIVE)
    for name, (prices, plays) in sets.items():
        with history() as past:
            past.replay(prices, plays, 45)
            print(f"{name}, 45 s late: {past.model_weight()}")
            brier = past.table("query", _BRIER)[0]["ratio"]
            print(f"  bets in {past.games_bet_on()} of {prices['game'].nunique()} games; Brier ratio {brier:.4f}")


def edge() -> None:
    """With scores early, the model does know something. It learns that on the first games, and bets on the rest."""
    for name, lag_s, count in (("nba_moves", -30, 20), ("nba_minutes", -180, 40)):
        prices, plays = read(name)
        games = plays.groupby("game")["ts"].min().sort_values().index
        first, rest = games[:count], games[count:]
        with history() as past:
            past.replay(prices, plays, lag_s, first)
            print(f"{name}, {-lag_s} s early: {past.model_weight()}")
            past.run("fit", "live")
            with history(past) as later:
                later.replay(prices, plays, lag_s, rest)
                bets = pd.DataFrame(later.table("query", _WORTH))
                print(f"  then {bets['bets'].sum()} bets in {len(bets)} of {len(rest)} games")
                for column, label in (("gain", "worth after five minutes"), ("profit", "settled")):
                    value, low, high = bootstrap_interval(bets[column], per=bets["cost"])
                    print(f"  {label}, after fees: {value:+.1%} ({low:+.1%} to {high:+.1%})")
                print(f"  {_quickness(later, count)}")
            with history(past) as slower:
                slower.replay(prices, plays, 45, rest)
                print(f"  the same weight with scores 45 s late: bets in {slower.games_bet_on()} games")


def _quickness(past: History, count: int) -> str:
    """How often so many games are enough, whichever they are."""
    random, rows = (
        Random(0),
        [row for row in stored_evidence(past.folder) if row.ground == "model" and not row.excluded],
    )
    found = [estimate("model", random.choices(rows, k=count)) for _ in range(HISTORIES)]
    share = np.mean([each.tested and each.weight > 0.25 for each in found])
    return f"of {HISTORIES} draws of {count} of those games, {share:.0%} are tested and above 0.25"


def luck() -> None:
    """Opinions that are the market's own price and noise, refitted after every game."""
    prices, plays = read("nba_minutes")
    home = prices[prices["selection"] == "home"].dropna(subset=["odds", "lay"])
    mid = (1 / home["odds"].astype(float) + 1 / home["lay"].astype(float)) / 2
    random, opinions = np.random.default_rng(0), []
    for number in range(OPINIONS):  # from noise that is new each minute to a lean that lasts the game
        lasting = number / (OPINIONS - 1)
        lean = home["game"].map({game: random.normal() for game in home["game"].unique()})
        noise = 0.2 * (lasting**0.5 * lean + (1 - lasting) ** 0.5 * random.normal(size=len(home)))
        opinion = 1 / (1 + (1 / mid - 1) * np.exp(-noise))
        opinions.append(
            home[["ts", "game", "market", "selection"]].assign(venue=f"noise{number}", probability=opinion.round(4))
        )
    with history() as past:
        past.replay(pd.concat([prices, *opinions]).sort_values("ts", kind="stable"), plays, 45)
        lines = [line for line in past.table("evidence") if line["ground"].startswith("noise")]
        print(
            f"useless opinions: {sum(line['tested'] for line in lines)} of {len(lines)} tested, weights up to", end=" "
        )
        print(f"{max(line['weight'] for line in lines):.2f}")
        by_game: dict[str, list[Any]] = {}
        for row in stored_evidence(past.folder):
            if row.ground.startswith("noise") and not row.excluded:
                by_game.setdefault(row.game, []).append(row)
    shuffler, passed = Random(0), 0
    for _ in range(HISTORIES):  # the games in a new order, each with any one of its opinions
        rows = [shuffler.choice(each) for each in shuffler.sample(list(by_game.values()), len(by_game))]
        passed += any(estimate("noise", rows[:count]).tested for count in range(GAMES_NEEDED, len(rows) + 1))
    print(f"  refitted after each of {len(by_game)} games: tested at some time in {passed} of {HISTORIES} histories")


if __name__ == "__main__":
    for study in (none, edge, luck):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            study()
