"""What a list of bets adds up to. Money is each bet's share of the bankroll times the bankroll it was placed with.

Bets on one game share its result, so games are the unit of evidence in every interval.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf, sqrt
from statistics import NormalDist
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from models.outcomes import Array
from models.prices.fees import gross_odds
from models.rows import USER, BetRow
from models.scoring import Interval, Reliability, bootstrap_interval, drawdown, reliability

MIN_GAMES: Final = 10  # with fewer, resampling says nothing and an interval has no bounds
_WON: Final = {"won": 1.0, "half won": 1.0, "half lost": 0.0, "lost": 0.0}


@dataclass(frozen=True, slots=True)
class Record:
    bets: int
    open: int
    won: int  # half wins included
    lost: int
    games: int  # with a settled bet
    at_risk: float  # on open bets
    staked: float  # on settled bets, leaving out void ones
    profit: float
    expected: float  # the profit that the stake probabilities promised, where they are known
    worst_drawdown: float  # a share of the peak
    roi: Interval | None  # profit per unit staked
    move_1m: Interval | None  # mean change in the market's probability that the bet wins
    move_5m: Interval | None
    closing_value: Interval | None  # the mean over pre-game bets
    value_1m: Interval | None  # the mean `later_value` over in-play bets
    value_5m: Interval | None

    @property
    def verdict(self) -> str:
        if self.roi is None:
            return "No bet has settled yet."
        if self.games < MIN_GAMES:
            return f"Too few games ({self.games}) to tell skill from luck: an interval needs {MIN_GAMES}."
        if not self.roi.excludes_zero:
            return "The interval of the return includes zero, so this record could be luck."
        return f"The {'profit' if self.roi.value > 0 else 'loss'} is larger than luck usually explains."


class Curve(NamedTuple):
    """The bankroll at the first bet, and after each game that has settled bets."""

    ts_ns: list[int]
    bankroll: Array
    drawdown: Array


def summarise(bets: Sequence[BetRow]) -> Record:
    """`bets` holds each bet once, as it last stood."""
    settled = _settled(bets)
    stakes = [bet.stake * bet.bankroll for bet in settled]
    profits = [(bet.profit or 0.0) * bet.bankroll for bet in settled]
    outcomes = [_WON.get(bet.result) for bet in settled]
    edges = [0.0 if bet.fair_prob is None else bet.fair_prob * bet.net_odds - 1 for bet in settled]
    return Record(
        bets=len(bets),
        open=sum(bet.result == "open" for bet in bets),
        won=outcomes.count(1.0),
        lost=outcomes.count(0.0),
        games=len({bet.game for bet in settled}),
        at_risk=sum(bet.stake * bet.bankroll for bet in bets if bet.result == "open"),
        staked=sum(stakes),
        profit=sum(profits),
        expected=float(np.dot(edges, stakes)),
        worst_drawdown=float(bankroll_curve(bets).drawdown.max(initial=0.0)),
        roi=_interval(profits, settled, stakes),
        move_1m=_mean(bets, lambda bet: bet.move_1m),
        move_5m=_mean(bets, lambda bet: bet.move_5m),
        closing_value=_mean(bets, closing_value),
        value_1m=_mean(bets, lambda bet: later_value(bet, bet.move_1m) if bet.in_play else None),
        value_5m=_mean(bets, lambda bet: later_value(bet, bet.move_5m) if bet.in_play else None),
    )


def bankroll_curve(bets: Sequence[BetRow]) -> Curve:
    """A game's bets are one step, so that the legs of a hedge don't show as a fall and a recovery."""
    if not bets:
        return Curve([], np.zeros(0), np.zeros(0))
    games: dict[str, tuple[int, float]] = {}
    for bet in _settled(bets):
        ts_ns, profit = games.get(bet.game, (bet.ts_ns, 0.0))
        games[bet.game] = (max(ts_ns, bet.updated_ns), profit + (bet.profit or 0.0) * bet.bankroll)
    first = min(bets, key=lambda bet: bet.ts_ns)
    steps = [(first.ts_ns, first.bankroll), *(games[game] for game in sorted(games, key=lambda g: (games[g][0], g)))]
    bankroll = np.cumsum([change for _, change in steps], dtype=np.float64)
    return Curve([ts_ns for ts_ns, _ in steps], bankroll, drawdown(bankroll))


def calibration(bets: Iterable[BetRow], chance: Callable[[BetRow], float | None], bins: int = 10) -> Reliability:
    """How often bets won, by the `chance` given to them. Pushes are left out."""
    pairs = [(p, _WON[bet.result]) for bet in bets if bet.result in _WON and (p := chance(bet)) is not None]
    return reliability([p for p, _ in pairs], [won for _, won in pairs], bins)


def paper_and_real(bets: Sequence[BetRow]) -> tuple[list[BetRow], list[BetRow]]:
    return [bet for bet in bets if bet.ground != USER], [bet for bet in bets if bet.ground == USER]


def by_ground(bets: Iterable[BetRow]) -> dict[str, Record]:
    """A record for each ground, with bets on an untested weight apart from the rest."""
    return grouped(bets, lambda bet: bet.ground if bet.tested or bet.ground == USER else f"{bet.ground} (untested)")


def closing_value(bet: BetRow) -> float | None:
    """Closing-line value: the return that the price taken had, before fees, by the market's last pre-game view."""
    return _value_at(bet, bet.closing_prob)


def later_value(bet: BetRow, move: float | None) -> float | None:
    """The same by the market's view a little after the bet, given `move_1m` or `move_5m`."""
    return None if move is None or bet.market_prob is None else _value_at(bet, bet.market_prob + move)


def _value_at(bet: BetRow, chance: float | None) -> float | None:
    return None if chance is None else chance * gross_odds(bet.odds, bet.side == "lay") - 1


def grouped(bets: Iterable[BetRow], key: Callable[[BetRow], str]) -> dict[str, Record]:
    """A record for each sport, venue, market or other `key`, in order of name."""
    groups: dict[str, list[BetRow]] = {}
    for bet in bets:
        groups.setdefault(key(bet), []).append(bet)
    return {name: summarise(groups[name]) for name in sorted(groups)}


def interval_by_game(values: ArrayLike, games: ArrayLike, per: ArrayLike) -> Interval:
    """sum(values) / sum(per) and its 95% interval. A bootstrap of few games is too narrow, so it is widened to t's."""
    count = len(np.unique(games))
    if count < MIN_GAMES:
        return Interval(float(np.asarray(values).sum() / np.asarray(per).sum()), -inf, inf)
    reach = 1.96 * (1 + 1.21 / (count - 2)) * sqrt(count / (count - 1))
    return bootstrap_interval(values, games, per=per, level=2 * NormalDist().cdf(reach) - 1)


def _settled(bets: Iterable[BetRow]) -> list[BetRow]:
    return [bet for bet in bets if bet.result not in ("open", "void")]


def _mean(bets: Sequence[BetRow], value: Callable[[BetRow], float | None]) -> Interval | None:
    marked = [bet for bet in bets if value(bet) is not None]
    return _interval([value(bet) or 0.0 for bet in marked], marked, [1.0] * len(marked))


def _interval(values: list[float], bets: Sequence[BetRow], per: list[float]) -> Interval | None:
    return interval_by_game(values, [bet.game for bet in bets], per) if sum(per) > 0 else None
