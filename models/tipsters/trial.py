"""Try the combiners on games later than those that they, and the filter, were fitted on."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Final, NamedTuple

import numpy as np

from models.errors import NoEstimate
from models.outcomes import Array
from models.scoring import Interval, bootstrap_interval
from models.tipsters.combiners import COMBINERS
from models.tipsters.screen import SIGNS, Rules, assess
from models.tipsters.tips import Flags, Tips, of_side

MIN_GAMES: Final = 100
MAX_TIPSTERS: Final = 2000
MAX_CELLS: Final = 20_000_000  # games times tipsters
_CUTS: Final = (0.4, 0.55, 0.7, 0.85)  # the shares of the games after which everything is fitted again

Key = tuple[str, bool]
"""A combiner, and whether the filter came first."""

FAVOURITE: Final[Key] = ("favourite", False)


class Result(NamedTuple):
    """Precision and recall are for home wins. A figure is None where there is nothing to count."""

    combiner: str
    filtered: bool
    picks: int
    accuracy: float | None
    precision: float | None
    recall: float | None
    roi: Interval | None  # one unit on each pick, at the quoted odds


class Trial(NamedTuple):
    games: Flags  # those that were picked out of sample
    picks: dict[Key, Array]  # for each of them: +1, -1, or 0 for no pick
    profits: dict[Key, Array]
    results: list[Result]


def run_trial(tips: Tips, rules: Rules, progress: Callable[[list[Flags]], Iterable[Flags]] = iter) -> Trial:
    """Games of one day are never split, so no result is used on the day that it happened."""
    days = tips.day[tips.winner != 0]
    if len(days) < MIN_GAMES:
        raise NoEstimate(f"too little data to combine tipsters: {len(days)} settled games, and {MIN_GAMES} are needed")
    cuts = sorted({int(days[int(share * len(days))]) for share in _CUTS})
    cuts = [cut for cut in cuts if (days < cut).sum() >= MIN_GAMES * _CUTS[0] / 2]
    if not cuts:
        raise NoEstimate("too few dates to combine tipsters: there must be earlier games to fit on")
    blocks = [(tips.winner != 0) & (first <= tips.day) & (tips.day < end) for first, end in pairwise([*cuts, np.inf])]
    parts = [pick_games(tips, block, rules) for block in progress(blocks)]
    games = np.logical_or.reduce(blocks)
    winner, odds = tips.winner[games].astype(np.float64), tips.game_odds()[games]
    picks = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    profits = {key: (side == winner) * of_side(odds, side) - np.abs(side) for key, side in picks.items()}
    return Trial(games, picks, profits, [_result(key, picks[key], winner, profits[key]) for key in picks])


def pick_games(tips: Tips, games: Flags, rules: Rules) -> dict[Key, Array]:
    """Every combiner's picks for these games, fitted on the days before the first of them.

    There is no pick where none of the tipsters in use has tipped, or where they split evenly.
    """
    if len(tips.tipsters) > MAX_TIPSTERS or len(tips.tipsters) * len(tips.games) > MAX_CELLS:
        raise NoEstimate(
            f"too many to combine: the limits are {MAX_TIPSTERS:,} tipsters and {MAX_CELLS:,} games × tipsters"
        )
    past = (tips.winner != 0) & (tips.day < tips.day[games].min())
    verdicts = {row.tipster: row.finding.verdict for row in assess(tips.where(past[tips.game]), rules)}
    signs = np.array([SIGNS[verdicts.get(name, "drop")] for name in tips.tipsters])
    matrix, winner, odds = tips.matrix(), tips.winner[past].astype(np.float64), tips.game_odds()[games]
    picks = {FAVOURITE: np.sign(odds[:, 1] - odds[:, 0])}
    for filtered, columns in ((False, matrix), (True, (matrix * signs)[:, signs != 0])):
        new = columns[games]
        tipped = new.any(axis=1) & (len(set(winner)) == 2)
        for name, combine in COMBINERS.items():
            picks[name, filtered] = (
                np.sign(combine(columns[past], winner, new)) * tipped if tipped.any() else np.zeros(len(new))
            )
    return picks


def _result(key: Key, picks: Array, winner: Array, profits: Array) -> Result:
    def share(among: Flags) -> float | None:
        return float((picks == winner)[among].mean()) if among.any() and picks.any() else None

    made = picks != 0
    roi = bootstrap_interval(profits[made]) if made.any() else None
    return Result(*key, int(made.sum()), share(made), share(picks > 0), share(winner > 0), roi)
