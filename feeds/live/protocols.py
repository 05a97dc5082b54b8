"""The two halves of a feed. A transport turns a service into frames, and a decoder turns frames into events."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Final, Protocol

from models.errors import InplayError
from models.events import Event, Frame

if TYPE_CHECKING:
    from feeds.live.link import Link

# Channels that the supervisor writes on a feed's behalf. No decoder is given them.
LOST: Final = "@lost"  # the payload names the part whose connection failed
STATUS: Final = "@status"  # the payload is a `FeedStatus`


class Decoder(Protocol):
    """Has no I/O and no clock, and is built with no arguments, so a journal's frames are all that it ever knows.

    Events name games by the feed's own ids. A game's `GameListed` comes first, with both teams, the key of its league
    and its start, and its `GameReleased` comes last. An exception is recorded as damage and the run goes on.
    """

    def decode(self, frame: Frame) -> Sequence[Event]:
        """What one message says."""

    def lost(self, ts_ns: int, part: str) -> Sequence[Event]:
        """What can no longer be trusted, now that this part of the transport has failed."""

    def advance(self, ts_ns: int) -> Sequence[Event]:
        """What the passing of time brings, such as the release of a finished game. Called about once a second."""


class Transport(Protocol):
    def __call__(self, link: "Link", decoder: Any, /) -> None:
        """Read the feed's settings from `link`, and give each connection or poll to `link.spawn`.

        `link.emit` returns after the frame is decoded, so a transport can ask its decoder what to subscribe to and
        whether it is out of step. It never changes the decoder: a replay would not repeat the change.
        """


class Retry(InplayError):
    """One part of a feed has failed, and will start again after a backoff of at least `after_s`."""

    def __init__(self, message: str, after_s: float = 0.0) -> None:
        super().__init__(message)
        self.after_s = after_s


class Refused(InplayError):
    """Trying again will not help, so the whole feed stops. The message says what to set."""
