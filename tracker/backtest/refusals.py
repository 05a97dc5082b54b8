"""What each check refused, and what those bets would have made."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Final, NamedTuple

from models.events import SECOND_NS
from models.markets import Pick
from models.money import Leg, PaperOrder
from models.names import market_in
from models.rows import BetRow, OrderRow
from models.signals.signal import SignalKey
from tracker.backtest.ledgers import Ledger, Ledgers
from tracker.engine.signals import Standing

LEVEL_RETURN: Final = (
    0.02  # of the bankroll, which each signal is staked to return, so that no long shot swamps the rest
)
AGAIN_AFTER_NS: Final = 300 * SECOND_NS  # a bet that stays refused counts once in this long
SOUND: Final = "sound"  # not a check: the signals that no check on the data refused, staked or not


class Refused(NamedTuple):
    """One check's work in one game."""

    times: int
    alone: int  # times that no other check failed too
    bets: list[BetRow]  # those that would have filled


class Refusals:
    """Sends each refused bet to a ledger of that check's own, so that it meets the next price as any order does."""

    def __init__(self, ledgers: Ledgers, bankroll: float) -> None:
        self._ledgers = ledgers
        self._bankroll = bankroll
        self._by_check: dict[str, Ledger] = {}
        self._sent_ns: dict[tuple[str, Hashable], int] = {}
        self._times: Counter[str] = Counter()
        self._alone: Counter[str] = Counter()

    def note_signals(self, standing: Mapping[SignalKey, Standing], now_ns: int) -> None:
        """A signal's order takes no worse a price than was flagged."""
        for key, (signal, _) in standing.items():
            for check in (*signal.failed, SOUND) if signal.believable else signal.failed:
                if self._is_new(check, key, now_ns, alone=len(signal.failed) == 1) and signal.net:
                    stake, chance = LEVEL_RETURN * self._bankroll / signal.net, signal.chance(signal.opinion)
                    leg = Leg(key.venue, key.pick, key.lay, signal.odds, signal.odds, stake, chance)
                    self._send(check, key.ground, leg, now_ns)

    def note_orders(self, rows: Iterable[OrderRow]) -> None:
        """An order keeps its own stake and limit."""
        for row in rows:
            if row.status == "refused" and row.reason:
                pick, lay = Pick(market_in(row), row.selection), row.side == "lay"
                if self._is_new(row.reason, (pick, lay), row.ts_ns, alone=True) and row.odds:
                    leg = Leg(row.venue, pick, lay, row.odds, row.worst_odds, row.amount)
                    self._send(row.reason, row.ground, leg, row.ts_ns)

    def by_check(self) -> dict[str, Refused]:
        bets = {check: list(ledger.bets.values()) for check, ledger in self._by_check.items()}
        return {check: Refused(times, self._alone[check], bets.get(check, [])) for check, times in self._times.items()}

    def _is_new(self, check: str, bet: Hashable, now_ns: int, *, alone: bool) -> bool:
        if now_ns - self._sent_ns.get((check, bet), -AGAIN_AFTER_NS) < AGAIN_AFTER_NS:
            return False
        self._sent_ns[check, bet] = now_ns
        self._times[check] += 1
        self._alone[check] += alone
        return True

    def _send(self, check: str, ground: str, leg: Leg, now_ns: int) -> None:
        game = self._ledgers.game
        if check not in self._by_check:
            self._by_check[check] = Ledger(game, self._bankroll)
        self._ledgers.submit(self._by_check[check], PaperOrder(game, ground, (leg,), now_ns, False, self._bankroll))
