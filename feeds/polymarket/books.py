"""Applies the market sockets' messages to the games' books, and notices when they can no longer be trusted."""

from collections import defaultdict
from typing import Final

import msgspec

from feeds.common.backlog import Backlog
from feeds.polymarket.contract import Contract, best_prices
from feeds.polymarket.game import Game
from feeds.polymarket.terms import VENUE
from feeds.polymarket.wire import BookMessage
from models.events import SECOND_NS, Damage, Event, Frame, Prices
from models.times import MILLISECOND_NS

ASTRAY_NS: Final = 2 * SECOND_NS  # around a trade, a book can differ for a moment from the stated best prices
_PRE_GAME_PULSE_NS: Final = 5 * SECOND_NS

_MESSAGES: Final = msgspec.json.Decoder(BookMessage | list[BookMessage], strict=False)


class Books:
    def __init__(self, games: dict[str, Game]) -> None:
        self.contracts: dict[str, Contract] = {}  # by token
        self.faults: dict[str, str] = {}  # by socket: why it must be opened again, for fresh snapshots
        self._games = games
        self.heard_ns: dict[str, int] = {}  # by socket
        self._backlogs: dict[str, Backlog] = defaultdict(Backlog)  # by socket

    def stream(self, frame: Frame) -> list[Event]:
        socket, ts_ns = frame.channel, frame.ts_ns
        if socket in self.faults:
            return []
        if frame.payload.lstrip()[:1] not in (b"{", b"["):
            return [Damage(ts_ns, frame.feed, None, "text that is not JSON", repr(frame.payload[:80]))]
        touched: dict[Contract, None] = {}
        try:
            stamps = [self._apply(message, socket, ts_ns, touched) for message in _read(frame.payload)]
        except (msgspec.DecodeError, ValueError, KeyError, RecursionError) as error:  # it may have changed any book
            damage = Damage(ts_ns, frame.feed, None, "unreadable book message", str(error)[:200])
            return [damage, *self.fail(socket, ts_ns, "a book message was unreadable")]
        if not touched:
            return []
        self.heard_ns[socket] = ts_ns
        sent_ms = max(stamps)
        if fault := self._backlogs[socket].fault(ts_ns, sent_ms):
            return self.fail(socket, ts_ns, fault)
        return self._publish(touched, ts_ns, sent_ms * MILLISECOND_NS or None)

    def compare(self, frame: Frame) -> list[Event]:
        """Take books fetched for quiet games. They confirm the socket's, or show that it has stalled."""
        ts_ns, events = frame.ts_ns, list[Event]()
        fetched = {book.asset_id: book for book in _read(frame.payload) if book.asset_id in self.contracts}
        for key in dict.fromkeys(self.contracts[token].game for token in fetched):
            game = self._games[key]
            if not game.socket:  # show and record the prices, but they are too old to bet on
                quotes = []
                for token in filter(fetched.__contains__, game.tokens()):
                    game.contracts[token].replace(fetched[token].bids, fetched[token].asks)
                    quotes += game.contracts[token].new_quotes()
                events += [Prices(ts_ns, key, VENUE, quotes), game.lose_books(ts_ns)]
                continue
            ours = {token: game.contracts[token].best for token in game.tokens() if game.contracts[token].has_book}
            theirs = {
                token: best_prices(fetched[token].bids, fetched[token].asks) for token in ours if token in fetched
            }
            if ours == theirs:
                events += game.hear(ts_ns)
            elif theirs.items() - ours.items() and ts_ns - game.heard_ns > ASTRAY_NS:  # else the socket is the newer
                events += self.fail(game.socket, ts_ns, "a book changed and the socket did not say so")
        return events

    def fail(self, socket: str, ts_ns: int, why: str) -> list[Event]:
        events = self.lose(socket, ts_ns)
        self.faults[socket] = why
        return events

    def lose(self, socket: str, ts_ns: int) -> list[Event]:
        for record in (self.faults, self.heard_ns, self._backlogs):
            record.pop(socket, None)
        return [game.lose_books(ts_ns) for game in self._games.values() if game.socket == socket]

    def advance(self, ts_ns: int) -> list[Event]:
        events: list[Event] = []
        for game in self._games.values():
            if not game.socket:
                continue
            if any(0 < contract.astray_ns < ts_ns - ASTRAY_NS for contract in game.contracts.values()):
                events += self.fail(game.socket, ts_ns, "a book is out of step with the exchange's best prices")
            elif not game.under_way(ts_ns) and self.heard_ns[game.socket] - game.heard_ns > _PRE_GAME_PULSE_NS:
                events += game.hear(ts_ns)  # before the start, data for any game vouches for its socket
        return events

    def _apply(self, message: BookMessage, socket: str, ts_ns: int, touched: dict[Contract, None]) -> int:
        """Returns when the exchange made a change, in milliseconds; 0 for a snapshot, whose time can be long past."""
        if message.event_type == "price_change":
            last = {}
            for change in message.price_changes or message.changes or ():
                contract = self.contracts.get(change.asset_id or message.asset_id)
                if contract and contract.has_book:
                    contract.change(change)
                    last[contract] = change
            for contract, change in last.items():
                contract.check(change, ts_ns)
                touched[contract] = None
            return message.timestamp or 0
        if message.event_type == "book" and (contract := self.contracts.get(message.asset_id)):
            contract.replace(message.bids, message.asks)
            self._games[contract.game].socket = socket
            touched[contract] = None
        elif message.event_type == "market_resolved" and message.winning_asset_id in (message.assets_ids or ()):
            for contract in filter(None, map(self.contracts.get, message.assets_ids or ())):
                contract.status, contract.payout = "closed", float(contract.token == message.winning_asset_id)
                touched[contract] = None
        return 0

    def _publish(self, touched: dict[Contract, None], ts_ns: int, source_ns: int | None) -> list[Event]:
        events: list[Event] = []
        for contract in touched:
            game = self._games[contract.game]
            if quotes := contract.new_quotes():
                events.append(Prices(ts_ns, game.key, VENUE, quotes, source_ns))
            events += game.announce(ts_ns) if contract.status == "closed" else game.hear(ts_ns)
        return events


def _read(payload: bytes) -> list[BookMessage]:
    messages: BookMessage | list[BookMessage] = _MESSAGES.decode(payload)
    return messages if isinstance(messages, list) else [messages]
