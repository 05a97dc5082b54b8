"""The filter: keep a tipster who beats the market's chances, invert one who reliably loses to them, drop the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal, NamedTuple

import numpy as np

from models.errors import NoEstimate
from models.outcomes import Array
from models.prices.batch import remove_overrounds
from models.tipsters.significance import Correction, corrected, profit_test, strike_test
from models.tipsters.tips import Tips, of_side

MIN_TIPS: Final = 20
SIGNS: Final = {"keep": 1.0, "invert": -1.0, "drop": 0.0}


@dataclass(frozen=True, slots=True)
class Rules:
    alpha: float = 0.05
    correction: Correction = "holm"
    # Nobody knows how a bookmaker spread its margin, and the wrong guess makes any backer of favourites look skilled or
    # hopeless. These two differ the most, and a result has to stand under both.
    overrounds: tuple[str, ...] = ("proportional", "power")


class Finding(NamedTuple):
    """The p-values are None for a tipster with too few tips to test."""

    verdict: Literal["keep", "invert", "drop"]
    p_strike: float | None = None
    p_profit: float | None = None
    p_corrected: float | None = None  # for the two tests, and for the number of tipsters


class Assessment(NamedTuple):
    tipster: str
    finding: Finding
    tips: int
    strike_rate: float
    market_rate: float  # the strike rate that the market expected of these picks
    fair_return: float  # per unit staked, with the overround removed
    quoted_return: float
    inverted_return: float  # from backing the other side, at its quoted odds


def findings(records: Sequence[tuple[Array, Array]], rules: Rules) -> list[Finding]:
    """Each record is 1 or 0 for each bet, and rows of the market's chance of each: one row for each way to read it."""
    tested = {i: _tests(won, chances) for i, (won, chances) in enumerate(records) if len(won) >= MIN_TIPS}
    either = np.array([2 * min(strike[0], profit[0]) for strike, profit in tested.values()])
    found = [Finding("drop")] * len(records)
    for (i, (strike, profit)), p in zip(tested.items(), corrected(either, rules.correction).tolist(), strict=True):
        ahead = min(strike, profit)[1] > 0
        found[i] = Finding("drop" if p > rules.alpha else "keep" if ahead else "invert", strike[0], profit[0], p)
    return found


def assess(tips: Tips, rules: Rules) -> list[Assessment]:
    """Every tipster with a settled tip, tested on all of them. The kept come first, best first, then the inverted."""
    tips = tips.where(tips.winner[tips.game] != 0)
    won = (tips.pick == tips.winner[tips.game]) * 1.0
    chances = np.array([of_side(remove_overrounds(tips.odds, method), tips.pick) for method in rules.overrounds])
    chances = np.clip(chances, 1e-9, 1 - 1e-9)
    if np.isnan(chances).any():
        raise NoEstimate(
            f"the {' or '.join(rules.overrounds)} method can't remove the overround from all of these odds"
        )
    quoted, inverted = won * of_side(tips.odds, tips.pick) - 1, (1 - won) * of_side(tips.odds, -tips.pick) - 1
    order = np.argsort(tips.tipster, kind="stable")
    numbers, starts = np.unique(tips.tipster[order], return_index=True)
    groups = np.split(order, starts)[1:]
    found = findings([(won[own], chances[:, own]) for own in groups], rules)
    figures = np.array((won, chances.mean(axis=0), won / chances.mean(axis=0) - 1, quoted, inverted))
    rows = [
        Assessment(tips.tipsters[number], finding, len(own), *figures[:, own].mean(axis=1).tolist())
        for number, own, finding in zip(numbers, groups, found, strict=True)
    ]
    return sorted(rows, key=lambda row: (list(SIGNS).index(row.finding.verdict), row.tips < MIN_TIPS, -row.fair_return))


def _tests(won: Array, chances: Array) -> list[tuple[float, float]]:
    """Each test's weakest result over the readings of the market; no result where they point opposite ways."""
    results = [[test(won, row) for row in chances] for test in (strike_test, profit_test)]
    return [max(runs) if len({effect > 0 for _, effect in runs}) == 1 else (1.0, 0.0) for runs in results]
