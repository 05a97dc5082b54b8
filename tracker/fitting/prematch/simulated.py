"""Hubáček and Šír's Table 4, rerun and set beside their figures."""

from models.prematch.simulation import GAMES_A_ROUND, PUBLISHED, simulate
from tracker.fitting.prematch.findings import Figure, Findings, Section
from tracker.output import progress


def simulated_findings(seed: int = 0) -> Findings:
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
    return Findings(title, {"simulation": section}, [f"The largest gap from a published profit is {gap:.2f} points."])
