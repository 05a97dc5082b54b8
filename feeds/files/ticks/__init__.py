"""The tick file: CSV with one row per quote, the way in for odds from any source."""

from feeds.files.ticks.reader import TickFile
from feeds.files.ticks.writer import write_ticks

__all__ = ["TickFile", "write_ticks"]
