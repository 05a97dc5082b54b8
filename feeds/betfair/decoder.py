"""Bytes of the Betfair stream in, events out. Live connections and files both come through here."""

from collections.abc import Iterable
from typing import Final

from feeds.betfair.cache import VENUE, Stream
from feeds.betfair.exchange import Exchange
from feeds.betfair.wire import BAD_MESSAGE, MAX_LINE_BYTES, CatalogueEntry, MarketChange, Message, decode_message
from models.events import SECOND_NS, BooksLost, Damage, Event, Prices, Pulse

MAX_SEGMENTED_CHANGES: Final = 100_000


class BetfairDecoder(Stream):
    """One connection or file. Decoders that share an `exchange` add up to one view of its markets."""

    def __init__(self, name: str = VENUE, exchange: Exchange | None = None) -> None:
        super().__init__(name)
        self.exchange = exchange or Exchange()
        self.lagging = False  # Betfair has said that its data is behind
        self._partial: bytearray | None = bytearray()  # None while the rest of an overlong line is skipped
        self._subscription = 0
        self._segments: list[MarketChange] | None = None
        self._kind: str | None = None  # the change type of the message being put together
        self._pulse_ns = 0

    def feed(self, chunk: bytes, ts_ns: int) -> list[Event]:
        """Take whatever a read returned. It may end in the middle of a message or a character."""
        events: list[Event] = []
        *lines, rest = chunk.split(b"\n")
        for line in lines:
            if self._partial is not None:
                events += self.decode(bytes(self._partial) + line if self._partial else line, ts_ns)
            self._partial = bytearray()
        if self._partial is not None:
            self._partial += rest
            if len(self._partial) > MAX_LINE_BYTES:
                self._partial = None
                events.append(Damage(ts_ns, self.name, self.line, f"a line is longer than {MAX_LINE_BYTES >> 20} MB"))
        return events

    def decode(self, line: bytes, ts_ns: int) -> list[Event]:
        """Take one whole message."""
        try:
            message = decode_message(line)
        except BAD_MESSAGE as error:
            return [Damage(ts_ns, self.name, self.line, "not a Betfair message", str(error))] if line.strip() else []
        return self.apply(message, ts_ns)

    def name_markets(self, entries: Iterable[CatalogueEntry], ts_ns: int) -> list[Event]:
        """Take names from the catalogue, best before the markets' first image."""
        return self.exchange.name(entries, ts_ns)

    def reconnected(self) -> None:
        """Forget what the last connection left half sent. The markets stay, for a resubscription to patch."""
        self._partial = bytearray()
        self._segments = None
        self._subscription = 0

    def apply(self, message: Message, ts_ns: int) -> list[Event]:
        """Take one parsed message."""
        if message.mc and not (message.id or message.ct or message.segment_type or message.status or self.lagging):
            return self.exchange.apply(message.mc, self, ts_ns)  # as nearly every line of a historic file does
        if message.op == "connection":
            self.reconnected()
        if message.op not in ("mcm", None) or self._is_superseded(message):
            return []
        events: list[Event] = []
        if message.conflate_ms is not None and message.conflate_ms / 1000 != self.lag_s:
            self.lag_s = message.conflate_ms / 1000
            events += self.exchange.relist(self, ts_ns)
        changes = self._whole(message)
        if changes is None:
            return events
        if changes:
            events += self.exchange.apply(changes, self, ts_ns)
        if self._kind == "SUB_IMAGE":
            events += self.exchange.keep_only({change.id for change in changes}, self, ts_ns)
        return self._with_health(events, message, ts_ns)

    def _is_superseded(self, message: Message) -> bool:
        """Whether the message belongs to a subscription that a later one has replaced."""
        if message.id is None:
            return False
        if message.ct in ("SUB_IMAGE", "RESUB_DELTA") or message.id > self._subscription:
            self._subscription = message.id
        return message.id < self._subscription

    def _whole(self, message: Message) -> list[MarketChange] | None:
        """The changes of a message once its last segment is in. Segments whose start was missed are dropped."""
        changes = message.mc or []
        if message.segment_type is None:
            if self._segments is not None and message.ct == "HEARTBEAT":
                return None
            self._kind, self._segments = message.ct, None
        elif message.segment_type == "SEG_START":
            self._kind, self._segments = message.ct, list(changes)
            return None
        elif self._segments is None or len(self._segments) > MAX_SEGMENTED_CHANGES:
            self._segments = None
            return None
        else:
            self._segments += changes
            if message.segment_type != "SEG_END":
                return None
            changes, self._segments = self._segments, None
        if self._kind == "SUB_IMAGE":
            for change in changes:
                change.img = True
        return changes

    def _with_health(self, events: list[Event], message: Message, ts_ns: int) -> list[Event]:
        """Hold prices back while Betfair says that they lag, and otherwise show that the books are current."""
        was_lagging, self.lagging = self.lagging, message.status == 503
        if self.lagging:
            events = [event for event in events if not isinstance(event, Prices | Pulse)]
            return events if was_lagging else [*events, BooksLost(ts_ns, VENUE)]
        if was_lagging or self._kind == "RESUB_DELTA":
            events += self.exchange.requote(self, ts_ns)
        # A subscription vouches for all its markets at once, the quiet ones too.
        if message.ct == "HEARTBEAT" or (message.id is not None and ts_ns - self._pulse_ns >= SECOND_NS):
            self._pulse_ns = ts_ns
            events.append(Pulse(ts_ns, VENUE))
        return events
