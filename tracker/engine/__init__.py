"""The one engine behind live runs, replays and backtests: events in, rows and snapshots out, and no clock."""

from tracker.engine.core import Engine
from tracker.engine.setup import EngineSetup, load_setup
from tracker.engine.snapshot import GameSnapshot, Snapshot

__all__ = ["Engine", "EngineSetup", "GameSnapshot", "Snapshot", "load_setup"]
