"""Decides what each bet is paid from what is known of its game. It waits rather than guesses."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final, NamedTuple

from msgspec.structs import replace

from models.events import MarketListed
from models.markets import SHORTENED, TWO_WAY, Market, Pick, parse_score
from models.money.payouts import (
    BY_RESULT,
    BY_TREATMENT,
    LOST,
    PART_PAID,
    REFUND,
    WON,
    Payout,
    payout_on_score,
    payouts_of,
)
from models.money.positions import Position, profits
from models.rows import BetRow, SettlementRow
from models.rules import EITHER_WAY, Unfinished

OPEN: Final = "open"
VOID: Final = "void"
_A_SCORE_FOR: Final = {"home": (1, 0), "draw": (0, 0), "away": (0, 1)}


class SettledBy(StrEnum):
    USER = "user"
    VENUE = "venue"
    SCORE = "score"
    OTHER_VENUE = "other venue"


class Decision(NamedTuple):
    """What backing a bet's selection pays, and on whose word."""

    payout: Payout
    by: SettledBy
    void: bool = False


@dataclass(slots=True)
class GameResult:
    """All that is known of how one game ended. Any of it may be corrected later."""

    scores: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # by period, if seen and undisputed
    called_off: bool = False
    faulted: bool = False  # its feeds may not all mean the same game, so one venue says nothing of another
    unfinished: Unfinished | None = None  # each venue then has its own rule
    paid: dict[tuple[str, Market], dict[str, Payout]] = field(default_factory=dict)  # by venue and market

    def note(self, listing: MarketListed) -> list[SettlementRow]:
        """Take a venue's word on a market, and return a row for each selection on which it is news."""
        known, market = self.paid.get((listing.venue, listing.market), {}), listing.market
        news = {selection: paid for selection, paid in payouts_of(listing).items() if known.get(selection) != paid}
        if news:
            self.paid[listing.venue, market] = known | news
        return [
            SettlementRow(
                ts_ns=listing.ts_ns,
                game=listing.game,
                venue=listing.venue,
                market=market.label,
                period=market.period,
                selection=selection,
                line=market.line_of(selection),
                three_way=market.three_way,
                result=paid.result,
                payout=paid.won,
                refund=paid.refunded,
            )
            for selection, paid in news.items()
        ]

    def decide(self, position: Position) -> Decision | None:
        """The bet's own venue comes first. The score and other venues settle it only if they all agree."""
        own = _stated(self.paid.get((position.venue, position.pick.market), {}), position)
        if own is not None:
            return Decision(own, SettledBy.VENUE, void=(self.called_off or bool(self.unfinished)) and own == REFUND)
        if self.unfinished and self._score_for(position.pick.market) is None:
            by_rule = {_by_rule(position, ending, self.unfinished) for ending in self.unfinished.endings}
            return by_rule.pop() if len(by_rule) == 1 else None
        if self.called_off and position.if_called_off != "refund":
            return None  # it may yet be played, or be paid at a price that only the venue knows
        if SHORTENED in self.scores and position.pick.market.modelled:
            return _after_shortened(position, *self.scores[SHORTENED])
        score = self._score_for(position.pick.market) or self._either_score(position)
        if score is None and self.called_off:
            return Decision(REFUND, SettledBy.SCORE, void=True)
        said = self._said_elsewhere(position)
        if score is not None:
            said.append(payout_on_score(position.pick, *score, position.if_tied))
        if len(set(said)) != 1 or said[0] is None:
            return None
        return Decision(said[0], SettledBy.OTHER_VENUE if score is None else SettledBy.SCORE)

    def _score_for(self, market: Market) -> tuple[int, int] | None:
        if market.kind == "other":
            return None
        margin_only = self.scores.get(f"{market.period}_margin") if market.kind in ("moneyline", "spread") else None
        return self.scores.get(market.period, margin_only)

    def _either_score(self, position: Position) -> tuple[int, int] | None:
        """Where only the winner is unknown, a score settles the bets that it pays alike both ways round."""
        score = self.scores.get(position.pick.market.period + EITHER_WAY)
        if score is None or position.pick.market.kind == "other":
            return None
        one, other = (payout_on_score(position.pick, *way, position.if_tied) for way in (score, score[::-1]))
        return score if one == other else None

    def _said_elsewhere(self, position: Position) -> list[Payout | None]:
        """What other settled markets imply. A refund or a part payment is one venue's rule, and says nothing."""
        pick = position.pick
        said: list[Payout | None] = []
        for (_, market), paid in () if self.faulted or self.called_off else self.paid.items():
            if market.period != pick.market.period or any(payout.result == PART_PAID for payout in paid.values()):
                continue
            winners = [selection for selection, payout in paid.items() if payout == WON]
            score = None
            if len(winners) == 1 and market.kind == "score" and pick.market.kind != "other":
                score = parse_score(winners[0])
            elif len(winners) == 1 and market.kind == pick.market.kind == "moneyline":
                score = _A_SCORE_FOR.get(winners[0])
            if score is not None:
                said.append(payout_on_score(pick, *score, position.if_tied))
            elif (
                market == pick.market and not pick.listed and (payout := _stated(paid, position)) not in (None, REFUND)
            ):
                said.append(payout)
        return said


def _after_shortened(position: Position, home: int, away: int) -> Decision | None:
    """The winner stands. A bookmaker voids the rest, but for a total already passed; any other venue must say."""
    market, on_score = position.pick.market, payout_on_score(position.pick, home, away, position.if_tied)
    if market.kind != "moneyline":
        if position.if_shortened != "refund":
            return None
        if market.kind != "total" or home + away <= (market.line or 0.0):
            return Decision(REFUND, SettledBy.SCORE, void=True)
    return None if on_score is None else Decision(on_score, SettledBy.SCORE)


def _by_rule(position: Position, ending: str, unfinished: Unfinished) -> Decision | None:
    """What the venue's rule pays in this ending; None where only the venue can say."""
    treatment, pick = position.treatment(ending), position.pick
    if pick.market.period in unfinished.maybe_finished:
        return None
    payout = None
    if treatment == "refund" or (treatment == "half" and len(pick.market.sides) == 2):
        payout = BY_TREATMENT[treatment]
    elif treatment == "winner" and unfinished.winner and pick.market == TWO_WAY:
        payout = WON if pick.selection == unfinished.winner else LOST
    elif treatment == "refund unless decided" and pick.market.period in unfinished.possible:
        payout = _if_decided(pick, unfinished.possible[pick.market.period])
    return None if payout is None else Decision(payout, SettledBy.SCORE, void=payout == REFUND)


def _if_decided(pick: Pick, possible: Collection[tuple[int, int]]) -> Payout | None:
    """The payout if it is the same however play would have gone on, and otherwise a refund."""
    payouts = {payout_on_score(pick, *score) for score in possible}
    if len(payouts) != 1:
        return REFUND
    if pick.market.kind == "score" and payouts == {LOST}:
        return REFUND  # one score is ruled out, but the market is not decided, and it is void as a whole
    return payouts.pop()


def _stated(paid: Mapping[str, Payout], position: Position) -> Payout | None:
    """A venue that names only the winner of a whole book has said that the rest lost."""
    market, selection, _ = position.pick
    return paid.get(selection, LOST if market.sides and WON in paid.values() else None)


def decision_in(row: BetRow) -> Decision | None:
    """How a stored bet was settled; None if it is open."""
    by = SettledBy(row.settled_by or SettledBy.SCORE)
    if row.result == VOID:
        return Decision(REFUND, by, void=True)
    own = Payout(row.paid or 0.0) if row.result == PART_PAID else BY_RESULT.get(row.result)
    return None if own is None else Decision(own.for_side(row.side == "lay"), by)


def settle_bets(decided: Sequence[tuple[BetRow, Decision | None]]) -> list[BetRow]:
    """One game's bets, each with the result and the money that its decision gives. None leaves it open."""
    positions = [Position.of(row) for row, _ in decided]
    pairs = zip(positions, decided, strict=True)
    amounts = iter(profits([(position, decision.payout) for position, (_, decision) in pairs if decision]))
    rows = []
    for position, (row, decision) in zip(positions, decided, strict=True):
        if decision is None:
            rows.append(replace(row, result=OPEN, profit=None, payout=None, paid=None, settled_by=None))
            continue
        profit, own = next(amounts) + 0.0, decision.payout.for_side(position.lay)
        settled = replace(
            row,
            result=VOID if decision.void else own.result,
            profit=profit / row.bankroll,
            payout=position.stake + profit,
            paid=round(own.won, 9),
            settled_by=decision.by.value,
        )
        rows.append(settled)
    return rows


def decide_again(row: BetRow, result: GameResult, *, withdraw: bool) -> Decision | None:
    """A bet's decision in the light of what is known now.

    The user's word stands, and a venue's until it gives another. With `withdraw`, a bet that nothing now settles is
    open again; without, it stays as it was stored.
    """
    stored = decision_in(row)
    if stored and stored.by is SettledBy.USER:
        return stored
    found = result.decide(Position.of(row))
    if stored and stored.by is SettledBy.VENUE and (found is None or found.by is not SettledBy.VENUE):
        return stored
    return found or (None if withdraw else stored)
