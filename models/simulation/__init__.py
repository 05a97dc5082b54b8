"""Generated games whose true probabilities are known, priced by venues with known faults."""

from models.simulation.matches import Incident, Match, random_match
from models.simulation.ticks import World, play, simulate
from models.simulation.venues import BOOKMAKER, EXCHANGE, Venue

__all__ = ["BOOKMAKER", "EXCHANGE", "Incident", "Match", "Venue", "World", "play", "random_match", "simulate"]
