"""The filter's error rates on simulated tipsters, and filter and combiners on real AFL forecasters."""

from collections import Counter

from benchmarks.measure import DATA
from feeds.files.tips import read_tips
from models.tipsters.screen import Rules, assess
from models.tipsters.simulation import Population, simulate_tips
from models.tipsters.trial import run_trial
from tracker.output import print_rows, progress
from tracker.reports.tipsters import combiner_sheet, tipster_sheet, trial_note, verdicts

POPULATIONS = 100
NOT_TIPSTERS = ("Aggregate", "s10", "Punters")  # two blends of the others, and the betting market


def simulated() -> None:
    tally: dict[str, Counter[str]] = {}
    fooled = 0
    for seed in progress(range(POPULATIONS), "Testing"):
        rows = assess(simulate_tips(Population(), seed), Rules())
        found = [(row.tipster.rpartition("-")[0], row.finding.verdict) for row in rows]
        fooled += any(kind in ("random", "favourite") and verdict != "drop" for kind, verdict in found)
        for kind, verdict in found:
            tally.setdefault(kind, Counter())[verdict] += 1
    columns = ("keep", "invert", "drop")
    print_rows(("kind", *columns), ((kind, *(own[verdict] for verdict in columns)) for kind, own in tally.items()))
    print(f"populations in which anyone with no skill was kept or inverted: {fooled} of {POPULATIONS}\n")
    print_rows(*combiner_sheet(run_trial(simulate_tips(Population()), Rules())))


def afl() -> None:
    tips = read_tips(DATA / "history/afl/tips.parquet", NOT_TIPSTERS).tips
    rows, trial = assess(tips, Rules()), run_trial(tips, Rules())
    print(f"\n{len(tips.pick):,} tips on {len(tips.games):,} games.", verdicts([row.finding for row in rows], Rules()))
    print(f"{sum(row.quoted_return > 0 for row in rows)} made a profit at the quoted odds.")
    print_rows(*tipster_sheet(sorted(rows, key=lambda row: min(row.finding[1:3]))[:3]))
    print(trial_note(tips, trial))
    print_rows(*combiner_sheet(trial, idle=False))


if __name__ == "__main__":
    simulated()
    afl()
