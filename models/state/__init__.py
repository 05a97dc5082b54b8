"""A game's score and clock, from however many sources report them."""

from models.state.periods import REGULATION_MARGIN
from models.state.scoreboard import Score, Scoreboard, differs

__all__ = ["REGULATION_MARGIN", "Score", "Scoreboard", "differs"]
