"""Do the samplers recover what was simulated?

python -m studies.volatility [coverage|jumps]...
"""

import sys
from collections import defaultdict

import numpy as np

from models.volatility.model import PARAMETERS, Parameters, simulate
from models.volatility.sampler import sample
from tracker.cli.output import print_rows, progress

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


if __name__ == "__main__":
    for study in (coverage, jumps):
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            study()
