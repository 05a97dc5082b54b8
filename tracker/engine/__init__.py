"""The one engine behind live runs, replays and simulations: events in, rows out, with no clock of its own."""

from tracker.engine.core import Engine
from tracker.engine.game import Game
from tracker.engine.setup import EngineSetup, load_setup

__all__ = ["Engine", "EngineSetup", "Game", "load_setup"]
