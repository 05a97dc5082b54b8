"""What a feed's decoder must do, and how its transport fails."""

from collections.abc import Sequence
from typing import Final, Protocol

from models.errors import InplayError
from models.events import Event, Frame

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


class Retry(InplayError):
    """One part of a feed has failed, and will start again after a backoff of at least `after_s`."""

    def __init__(self, message: str, after_s: float = 0.0) -> None:
        super().__init__(message)
        self.after_s = after_s


class TooLarge(Retry):
    """A reply is over the limit on size. Asking for less may help."""


class Refused(InplayError):
    """Trying again will not help, so the whole feed stops. The message says what to set."""
