"""Do the samplers recover what was simulated, and what do real games show?

python -m studies.volatility [coverage|choice|jumps|goals|live|nba]...
"""

import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA, INPLAY
from models.errors import NoEstimate
from models.rows import EstimateRow
from models.sports import NBA
from models.timeline import volatility_paths
from models.volatility.analysis import analyse
from models.volatility.comparison import choose, compare
from models.volatility.model import PARAMETERS, Parameters, simulate
from models.volatility.realtime import STEP_NS, JumpFilter
from models.volatility.sampler import sample
from storage.history import connect, read_rows
from tracker.output import print_rows, progress
from tracker.reports.stored import load_game
from tracker.reports.volatility import jump_rows

SERIES = 50
STEPS = 1000
RANGES = {
    "drift": (-0.001, 0.001),
    "level": (-10.0, -8.5),
    "persistence": (0.88, 0.98),
    "vol_of_vol": (0.12, 0.35),
    "leverage": (-0.7, 0.1),
    "jump_rate": (0.005, 0.03),
    "jump_mean": (-0.04, 0.02),
    "jump_sd": (0.04, 0.1),
    "vol_jump_mean": (0.5, 1.4),
    "vol_jump_rate": (0.003, 0.02),
    "jump_link": (-0.03, 0.01),
}


def coverage() -> None:
    """The share of 95% intervals that hold the truth. Each series has parameters of its own, drawn from `RANGES`."""
    hits: dict[tuple[str, str], list[float]] = defaultdict(list)
    for seed in progress(range(SERIES), "Fitting"):
        random = np.random.default_rng([seed, 1])
        truth = Parameters(**{name: random.uniform(*ends) for name, ends in RANGES.items()})
        for model in PARAMETERS:
            series = simulate(model, truth, STEPS, seed)
            fit = sample(series.returns, model, chains=2, draws=700, seed=seed + SERIES)
            for name in PARAMETERS[model]:
                held = fit.estimates[name].low <= getattr(truth, name) <= fit.estimates[name].high
                hits[model, name].append(held)
                hits[model, "all parameters"].append(held)
            hits[model, "path"].append(np.mean((fit.low <= series.volatility) & (series.volatility <= fit.high)))
    shares = {key: round(float(np.mean(held)), 3) for key, held in hits.items()}
    names = (*RANGES, "all parameters", "path")
    print_rows(("coverage", *PARAMETERS), ((name, *(shares.get((m, name)) for m in PARAMETERS)) for name in names))


def choice() -> None:
    """How often `--model all` chooses the model that made a series."""
    truth = Parameters(jump_rate=0.02, vol_jump_rate=0.02, vol_jump_mean=1.5, persistence=0.9)
    for made_by in PARAMETERS:
        chosen: Counter[str] = Counter()
        for seed in progress(range(5), "Fitting"):
            returns = simulate(made_by, truth, STEPS, seed).returns
            fits = {model: sample(returns, model, chains=2, draws=250) for model in PARAMETERS}
            chosen[choose(compare(returns, fits))] += 1
        print(f"made by {made_by}: chose {dict(chosen)}", flush=True)


def jumps() -> None:
    """Plant jumps of known sizes, in local standard deviations, in 20 series that have none of their own."""
    sizes, steps = np.tile([4, 6, 8, 12], 2), np.arange(8) * 120 + 60
    found, false = [], 0
    for seed in progress(range(20), "Fitting"):
        series = simulate("sv", Parameters(drift=0.0), STEPS, seed)
        series.returns[steps] = sizes * series.volatility[steps] * np.repeat([1, -1], 4)
        likely = sample(series.returns, "svj", chains=2, draws=400).jump_probability >= 0.5
        found.append(likely[steps])
        false += int(np.delete(likely, steps).sum())
    print_rows(("size", "found"), ((size, float(np.array(found)[:, sizes == size].mean())) for size in (4, 6, 8, 12)))
    print(f"false finds: {false} in {20 * (STEPS - len(steps)):,} steps")


@contextmanager
def replayed(ticks: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        command = (*INPLAY, "replay", DATA / "inplay/ticks" / ticks, "--headless", "--data-dir", folder)
        subprocess.run(command, check=True, capture_output=True)
        yield Path(folder)


def goals() -> None:
    """SVJ on the home side's log odds in polled soccer matches, against the goals that the score feed reports."""
    fitted = scored = found = likely = explained = 0
    with replayed("soccer_scored.csv.gz") as folder, connect(folder) as history:
        for (name,) in progress(history.sql("SELECT game FROM games ORDER BY game").fetchall(), "Fitting"):
            game = load_game(folder, name)
            try:
                analysis = analyse(game.chances()[1], chains=2, draws=400)
            except NoEstimate:
                continue
            fitted += 1
            events = [row[-1] for row in jump_rows(analysis, game.moments)]
            likely, explained = likely + len(events), explained + sum(map(bool, events))
            for goal in (moment for moment in game.moments if moment.incident.kind == "goal"):
                scored += 1
                found += any(row[-1] for row in jump_rows(analysis, [goal]))
    print(f"{fitted} matches: {found} of {scored} goals found; {explained} of {likely} likely jumps are at an event")


def live() -> None:
    """The dashboard's filter in the same matches, beside a rule that calls any move of five points a jump."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    near_ns = 4 * STEP_NS  # this feed's first price after a goal often comes over three minutes later
    with replayed("soccer_scored.csv.gz") as folder, connect(folder) as history:
        for (name,) in history.sql("SELECT game FROM games ORDER BY game").fetchall():
            game = load_game(folder, name)
            series, state = game.chances()[1], JumpFilter()
            flags: dict[str, dict[int, int]] = {"filter": {}, "five points": {}}
            for ts_ns, chance in zip(series.ts_ns.tolist(), series.values.tolist(), strict=True):
                state = state.after(ts_ns, chance)
                if (action := state.action()) and state.latest != state.opened_at:
                    for rule, likely in zip(
                        flags, (action.jump_probability >= 0.5, abs(action.move) >= 0.05), strict=True
                    ):
                        if likely:
                            flags[rule].setdefault(state.step, ts_ns)
            goals = [moment.ts_ns for moment in game.moments if moment.incident.kind == "goal"]
            events = [moment.ts_ns for moment in game.moments if moment.incident.kind != "period"]
            for rule, flagged in flags.items():
                times = flagged.values()
                tallies[rule].update(
                    matches=1,
                    goals=len(goals),
                    found=sum(any(abs(goal - ts_ns) <= near_ns for ts_ns in times) for goal in goals),
                    jumps=len(times),
                    at_an_event=sum(any(abs(event - ts_ns) <= near_ns for event in events) for ts_ns in times),
                )
    print_rows(("rule", *tallies["filter"]), ((rule, *tally.values()) for rule, tally in tallies.items()))


def nba() -> None:
    """Implied against realised volatility of the margin, over games recorded almost to the end."""
    games = defaultdict(list)
    with replayed("nba_2021.csv.gz") as folder, connect(folder) as history:
        for row in read_rows(history, EstimateRow):
            games[row.game].append(row)
    paths = [volatility_paths(rows, NBA) for rows in games.values()]
    whole = [p for p in paths if p and p.left[0] > 0.9 and p.left[-1] < 0.1]
    figures = np.array([(p.opening, np.nanmedian(p.implied), p.realised[-1]) for p in whole])
    opening, in_play, realised = np.sqrt(np.mean(figures**2, axis=0))
    print(
        f"{len(whole)} games, root mean squares: opening {opening:.1f}, in play {in_play:.1f}, realised {realised:.1f}"
    )
    print(f"correlation of opening with realised: {np.corrcoef(figures[:, 0], figures[:, 2])[0, 1]:.2f}")


if __name__ == "__main__":
    for study in (coverage, choice, jumps, goals, live, nba):
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            study()
