"""The history: immutable Parquet segments, in folders of runs, and DuckDB views over them.

Writing needs neither DuckDB nor numpy, so neither is imported until the history is read.
"""

from storage.history.imported import store_imported
from storage.history.reader import connect, open_bets, read_rows
from storage.history.upkeep import finished_fingerprints
from storage.history.writer import HistoryWriter

__all__ = ["HistoryWriter", "connect", "finished_fingerprints", "open_bets", "read_rows", "store_imported"]
