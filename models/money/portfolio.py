"""Every bet of a run, paper and real: booked, marked and settled. It outlives the games."""

from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Final

from msgspec.structs import replace

from models.books import MarketView
from models.events import BetEntered, MarketListed, Status, Terms
from models.lazy import Latest
from models.markets import pick_of
from models.money.marks import LAST_MARK_NS, MARK_SLACK_NS, chance_now, with_entry, with_moves
from models.money.orders import Fill, Miss
from models.money.positions import Position
from models.money.settlement import OPEN, GameResult, decide_again, settle_bets
from models.rows import DELETED, USER, BetRow, OrderRow, Rows
from models.rules import Unfinished
from models.times import HOUR_NS

LONE_LEG: Final = "lone leg"
CLOSES_LONE_LEG: Final = "closes a lone leg"
AWAITED_NS: Final = 72 * HOUR_NS  # an earlier run's bet counts toward the cap this long, if its game is never listed
REMEMBERED_GAMES: Final = 1000  # released games whose bets are all settled, kept in case of a correction


@dataclass(slots=True)
class _Bet:
    row: BetRow
    position: Position
    decided_here: bool = False  # settled on what this run knows, so it opens again if that is withdrawn
    last_pre_game: Latest[MarketView, float] | None = None  # the market's latest word, before the start, that it wins


@dataclass(slots=True)
class _Account:
    """One game's bets, and what is known of its result."""

    bets: dict[str, _Bet] = field(default_factory=dict)
    result: GameResult = field(default_factory=GameResult)
    open: tuple[Position, ...] = ()
    at_risk: float = 0.0
    reserved: float = 0.0  # for orders in flight
    pool: str | None = None  # None until the game is listed, and meanwhile it counts in every pool
    updated_ns: int = 0
    unsettled: bool = False  # a bet has come since the result was last applied
    marking: list[_Bet] = field(default_factory=list)

    def tally(self) -> None:
        self.open = tuple(bet.position for bet in self.bets.values() if bet.row.result == OPEN)
        self.at_risk = sum(position.stake for position in self.open)


class Portfolio:
    """The bets held, by game. `open_bets` are an earlier run's; recently settled ones among them can be corrected.

    Each change to a bet is appended to the `rows` that the call is given.
    """

    def __init__(self, open_bets: Iterable[BetRow] = ()) -> None:
        self._accounts: dict[str, _Account] = {}
        self._exposed: dict[str, _Account] = {}  # those that count toward the overall cap
        self._released: OrderedDict[str, None] = OrderedDict()
        for row in open_bets:
            self._hold(row)

    def holds(self, game: str) -> bool:
        """Whether the game has bets, open or not, and so needs `review`."""
        return game in self._accounts and bool(self._accounts[game].bets)

    def positions(self, game: str) -> tuple[Position, ...]:
        """The game's open bets."""
        return self._accounts[game].open if game in self._accounts else ()

    def bets(self, game: str) -> list[BetRow]:
        """The game's bets as they stand, settled ones included."""
        return [bet.row for bet in self._accounts[game].bets.values()] if game in self._accounts else []

    def set_pool(self, game: str, pool: str) -> None:
        """The game is being followed, and shares an overall cap with the others of its pool."""
        self._account(game).pool = pool
        self._released.pop(game, None)
        self._expose(game)

    def reserve(self, game: str, amount: float) -> None:
        """Set how much the game's orders in flight may come to risk."""
        if amount or game in self._exposed:
            self._account(game).reserved = amount
            self._expose(game)

    def at_risk_elsewhere(self, game: str, now_ns: int = 0) -> float:
        """The money on the other games that share this game's overall cap, orders in flight included."""
        pool = self._accounts[game].pool if game in self._accounts else None
        return sum(
            other.at_risk + other.reserved
            for name, other in self._exposed.items()
            if name != game and (now_ns - other.updated_ns < AWAITED_NS if other.pool is None else other.pool == pool)
        )

    def release(self, game: str) -> None:
        """The engine has let the game go. Its bets stand as they are until more is heard, outside the cap."""
        account = self._accounts.get(game)
        self._exposed.pop(game, None)
        if account is None:
            return
        for bet in account.bets.values():
            bet.decided_here = False
        if not account.bets:
            del self._accounts[game]
        elif not account.open:
            self._released[game] = None
        while len(self._released) > REMEMBERED_GAMES:
            del self._accounts[self._released.popitem(last=False)[0]]

    def book(self, executions: Iterable[Fill | Miss], market: MarketView, rows: Rows) -> None:
        """Record what the paper exchange did."""
        for execution in executions:
            rows.orders.append(_order_row(execution))
            order, leg = execution.order, execution.leg
            if isinstance(execution, Fill):
                held = Position.risking(leg.venue, leg.pick, leg.lay, execution.odds, execution.stake, execution.terms)
                row = replace(
                    self._new_row(held, order.game, order.ground, execution.ts_ns, order.bankroll),
                    stake=execution.stake / order.bankroll,
                    tested=order.tested,
                    fair_prob=leg.fair_prob,
                    order_id=order.id,
                    note=CLOSES_LONE_LEG if execution.closing else None,
                )
                rows.bets.append(self._hold(with_entry(row, held, market)))
            elif execution.closing:
                for bet in self._account(order.game).bets.values():
                    if bet.row.order_id == order.id and bet.row.note is None:
                        _rewrite(bet, replace(bet.row, note=LONE_LEG), execution.ts_ns, rows)

    def enter(self, event: BetEntered, market: MarketView, bankroll: float, rows: Rows) -> None:
        """Record a real bet that has just been placed. The venue's fee is on top of its stake."""
        book = market.books.get((event.venue, event.market))
        like = book or next((other for other in market.books.values() if other.market == event.market), None)
        pick = pick_of(event.market, event.selection, like.selections if like else ())
        terms = book.terms if book else Terms()
        held = Position.at(event.venue, pick, event.lay, event.odds, event.stake * bankroll, terms)
        row = self._new_row(held, event.game, USER, event.ts_ns, bankroll)
        rows.bets.append(self._hold(with_entry(row, held, market)))

    def restate(self, row: BetRow, now_ns: int, rows: Rows) -> None:
        """Take a real bet as the user has stored, changed or deleted it, unless that revision is already held."""
        held = self._accounts[row.game].bets.get(row.bet) if row.game in self._accounts else None
        if held is None or held.row.revision < row.revision:
            rows.bets.append(self._hold(replace(row, updated_ns=max(now_ns, row.updated_ns))))

    def note_closed(self, listing: MarketListed, rows: Rows) -> None:
        """Take a venue's result, or its correction of one."""
        if listing.results or listing.payouts:
            account = self._account(listing.game)
            if news := account.result.note(listing):
                rows.settlements += news
                self._settle(listing.game, listing.ts_ns, rows)

    def review(
        self,
        game: str,
        market: MarketView,
        status: Status,
        results: Mapping[str, tuple[int, int]],
        rows: Rows,
        *,
        faulted: bool = False,
        unfinished: Unfinished | None = None,
    ) -> None:
        """Settle and mark the game's bets. `results` holds only the scores that can be trusted, by period."""
        account = self._accounts.get(game)
        if account is None or not account.bets:
            return
        known, called_off = account.result, status == "void" and not faulted
        unfinished = None if faulted else unfinished
        was = known.scores, known.called_off, known.faulted, known.unfinished
        if account.unsettled or (results, called_off, faulted, unfinished) != was:
            known.scores, known.called_off, known.faulted = dict(results), called_off, faulted
            known.unfinished = unfinished
            self._settle(game, market.now_ns, rows)
        if account.marking:
            account.marking = [bet for bet in account.marking if _mark(bet, market, status, rows)]

    def _account(self, game: str) -> _Account:
        account = self._accounts.get(game)
        if account is None:
            account = self._accounts[game] = _Account()
        return account

    def _new_row(self, held: Position, game: str, ground: str, ts_ns: int, bankroll: float) -> BetRow:
        named = replace(held, ground=ground, bet=f"{game}/{ts_ns}/{len(self._account(game).bets)}")
        return named.row(game=game, ts_ns=ts_ns, bankroll=bankroll)

    def _hold(self, row: BetRow) -> BetRow:
        account = self._account(row.game)
        old = account.bets.pop(row.bet, None)
        account.marking = [bet for bet in account.marking if bet is not old]
        if row.result != DELETED:
            account.bets[row.bet] = _Bet(row, Position.of(row))
            account.marking.append(account.bets[row.bet])
        account.unsettled, account.updated_ns = True, max(account.updated_ns, row.updated_ns)
        account.tally()
        self._released.pop(row.game, None)
        self._expose(row.game)
        return row

    def _expose(self, game: str) -> None:
        account = self._accounts[game]
        if account.open or account.reserved:
            self._exposed[game] = account
        else:
            self._exposed.pop(game, None)

    def _settle(self, game: str, now_ns: int, rows: Rows) -> None:
        account = self._accounts[game]
        account.unsettled = False
        bets = list(account.bets.values())
        decided = [(bet.row, decide_again(bet.row, account.result, withdraw=bet.decided_here)) for bet in bets]
        for bet, row in zip(bets, settle_bets(decided), strict=True):
            bet.decided_here = account.result.decide(bet.position) is not None
            _rewrite(bet, row, now_ns, rows)
        account.tally()
        self._expose(game)


def _rewrite(bet: _Bet, row: BetRow, now_ns: int, rows: Rows) -> None:
    if row != bet.row:
        bet.row = replace(row, updated_ns=max(now_ns, row.updated_ns))
        rows.bets.append(bet.row)


def _mark(bet: _Bet, market: MarketView, status: Status, rows: Rows) -> bool:
    """Add the marks that are due, and say whether more are to come."""
    row, age_ns = bet.row, market.now_ns - bet.row.ts_ns
    if row.market_prob is None and 0 <= age_ns <= MARK_SLACK_NS and row.result == OPEN:
        row = with_entry(row, bet.position, market)
    if age_ns <= LAST_MARK_NS:
        row = with_moves(row, bet.position, market)
    before_start = status == "pre" and not row.in_play
    if before_start:
        bet.last_pre_game = Latest(partial(chance_now, bet.position), market, bet.last_pre_game)
    elif bet.last_pre_game is not None and status != "void":
        if closing := bet.last_pre_game.get():
            row = replace(row, closing_prob=closing, in_play=False)
        bet.last_pre_game = None
    if row is not bet.row:
        _rewrite(bet, row, market.now_ns, rows)
    return before_start or (age_ns <= LAST_MARK_NS and row.move_5m is None)


def _order_row(execution: Fill | Miss) -> OrderRow:
    order, leg = execution.order, execution.leg
    market, selection, _ = leg.pick
    fill = execution if isinstance(execution, Fill) else None
    return OrderRow(
        ts_ns=execution.ts_ns,
        placed_ns=order.placed_ns,
        order_id=order.id,
        game=order.game,
        ground=order.ground,
        venue=leg.venue,
        market=market.label,
        period=market.period,
        selection=selection,
        line=market.line_of(selection),
        three_way=market.three_way,
        side="lay" if leg.lay else "back",
        odds=leg.odds,
        worst_odds=leg.limit,
        amount=leg.stake,
        status="missed" if fill is None else "filled" if fill.whole else "part filled",
        filled=fill.stake if fill else 0.0,
        filled_odds=fill.odds if fill else None,
        reason=execution.reason.value if isinstance(execution, Miss) else None,
        closing=execution.closing,
    )
