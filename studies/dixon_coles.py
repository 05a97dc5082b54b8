"""Our soccer models against penaltyblog's Dixon-Coles, on the Premier League of 2020/21 to 2025/26.

The peer is refitted before each round of ten matches, on the last five years with time decay. It is tried at four
rates of decay, and also with the Championship's games, from which it can rate promoted teams.
"""

import time
import warnings

import numpy as np

from models.outcomes import Array
from models.prematch.games import Games
from models.prematch.walk import Dataset, Plan, Recipe, walk_forward
from models.scoring import bootstrap_interval, ranked_probability_score
from studies.imported import FOOTBALL_DATA, history_of
from tracker.fitting.prematch.datasets import load_games
from tracker.fitting.prematch.findings import Figure

FIRST_SEASON = 2020
ROUND = 10
WINDOW_DAYS = 5 * 365
USUAL_DECAY = 0.0018  # a day: penaltyblog's default
SETTLED = 5  # a team with fewer games has wild estimates, so the relegated teams stand in for it


def dixon_coles(tested: Games, known: Games, decay: float = USUAL_DECAY) -> Array:
    from penaltyblog.models import DixonColesGoalModel

    chances = []
    for start in range(0, len(tested), ROUND):
        age = tested.day[start] - known.day
        rows = (age > 0) & (age <= WINDOW_DAYS)
        past = known.where(rows)
        goals = np.ascontiguousarray(past.stats[:, :, 0].T, dtype=np.int64)
        model = DixonColesGoalModel(*goals, *past.teams.T.tolist(), weights=np.exp(-decay * age[rows]))
        with warnings.catch_warnings(action="ignore"):
            model.fit()
        names, counts = np.unique(past.teams[age[rows] < 400], return_counts=True)
        season, rated = tested.season[start], set(names[counts >= SETTLED])
        last_year = past.teams[(past.season == season - 1) & (past.league == tested.league[0])]
        relegated = np.setdiff1d(last_year, tested.teams[tested.season == season]).tolist()
        for pair in tested.teams[start : start + ROUND].tolist():
            homes, aways = ([team] if team in rated else relegated for team in pair)
            chances.append(
                np.mean([model.predict(h, a).home_draw_away for h in homes for a in aways if h != a], axis=0)
            )
    return np.array(chances)


def main() -> None:
    with history_of(*FOOTBALL_DATA.glob("*/E[01].csv")) as folder:
        premier, english = load_games(folder, "E0")[1], load_games(folder, "soccer")[1]
    start = time.process_time()
    walk = walk_forward(Dataset(premier), Plan(recipes=(Recipe("logistic"),), first=FIRST_SEASON))
    took, tested = time.process_time() - start, premier.where(walk.tested)
    ours = ranked_probability_score(walk.selected(0).at_close[walk.tested], tested.result)
    market = ranked_probability_score(walk.data.market[walk.tested], tested.result)
    print(f"{len(tested)} matches; closing market RPS {market.mean():.4f}")
    print(f"logistic without odds: RPS {ours.mean():.4f}, {took:.1f} s of CPU", flush=True)
    for name, known, decay in [("E0", premier, rate) for rate in (USUAL_DECAY, 0.001, 0.003, 0.0045)] + [
        ("E0 and E1", english, USUAL_DECAY)
    ]:
        start = time.process_time()
        theirs = ranked_probability_score(dixon_coles(tested, known, decay), tested.result)
        took, gap = time.process_time() - start, Figure(bootstrap_interval(ours - theirs), "+.4f")
        print(
            f"Dixon-Coles on {name}, decay {decay}: RPS {theirs.mean():.4f}, {took:.1f} s; ours less it {gap}",
            flush=True,
        )


if __name__ == "__main__":
    main()
