"""Keeps the books that Kalshi's socket sends, for as long as no message has been missed."""

from typing import Final

import msgspec

from feeds.common.backlog import Backlog
from feeds.kalshi.game import Contract, prices_of, sizes, top_of
from feeds.kalshi.terms import VENUE
from feeds.kalshi.wire import Body, SocketMessage
from models.events import SECOND_NS, BooksLost, Damage, Event, Frame, Pulse, Quote
from models.times import MILLISECOND_NS

UNAUTHORISED: Final = 9
_DEAD: Final = (7, 10, 17, 25)  # errors after which the subscription sends no more
_BOOK_TYPES: Final = ("orderbook_snapshot", "orderbook_delta")

_MESSAGE: Final = msgspec.json.Decoder(SocketMessage, strict=False)


class Books:
    def __init__(self, contracts: dict[str, Contract]) -> None:
        self._contracts = contracts
        self._reset()

    def _reset(self) -> None:
        self.sid: int | None = None
        self.fault = ""  # why the socket must be opened again, for fresh snapshots
        self.error: int | None = None  # the last one's code
        self.heard_ns = 0  # the last message in sequence
        self._seq = self._pulsed_ns = 0
        self._no_in_yes_prices = True  # as asked for
        self._backlog = Backlog()

    def stream(self, frame: Frame) -> list[Event]:
        if self.fault:
            return []
        try:
            return self._apply(_MESSAGE.decode(frame.payload), frame.ts_ns)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:  # it may have changed any book
            damage = Damage(frame.ts_ns, frame.feed, None, "unreadable book message", str(error)[:200])
            return [damage, *self._fail("a book message was unreadable", frame.ts_ns)]

    def lose(self, ts_ns: int) -> list[Event]:
        self._reset()
        kept = [contract for contract in self._contracts.values() if contract.book is not None]
        for contract in kept:
            contract.keep(None)
        games = dict.fromkeys(contract.game for contract in kept)
        return [event for game in games for event in (BooksLost(ts_ns, VENUE, game.key), *game.announce(ts_ns))]

    def quote(self, contract: Contract) -> tuple[Contract, list[Quote]]:
        book = contract.book or {"yes": {}, "no": {}}
        top = top_of(book["yes"], book["no"], no_in_yes_prices=self._no_in_yes_prices)
        return contract, contract.quote(top, repeat=False)

    def _fail(self, why: str, ts_ns: int) -> list[Event]:
        events = self.lose(ts_ns)
        self.fault = why
        return events

    def _apply(self, message: SocketMessage, ts_ns: int) -> list[Event]:
        body = message.msg
        if message.type == "error":
            self.error = body.code
            if body.code in _DEAD:
                return self._fail(f"the subscription ended with error {body.code}", ts_ns)
        if self.sid is None:
            self.sid = body.sid if message.type == "subscribed" else message.sid
        if message.seq is None or message.sid != self.sid:
            return self._fail("a book message was out of sequence", ts_ns) if message.type in _BOOK_TYPES else []
        # Numbers run across all of a subscription's markets, and replies to commands use them up too.
        if self._seq and message.seq != self._seq + 1:
            return self._fail(f"message {self._seq + 1} was missed", ts_ns)
        self._seq, self.heard_ns = message.seq, ts_ns
        contract, events = self._contracts.get(body.market_ticker), list[Event]()
        if contract and message.type == "orderbook_snapshot":
            events = self._snapshot(contract, body, ts_ns)
        elif contract and contract.book is not None and message.type == "orderbook_delta":
            if fault := self._backlog.fault(ts_ns, body.ts_ms) or _change(contract.book, body):
                return self._fail(fault, ts_ns)
            events = prices_of([self.quote(contract)], ts_ns, body.ts_ms * MILLISECOND_NS if body.ts_ms else None)
        if ts_ns - self._pulsed_ns < SECOND_NS:
            return events
        self._pulsed_ns = ts_ns  # with no gap, one message vouches for every book
        return [Pulse(ts_ns, VENUE), *events]

    def _snapshot(self, contract: Contract, body: Body, ts_ns: int) -> list[Event]:
        yes, no = sizes(body.yes_dollars_fp), sizes(body.no_dollars_fp)
        contract.keep({"yes": yes, "no": no})
        changed = [contract]
        # Frames don't say how No is priced. A book that is crossed one way and sound the other does.
        if self._no_in_yes_prices and yes and no and min(no) < max(yes) < 1 - max(no):
            self._no_in_yes_prices = False
            changed = [other for other in self._contracts.values() if other.book is not None]
        return contract.game.announce(ts_ns) + prices_of(map(self.quote, changed), ts_ns)


def _change(book: dict[str, dict[float, float]], delta: Body) -> str:
    """Apply a delta, or say why it can't be."""
    if delta.side not in book or delta.price_dollars is None or delta.delta_fp is None:
        return "a book message was incomplete"
    levels = book[delta.side]
    size = round(levels.pop(delta.price_dollars, 0.0) + delta.delta_fp, 4)  # unrounded, a dead level would linger
    if size > 0:
        levels[delta.price_dollars] = size
    return "a level's size fell below zero" if size < 0 else ""
