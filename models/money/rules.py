"""Whether bets at different venues really cover each other, given how each venue settles an unusual ending."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from models.events import Terms
from models.money.orders import Leg
from models.money.payouts import BY_TREATMENT, LOST, REFUND, WON, Payout
from models.money.positions import Position


class Ending(StrEnum):
    """A way for a game to end unusually. Each value names a treatment in `models.events.Rules`."""

    TIED = "tied"
    CALLED_OFF = "called_off"
    WALKOVER = "walkover"
    RETIRED_EARLY = "retired_early"
    RETIRED = "retired"
    SHORTENED = "shortened"  # which still has a winner


def losing_endings(legs: Sequence[tuple[Leg, Terms]], endings: Iterable[Ending]) -> list[Ending]:
    """Those of the `endings` in which legs that cover one market can lose money, each under its own venue's rules.

    An empty list means that they lose in no outcome. A rule that is not known, or a price of the venue's choosing, is
    taken at its worst; but one venue treats its own legs alike.
    """
    held = [Position.risking(leg.venue, leg.pick, leg.lay, leg.odds, leg.stake, terms) for leg, terms in legs]
    market = legs[0][0].pick.market
    two_way_winner = market.kind == "moneyline" and not market.three_way
    return [
        ending
        for ending in endings
        if (two_way_winner or ending is not Ending.TIED)
        and (market.kind != "moneyline" or ending is not Ending.SHORTENED)
        and any(_worst_profit(held, ending, winner) < -0.005 for winner in market.sides)
    ]


def _worst_profit(held: Sequence[Position], ending: Ending, winner: str) -> float:
    total = 0.0
    for venue in dict.fromkeys(position.venue for position in held):
        there = [position for position in held if position.venue == venue]
        ways = _ways_to_pay(there[0].treatment(ending), ending, winner, there[0])
        total += min(sum(position.gross_profit(way[position.pick.selection]) for position in there) for way in ways)
    return total


def _ways_to_pay(treatment: str, ending: Ending, winner: str, position: Position) -> list[dict[str, Payout]]:
    """Each set of payouts, by selection, that a venue with this rule might give."""
    market = position.pick.market
    sides = market.sides
    awarded = {side: {other: WON if other == side else LOST for other in sides} for side in sides}
    if treatment == "refund" or (treatment == "half" and len(sides) == 2):
        return [dict.fromkeys(sides, BY_TREATMENT[treatment])]
    if treatment == "refund unless decided":
        return [awarded[winner], dict.fromkeys(sides, REFUND)]
    if treatment == "winner" and market.kind == "moneyline":
        return [awarded[winner]]
    if treatment == "unknown" and market.kind == "moneyline":
        usual = dict.fromkeys(sides, BY_TREATMENT["half"]) if ending is Ending.TIED else awarded[winner]
        return [usual, dict.fromkeys(sides, REFUND)]
    return list(awarded.values())
