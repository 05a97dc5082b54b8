"""What a backtest found: for each variant its totals, its spells and its checks, as rows and as DataFrames."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from math import isfinite
from statistics import fmean
from typing import TYPE_CHECKING, Any, Final, TypeAlias

from models.checks import CHECKS
from models.events import SECOND_NS
from models.record import bankroll_curve, interval_by_game
from models.rows import BetRow, OrderRow
from models.times import to_datetime
from tracker.backtest.observers import Betting, TestedGame
from tracker.backtest.refusals import SOUND
from tracker.backtest.variants import Variant

if TYPE_CHECKING:
    from pandas import DataFrame

Row: TypeAlias = dict[str, Any]

RECENT_S: Final = 60
LAGS_S: Final = (-30, -10, 0, 5, 15, 30, 45, 60)


class Spell(StrEnum):
    """What the score was doing when an order was placed."""

    BEFORE = "before the start"
    COMING = "a score was on its way"  # it had happened, and the score lag still hid it
    RECENT = "a score in the last minute"
    QUIET = "no recent score"


def totals(bets: Sequence[BetRow]) -> Row:
    """Money is on settled bets. The interval resamples whole games, and is empty with too few."""
    settled = [bet for bet in bets if bet.result not in ("open", "void")]
    stakes = [bet.stake * bet.bankroll for bet in settled]
    profits = [(bet.profit or 0.0) * bet.bankroll for bet in settled]
    roi = interval_by_game(profits, [bet.game for bet in settled], stakes) if settled else None
    return {
        "bets": len(bets),
        "staked": round(sum(stakes, 0.0), 8),
        "profit": round(sum(profits, 0.0), 8),
        "return": roi.value if roi else None,
        "return_low": roi.low if roi and isfinite(roi.low) else None,
        "return_high": roi.high if roi and isfinite(roi.high) else None,
        "move_1m": _mean(bet.move_1m for bet in bets),
        "move_5m": _mean(bet.move_5m for bet in bets),
    }


@dataclass(frozen=True)
class Result:
    """One variant on some games, which are in order of their start."""

    variant: Variant
    games: Sequence[TestedGame]
    betting: Sequence[Betting]  # by game

    @classmethod
    def of(cls, variant: Variant, games: Sequence[TestedGame], place: int) -> "Result":
        return cls(variant, games, [game.betting[place] for game in games])

    @property
    def earlier(self) -> "Result":
        return Result(self.variant, self.games[: self._half], self.betting[: self._half])

    @property
    def later(self) -> "Result":
        return Result(self.variant, self.games[self._half :], self.betting[self._half :])

    @property
    def _half(self) -> int:
        return len(self.games) // 2

    @cached_property
    def bets(self) -> list[BetRow]:
        return sorted((bet for one in self.betting for bet in one.bets), key=lambda bet: bet.ts_ns)

    @cached_property
    def orders(self) -> list[OrderRow]:
        return sorted((order for one in self.betting for order in one.orders), key=lambda order: order.placed_ns)

    @property
    def profit(self) -> float:
        return round(sum(((bet.profit or 0.0) * bet.bankroll for bet in self.bets), 0.0), 8)

    @property
    def score_shift_s(self) -> float:
        return max((game.score_shift_s for game in self.games), default=0.0)

    def row(self) -> Row:
        statuses = Counter(order.status for order in self.orders)
        still_open = [bet for bet in self.bets if bet.result == "open"]
        return {
            "games": len(self.games),
            **totals(self.bets),
            "games_bet": len({bet.game for bet in self.bets}),
            "open": len(still_open),
            "at_risk": round(sum((bet.stake * bet.bankroll for bet in still_open), 0.0), 8),
            "drawdown": float(bankroll_curve(self.bets).drawdown.max(initial=0.0)),
            "filled": statuses["filled"] + statuses["part filled"],
            "missed": statuses["missed"],
            "refused": statuses["refused"],
            "score_lag": self.score_shift_s,
        }

    def fates(self) -> dict[str, int]:
        """How many orders came to each end, such as `missed: price moved`."""
        names = (order.status + (f": {order.reason}" if order.reason else "") for order in self.orders)
        return dict(Counter(names).most_common())

    def spells(self) -> list[Row]:
        by_spell: dict[Spell, list[BetRow]] = {spell: [] for spell in Spell}
        for game, betting in zip(self.games, self.betting, strict=True):
            placed_ns = {order.order_id: order.placed_ns for order in betting.orders}
            for bet in betting.bets:
                by_spell[_spell_of(bet, placed_ns.get(bet.order_id or "", bet.ts_ns), game)].append(bet)
        return [{"spell": spell.value, **totals(bets)} for spell, bets in by_spell.items() if bets]

    def checks(self) -> list[Row]:
        """A row for each check that refused anything, with what those bets would have made."""
        names = {name for betting in self.betting for name in betting.refused} - {SOUND}
        listed = [str(check.name) for check in CHECKS if check.name in names]
        return [self.refused_by(name) for name in listed + sorted(names.difference(listed))]

    def refused_by(self, check: str) -> Row:
        cases = [betting.refused[check] for betting in self.betting if check in betting.refused]
        counts = {"refused": sum(case.times for case in cases), "alone": sum(case.alone for case in cases)}
        return {"check": check, **counts, **totals([bet for case in cases for bet in case.bets])}


@dataclass(frozen=True)
class Backtest:
    """The results of `backtest`. `results`, `bets`, `orders`, `spells`, `checks` and `by_lag()` are DataFrames."""

    by_variant: Sequence[Result]  # on all the games
    tried: int  # variants, including any that failed
    warnings: Sequence[str]
    incomplete: bool  # a variant failed, and has no result
    _at_lag: Callable[[Variant, float], Result] = field(repr=False)

    @property
    def is_sweep(self) -> bool:
        return self.tried > 1

    @cached_property
    def chosen(self) -> Result:
        """The variant that made most on the earlier half of the games."""
        return max(self.by_variant, key=lambda result: result.earlier.profit)

    @cached_property
    def reported(self) -> Result:
        """The chosen variant, on the games that played no part in choosing it."""
        return self.chosen.later if self.is_sweep else self.chosen

    def rows(self) -> list[Row]:
        """One for each variant. A parameter that has a column's name is shown as `param_` and that name."""
        names = dict.fromkeys(name for result in self.by_variant for name in result.variant.parameters)
        rows = []
        for result in self.by_variant:
            row, values = result.row(), result.variant.parameters
            row |= self._sweep_columns(result) if self.is_sweep else {}
            taken = {*row, "strategy"}
            parameters = {f"param_{name}" if name in taken else name: values.get(name) for name in names}
            rows.append({"strategy": result.variant.name, **parameters, **row})
        return rows

    def lag_rows(self, lags_s: Iterable[float] = LAGS_S) -> list[Row]:
        """Play the reported games again at each score lag. `sound_` columns bet on every signal on sound data."""
        rows = []
        for lag_s in lags_s:
            result = self._at_lag(self.chosen.variant, lag_s)
            result = result.later if self.is_sweep else result
            sound = result.refused_by(SOUND)
            own = totals(result.bets)
            rows.append({"score_lag": lag_s, **own, **{f"sound_{name}": sound[name] for name in own}})
        return rows

    def stored_rows(self, table: str) -> tuple[list[str], list[list[Any]]]:
        """The `bets` or `orders` in the history's columns. A sweep adds `variant`, to tell its variants' apart."""
        from storage.history.schema import TIME, columns

        stored, rows = columns(table), []
        for result in self.by_variant:
            for row in getattr(result, table):
                cells = [(getattr(row, column.field), column.type == TIME) for column in stored]
                values = [to_datetime(value) if is_time else value for value, is_time in cells]
                rows.append([*values, result.variant.label] if self.is_sweep else values)
        return [column.name for column in stored] + ["variant"] * self.is_sweep, rows

    @property
    def results(self) -> "DataFrame":
        return _frame(self.rows())

    @property
    def bets(self) -> "DataFrame":
        return self._stored("bets")

    @property
    def orders(self) -> "DataFrame":
        return self._stored("orders")

    @property
    def spells(self) -> "DataFrame":
        return _frame(self.reported.spells(), ["spell", *totals([])])

    @property
    def checks(self) -> "DataFrame":
        return _frame(self.reported.checks(), list(self.reported.refused_by("")))

    def by_lag(self, lags_s: Iterable[float] = LAGS_S) -> "DataFrame":
        return _frame(self.lag_rows(lags_s))

    def _stored(self, table: str) -> "DataFrame":
        names, rows = self.stored_rows(table)
        return _frame(rows, names)

    def _sweep_columns(self, result: Result) -> Row:
        later = totals(result.later.bets)
        return {
            "earlier_profit": result.earlier.profit,
            **{f"later_{name}": later[name] for name in ("bets", "profit", "return", "return_low", "return_high")},
            "chosen": result is self.chosen,
            "settings_tried": self.tried,
        }


def _spell_of(bet: BetRow, placed_ns: int, game: TestedGame) -> Spell:
    if not bet.in_play:
        return Spell.BEFORE
    scored_ns = game.scored_ns
    after = bisect_right(scored_ns, placed_ns)
    if after < len(scored_ns) and scored_ns[after] <= placed_ns + game.score_shift_s * SECOND_NS:
        return Spell.COMING
    return Spell.RECENT if after and scored_ns[after - 1] > placed_ns - RECENT_S * SECOND_NS else Spell.QUIET


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _frame(rows: Sequence[Any], columns: Sequence[str] | None = None) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(rows, columns=None if columns is None else list(columns))
