"""Frames to ticks. It is pure, so a journal's replay gives the engine exactly what the live run gave it."""

from collections.abc import Callable, Sequence
from typing import Any, Final

import msgspec
from msgspec.structs import replace

from feeds.live.protocols import LOST, STATUS, Decoder
from feeds.live.registry import FEEDS
from feeds.opinions.follower import FEED as OPINIONS
from models.events import (
    SECOND_NS,
    BetEntered,
    BetStored,
    Damage,
    Event,
    FeedStatus,
    Frame,
    Prices,
    StakingChanged,
    Timer,
)
from models.times import MINUTE_NS
from tracker.live.joiner import Joiner
from tracker.live.opinions import Opinions

OWN: Final = "inplay"  # the `feed` of frames that the program itself writes
TIMER: Final = "timer"
UserEvent = BetEntered | BetStored | StakingChanged | Damage
_USER_EVENTS: Final[dict[str, type[UserEvent]]] = {
    "bet": BetEntered,
    "stored bet": BetStored,
    "staking": StakingChanged,
    "warning": Damage,
}


def user_frame(ts_ns: int, event: UserEvent) -> Frame:
    channel = next(name for name, kind in _USER_EVENTS.items() if isinstance(event, kind))
    return Frame(ts_ns, OWN, channel, msgspec.json.encode(replace(event, ts_ns=ts_ns)))


class Pipeline:
    def __init__(self, joiner: Joiner) -> None:
        self.joiner = joiner
        self._opinions = Opinions(joiner)
        self._decoders: dict[str, Decoder] = {}
        self._lags_s: dict[str, float] = {}
        self._tidied_ns = 0

    def decoder(self, feed: str) -> Decoder:
        if feed not in self._decoders:
            self._decoders[feed] = FEEDS[feed].new_decoder()
        return self._decoders[feed]

    def tick(self, frame: Frame) -> list[Event]:
        """The events of one frame, which may be none. A frame that can't be read gives `Damage`."""
        return self._guarded(frame.ts_ns, frame.feed, self._read, frame)

    def _guarded(self, ts_ns: int, feed: str, read: Callable[..., list[Event]], *args: Any) -> list[Event]:
        try:
            return read(*args)
        except Exception as error:  # whatever a service sends, the recording goes on
            return [Damage(ts_ns, feed, None, "unreadable message", f"{type(error).__name__}: {error}"[:200])]

    def _read(self, frame: Frame) -> list[Event]:
        feed, channel = frame.feed, frame.channel
        if feed == OWN:
            if channel == TIMER:
                return self._pass_time(frame.ts_ns)
            user_event: Event = msgspec.json.decode(frame.payload, type=_USER_EVENTS[channel])
            return [user_event]
        if feed == OPINIONS:
            return self._opinions.take(frame)
        if channel == STATUS:
            return self._status(msgspec.json.decode(frame.payload, type=FeedStatus))
        decoder = self.decoder(feed)
        events = decoder.lost(frame.ts_ns, frame.payload.decode()) if channel == LOST else decoder.decode(frame)
        self._note_lag(feed, events)
        return self.joiner.join(feed, events)

    def _pass_time(self, ts_ns: int) -> list[Event]:
        if ts_ns - self._tidied_ns > MINUTE_NS:
            self._tidied_ns = ts_ns
            self.joiner.forget(ts_ns)
        events: list[Event] = [Timer(ts_ns)]
        for feed in sorted(self._decoders):
            events += self._guarded(ts_ns, feed, self._advance, feed, ts_ns)
        return events + self._guarded(ts_ns, OPINIONS, self._opinions.advance, ts_ns)

    def _advance(self, feed: str, ts_ns: int) -> list[Event]:
        return self.joiner.join(feed, self._decoders[feed].advance(ts_ns))

    def _note_lag(self, feed: str, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Prices) and event.source_ns:
                self._lags_s[feed] = round((event.ts_ns - event.source_ns) / SECOND_NS, 3)
                return

    def _status(self, status: FeedStatus) -> list[Event]:
        events: list[Event] = [replace(status, lag_s=self._lags_s.get(status.feed))]
        if status.state == "stopped":
            self._decoders.pop(status.feed, None)
            events += self.joiner.drop_feed(status.feed, status.ts_ns)
        return events
