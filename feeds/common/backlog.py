"""Notices when a stream's messages start to arrive late."""

from typing import Final

from models.events import SECOND_NS
from models.times import MILLISECOND_NS

BEHIND_NS: Final = 5 * SECOND_NS


class Backlog:
    """Judges each delay against the least one of the connection, which includes any error of our own clock."""

    def __init__(self) -> None:
        self._least_ns: int | None = None

    def fault(self, ts_ns: int, sent_ms: int | None) -> str:
        """Why a message is too late to trust; empty if it is not."""
        if not sent_ms:
            return ""
        delay_ns = ts_ns - sent_ms * MILLISECOND_NS
        self._least_ns = delay_ns if self._least_ns is None else min(self._least_ns, delay_ns)
        late_ns = delay_ns - self._least_ns
        return f"prices arrived {late_ns / SECOND_NS:.0f} s late" if late_ns > BEHIND_NS else ""
