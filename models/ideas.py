"""One line for one idea. Mirrored prices, neighbouring lines and other venues fold into the best of them."""

from collections.abc import Iterable
from enum import IntEnum
from math import ceil, floor

from msgspec import Struct

from models.explain import believed_stake, worst_odds
from models.names import Teams, selection_name, venue_name
from models.prices.odds import format_odds
from models.rows import SignalRow
from models.signals.policy import Staking
from models.signals.signal import Signal
from models.weights import CROSS_MARKET, CROSS_VENUE, MODEL

_WHOSE = {CROSS_MARKET: "other markets", CROSS_VENUE: "other venues"}


class Standing(IntEnum):
    """How far an idea is worth acting on, the most first."""

    STAKED = 0
    FLAGGED = 1  # the data is sound, but the weight, the fees, the caps or the user's venues leave no stake
    REFUSED = 2  # a check on the data fails


def standing_of(signal: Signal) -> Standing:
    return Standing.STAKED if signal.stake else Standing.FLAGGED if signal.believable else Standing.REFUSED


class Idea(Struct, frozen=True):
    """Signals that make the same bet on one game, the best first, each with its row. An arbitrage's are its legs."""

    key: str  # such as "home", "over" or "arbitrage moneyline"; it lasts for as long as the idea does
    signals: tuple[Signal, ...]
    rows: tuple[SignalRow, ...]
    teams: Teams
    staking: Staking

    @property
    def best(self) -> SignalRow:
        return self.rows[0]

    @property
    def standing(self) -> Standing:
        return standing_of(self.signals[0])

    @property
    def stake(self) -> float:
        """Money, over all of its bets."""
        return sum(signal.stake for signal in self.signals) * self.staking.bankroll

    @property
    def rank(self) -> tuple[int, bool, float]:
        """Sorts what is worth acting on first."""
        return _rank(self.signals[0])

    def line(self, odds_format: str = "decimal") -> str:
        """Such as `Buy 120 Chiefs at 57¢ or less on Kalshi · fair 61¢ · +3.9% after fees · Pinnacle agrees`."""
        best = self.signals[0]
        if best.is_leg:
            legs = " + ".join(self._bet(leg, odds_format) for leg in self.signals)
            return " · ".join([legs, f"arbitrage {best.edge:+.1%} after fees", *best.failed[:1]])
        parts = [self._bet(best, odds_format)]
        if best.stake:
            parts += [f"fair {_chance(best, best.fair, odds_format)}", f"{best.edge:+.1%} after fees"]
            parts.append(self._grounds(best, odds_format))
        else:
            kelly = believed_stake(best, self.staking) * self.staking.bankroll
            parts += [
                f"{_WHOSE.get(best.ground, best.ground)} {_chance(best, best.opinion, odds_format)}",
                f"{best.edge_at(best.opinion):+.1%} and a stake of {_money(kelly)} if believed",
                best.failed[0],
            ]
        if len(self.signals) > 1:
            parts.append(f"{len(self.signals) - 1} like it")
        return " · ".join(parts)

    def _bet(self, signal: Signal, odds_format: str) -> str:
        """A staked bet gives its size and the worst price to take; any other, the price on offer."""
        offer, money = signal.offer, signal.stake * self.staking.bankroll
        limit = worst_odds(signal, self.staking.min_edge) if money and not signal.is_leg else None
        name = selection_name(offer.pick.market, offer.pick.selection, self.teams)
        venue = venue_name(offer.venue)
        if offer.terms.contracts:
            verb, size = "Sell" if signal.lay else "Buy", f" {max(floor(money * signal.net), 1)}" if money else ""
            cents = 100 / signal.odds
            if limit:  # in whole cents, but never past the price on offer
                cents = min(ceil(100 / limit), cents) if signal.lay else max(floor(100 / limit), cents)
            bound = (" or more" if signal.lay else " or less") if limit else ""
            return f"{verb}{size} {name} at {round(cents, 1):g}¢{bound} on {venue}"
        size = (f", risking {_money(money)}," if signal.lay else f" for {_money(money)}") if money else ""
        bound = f" ({'up' if signal.lay else 'down'} to {format_odds(limit, odds_format)})" if limit else ""
        price = format_odds(signal.odds, odds_format)
        return f"{'Lay' if signal.lay else 'Back'} {name}{size} at {price}{bound} with {venue}"

    def _grounds(self, signal: Signal, odds_format: str) -> str:
        opinion = f"{_WHOSE.get(signal.ground, signal.ground)} {_chance(signal, signal.opinion, odds_format)}"
        text = signal.why[0] if signal.why and signal.ground not in (MODEL, CROSS_MARKET) else opinion
        if signal.own_weight:
            return f"{text}, at your own weight"
        return text if signal.weight.tested else f"{text}, untested"


def fold(flagged: Iterable[tuple[Signal, SignalRow]], teams: Teams, staking: Staking) -> tuple[Idea, ...]:
    """One game's signals as ideas, those worth acting on first."""
    groups: dict[str, list[tuple[Signal, SignalRow]]] = {}
    for signal, row in sorted(flagged, key=lambda pair: _rank(pair[0])):
        groups.setdefault(signal.idea, []).append((signal, row))
    return tuple(
        Idea(key, tuple(signal for signal, _ in pairs), tuple(row for _, row in pairs), teams, staking)
        for key, pairs in groups.items()
    )


def _rank(signal: Signal) -> tuple[int, bool, float]:
    edge = signal.edge if signal.stake else signal.edge_at(signal.opinion)
    return standing_of(signal), not signal.weight.tested, -round(edge, 9)


def _chance(signal: Signal, probability: float, odds_format: str) -> str:
    """A probability as the venue would quote it."""
    if signal.offer.terms.contracts:
        return f"{100 * probability:.0f}¢"
    return format_odds(1 / min(max(probability, 1e-4), 1 - 1e-4), odds_format)


def _money(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 100 else f"{amount:.2f}"
