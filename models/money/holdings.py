"""Where a bettor stands: bets netted by market, and the profit for each way that the game can end."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from math import ceil
from typing import Final, NamedTuple

from msgspec import Struct

from models.markets import FULL_TIME, Market, Pick
from models.money.payouts import LOST, WON, Payout, payout_on_score
from models.money.positions import Position, profits
from models.names import Teams, selection_name

ANYTHING_ELSE: Final = "anything else"  # the rest of a market whose selections are the venue's to choose
_ON_MARGIN: Final = ("moneyline", "spread")
_LEAST_CONTRACTS: Final = 0.005


class Net(NamedTuple):
    """What is left on one selection once bets for and against it cancel, over all venues."""

    pick: Pick
    lay: bool
    contracts: float  # what it returns if it wins
    stake: float  # what that cost at the average price, before fees; for a lay, the liability
    odds: float  # the average, as quoted


class Holding(Struct, frozen=True):
    """One ground's open bets in one market."""

    ground: str
    market: Market
    positions: tuple[Position, ...]

    @property
    def cost(self) -> float:
        return sum(position.cost for position in self.positions)

    @property
    def fees(self) -> float:
        return sum(position.fee for position in self.positions)

    @property
    def venues(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(position.venue for position in self.positions))

    @property
    def selections(self) -> tuple[str, ...]:
        """Everything that can win the market."""
        return self.market.sides or (*dict.fromkeys(p.pick.selection for p in self.positions), ANYTHING_ELSE)

    @property
    def at_risk(self) -> float:
        """The most that it can lose."""
        return max(0.0, -min(self.profit_by_winner().values()))

    def profit_by_winner(self, more: Sequence[Position] = ()) -> dict[str, float]:
        """The profit after fees if each selection wins outright, with any `more` bets added."""
        held = (*self.positions, *more)
        return {
            winner: sum(profits([(position, WON if position.pick.selection == winner else LOST) for position in held]))
            for winner in self.selections
        }

    @property
    def nets(self) -> list[Net]:
        """Empty if the bets cancel. Of two selections, a bet against one counts as a bet on the other."""
        first, two_way = self.positions[0], len(self.market.sides) == 2
        groups: dict[Pick, tuple[list[Position], list[Position]]] = defaultdict(lambda: ([], []))
        for position in self.positions:
            pick = first.pick if two_way else position.pick
            backs, lays = groups[pick]
            (lays if position.lay == (position.pick == pick) else backs).append(position)
        nets = []
        for backs, lays in groups.values():
            contracts = sum(back.contracts for back in backs) - sum(lay.contracts for lay in lays)
            if abs(contracts) >= _LEAST_CONTRACTS:
                side = backs if contracts > 0 else lays
                price = sum(position.cost for position in side) / sum(position.contracts for position in side)
                like = side[0]
                odds = 1 / (1 - price) if like.lay else 1 / price
                nets.append(Net(like.pick, like.lay, abs(contracts), abs(contracts) * price, odds))
        return nets


def cents(amount: float) -> float:
    """Money to the cent. Amounts that differ only by rounding error come out the same, even at half a cent."""
    return round(round(amount, 6), 2) + 0.0


def holdings(positions: Iterable[Position]) -> list[Holding]:
    """One game's positions, gathered by ground and market in the order first bet."""
    groups: dict[tuple[str, Market], list[Position]] = defaultdict(list)
    for position in positions:
        groups[position.ground, position.pick.market].append(position)
    return [Holding(ground, market, tuple(held)) for (ground, market), held in groups.items()]


def profit_at_score(positions: Sequence[Position], home: int, away: int) -> float | None:
    """The profit after fees if their period ends at this score. None if only a venue could say."""
    settled: list[tuple[Position, Payout]] = []
    for position in positions:
        payout = payout_on_score(position.pick, home, away, position.if_tied)
        if payout is None:
            return None
        settled.append((position, payout))
    return round(sum(profits(settled)), 6)


def margin_curve(positions: Iterable[Position], margins: Iterable[int], period: str = FULL_TIME) -> list[float | None]:
    """The profit of the period's moneyline and spread bets at each final margin, home less away."""
    held = [p for p in positions if p.pick.market.kind in _ON_MARGIN and p.pick.market.period == period]
    return [profit_at_score(held, max(margin, 0), max(-margin, 0)) for margin in margins]


class OutcomeTable(NamedTuple):
    """Bets that one thing decides, and their profit for each way that it can go. A game's tables add up."""

    title: str
    profits: Mapping[str, float | None]  # None where only a venue can say


def profit_by_outcome(positions: Iterable[Position], teams: Teams, *, can_tie: bool = True) -> list[OutcomeTable]:
    """For one game: a table over the margin, one over the total, and one for each other market, period by period.

    `can_tie` is whether the whole game can end level. Any part of one can.
    """
    groups: dict[tuple[str, str | Market], list[Position]] = defaultdict(list)
    for position in positions:
        market = position.pick.market
        decider = "result" if market.kind in _ON_MARGIN else "total" if market.kind == "total" else market
        groups[market.period, decider].append(position)
    tables = []
    for (period, decider), held in groups.items():
        if isinstance(decider, Market):
            title, by_winner = decider.label, Holding("", decider, tuple(held)).profit_by_winner()
            rows: Mapping[str, float | None] = {
                name.capitalize() if name == ANYTHING_ELSE else selection_name(decider, name, teams): profit
                for name, profit in by_winner.items()
            }
        elif decider == "total":
            title, rows = decider, _by_total(held)
        else:
            title, rows = decider, _by_margin(held, teams, can_tie or period != FULL_TIME)
        tables.append(OutcomeTable(title if period == FULL_TIME else f"{title} ({period})", rows))
    return tables


def _by_margin(held: Sequence[Position], teams: Teams, can_tie: bool) -> dict[str, float | None]:
    reach = _reach(held)
    rows: dict[str, float | None] = {}
    for least, most, profit in _runs({by: profit_at_score(held, by, 0) for by in range(reach, 0, -1)}):
        rows[_win_label(teams.name_of("home"), least, most, reach)] = profit
    if can_tie:
        rows["Draw" if teams.can_draw else "Tie"] = profit_at_score(held, 0, 0)
    for least, most, profit in _runs({by: profit_at_score(held, 0, by) for by in range(1, reach + 1)}):
        rows[_win_label(teams.name_of("away"), least, most, reach)] = profit
    return rows


def _by_total(held: Sequence[Position]) -> dict[str, float | None]:
    reach = _reach(held)
    runs = _runs({points: profit_at_score(held, points, 0) for points in range(reach + 1)})
    return {f"Total {_span(least, most, reach)}": profit for least, most, profit in runs}


def _reach(held: Sequence[Position]) -> int:
    """A number past every line, beyond which nothing changes."""
    return ceil(max(abs(position.pick.market.line or 0) for position in held)) + 1


def _runs(profit_at: Mapping[int, float | None]) -> list[tuple[int, int, float | None]]:
    """Neighbours with the same profit, as the least, the most and that profit."""
    runs = [list(run) for _, run in groupby(profit_at, profit_at.get)]
    return [(min(run), max(run), profit_at[run[0]]) for run in runs]


def _win_label(team: str, least: int, most: int, reach: int) -> str:
    return team if (least, most) == (1, reach) else f"{team} by {_span(least, most, reach)}"


def _span(least: int, most: int, reach: int) -> str:
    return f"{least}+" if most == reach else f"{least}" if least == most else f"{least}-{most}"
