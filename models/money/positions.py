"""A bet that is held, and what it pays."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from models.events import Rules, Terms
from models.markets import TWO_WAY, Pick
from models.money.payouts import Payout
from models.names import market_in
from models.prices.fees import contract_fee, gross_odds, net_odds
from models.rows import BetRow


class Position(Struct, frozen=True, gc=False):
    """One bet, in money. A lay is held as contracts that pay if the selection loses."""

    venue: str
    pick: Pick
    lay: bool
    odds: float  # as quoted
    cost: float  # risked, before the fee; for a lay, the liability
    fee: float  # paid on entry, win or lose
    contracts: float  # what a win returns, before commission
    commission: float = 0.0  # the venue's share of net winnings in the market
    if_tied: str = "refund"
    if_called_off: str = "refund"
    if_walkover: str = "refund"
    if_retired_early: str = "unknown"
    if_retired: str = "unknown"
    ground: str = ""
    bet: str = ""

    @classmethod
    def at(cls, venue: str, pick: Pick, lay: bool, odds: float, cost: float, terms: Terms) -> "Position":
        """The bet that `cost` buys at these odds, with the venue's fee on top."""
        gross, rules, on_winner = gross_odds(odds, lay), terms.rules, pick.market == TWO_WAY
        return cls(
            venue=venue,
            pick=pick,
            lay=lay,
            odds=odds,
            cost=cost,
            fee=cost * gross * contract_fee(1 / gross, terms),
            contracts=cost * gross,
            commission=terms.commission,
            if_tied=rules.tied,
            if_called_off=rules.called_off,
            if_walkover=rules.walkover,
            if_retired_early=rules.retired_early if on_winner else rules.unfinished,
            if_retired=rules.retired if on_winner else rules.unfinished,
        )

    @classmethod
    def risking(cls, venue: str, pick: Pick, lay: bool, odds: float, stake: float, terms: Terms) -> "Position":
        """The bet whose cost and fee together come to `stake`."""
        return cls.at(venue, pick, lay, odds, stake / cls.at(venue, pick, lay, odds, 1.0, terms).stake, terms)

    @classmethod
    def of(cls, row: BetRow) -> "Position":
        """A row from before cost and fee were kept apart has them both in its net odds."""
        stake = row.stake * row.bankroll
        return cls(
            venue=row.venue,
            pick=Pick(market_in(row), row.selection, tuple(row.listed.split())),
            lay=row.side == "lay",
            odds=row.odds,
            cost=stake if row.cost is None else row.cost,
            fee=row.fee or 0.0,
            contracts=stake * row.net_odds if row.contracts is None else row.contracts,
            commission=row.commission or 0.0,
            if_tied=row.if_tied or "refund",
            if_called_off=row.if_called_off or "refund",
            if_walkover=row.if_walkover or "unknown",
            if_retired_early=row.if_retired_early or "unknown",
            if_retired=row.if_retired or "unknown",
            ground=row.ground,
            bet=row.bet,
        )

    @property
    def stake(self) -> float:
        """All that is at risk."""
        return self.cost + self.fee

    @property
    def net(self) -> float:
        """What one unit risked returns on a win, after the fee and commission."""
        return net_odds(self.contracts / self.stake, Terms(commission=self.commission))

    @property
    def if_shortened(self) -> str:
        return Rules(tied=self.if_tied, called_off=self.if_called_off).shortened  # type: ignore[arg-type]

    def treatment(self, ending: str) -> str:
        """What its venue does with it in an `Ending`."""
        treatment: str = getattr(self, f"if_{ending}")
        return treatment

    def chance(self, probability: float) -> float:
        """The chance that the bet wins, given the selection's."""
        return 1 - probability if self.lay else probability

    def scaled(self, factor: float) -> "Position":
        return replace(self, cost=self.cost * factor, fee=self.fee * factor, contracts=self.contracts * factor)

    def gross_profit(self, payout: Payout) -> float:
        """The profit before commission, when backing the selection pays `payout`."""
        own = payout.for_side(self.lay)
        return self.contracts * own.won - self.stake * (1 - own.refunded)

    def row(self, *, game: str, ts_ns: int, bankroll: float) -> BetRow:
        """The row of a bet that has just been placed."""
        market, selection, listed = self.pick
        return BetRow(
            ts_ns=ts_ns,
            updated_ns=ts_ns,
            bet=self.bet,
            game=game,
            venue=self.venue,
            market=market.label,
            period=market.period,
            selection=selection,
            line=market.line_of(selection),
            three_way=market.three_way,
            listed=" ".join(listed),
            side="lay" if self.lay else "back",
            odds=self.odds,
            net_odds=self.net,
            stake=self.stake / bankroll,
            bankroll=bankroll,
            ground=self.ground,
            tested=False,
            market_prob=None,
            fair_prob=None,
            contracts=self.contracts,
            cost=self.cost,
            fee=self.fee,
            commission=self.commission,
            if_tied=self.if_tied,
            if_called_off=self.if_called_off,
            if_walkover=self.if_walkover,
            if_retired_early=self.if_retired_early,
            if_retired=self.if_retired,
        )


def profits(settled: Sequence[tuple[Position, Payout]]) -> list[float]:
    """Each bet's profit, given what backing its selection pays.

    An exchange charges commission on an account's net winnings in a market. Each ground is an account, and its
    winning bets share the charge.
    """
    result = [position.gross_profit(payout) for position, payout in settled]
    markets: dict[object, list[int]] = defaultdict(list)
    for index, (position, _) in enumerate(settled):
        if position.commission:
            markets[position.ground, position.venue, position.pick.market].append(index)
    for members in markets.values():
        net, winners = sum(result[index] for index in members), [index for index in members if result[index] > 0]
        if net > 0:
            charged = net / sum(result[index] for index in winners)
            for index in winners:
                result[index] *= 1 - settled[index][0].commission * charged
    return result
