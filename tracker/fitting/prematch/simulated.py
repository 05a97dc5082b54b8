"""Hubáček and Šír's Table 4, rerun and set beside their figures, and a trial of their two losses."""

from collections.abc import Sequence
from itertools import product

from models.decorrelation import Form, check_gamma
from models.prematch.simulation import GAMES_A_ROUND, PUBLISHED, TrainingTrial, simulate
from tracker.fitting.prematch.findings import Figure, Findings, Section
from tracker.output import progress


def simulated_findings(gammas: Sequence[float], seed: int = 0) -> Findings:
    losses = _losses(sorted(set(map(check_gamma, gammas)) - {0.0}), seed)
    rows: list[list[object]] = []
    gap = 0.0
    for levels, (sharpe, uniform) in progress(PUBLISHED.items(), "Simulating"):
        found = simulate(*levels, seed=seed)
        profits = (100 * found.sharpe, sharpe, 100 * found.uniform, uniform)
        shares = (100 * share for share in (found.accuracy, *found.agreement.values()))
        rows.append([Figure(value, "5.2f") for value in (*levels, *profits, *shares)])
        gap = max(gap, abs(profits[0] - sharpe), abs(profits[2] - uniform))
    columns = (
        "truth",
        "market",
        "sharpe",
        "paper's sharpe",
        "uniform",
        "paper's uniform",
        "accuracy",
        *found.agreement,
    )
    section = Section("Profit in % by the model's correlation with the truth and with the market", columns, rows)
    title = f"Hubáček and Šír's Table 4: rounds of {GAMES_A_ROUND} simulated games at fair odds, one unit a round."
    verdict = [f"The largest gap from a published profit is {gap:.2f} points."]
    return Findings(title, {"simulation": section, "losses": losses}, verdict)


def _losses(gammas: Sequence[float], seed: int) -> Section:
    trial = TrainingTrial(seed=seed)
    rows: list[list[object]] = []
    forms: tuple[Form, ...] = ("truth", "market")
    for form, gamma in [(forms[0], 0.0), *product(forms, gammas)]:
        found = trial.run(form, gamma)
        closeness = (Figure(value, ".3f") for value in (found.error, found.with_truth, found.with_market))
        profits = (Figure(100 * value, "5.2f") for value in (found.sharpe, found.uniform))
        rows.append([form if gamma else "plain", gamma, *closeness, *profits])
    note = (
        "A model t blends two opinions, and is trained against the true probability r and the market's m. The truth "
        "loss is (t − r)² + γ(t − r)(m − r), and the market loss is (t − r)² − γ(t − m)²."
    )
    columns = ("loss", "gamma", "error", "with truth", "with market", "sharpe", "uniform")
    return Section("Expected profit in % by training loss", columns, rows, note)
