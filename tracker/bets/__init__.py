"""Bets that the user really placed: recording and changing them, and where they stand by the history."""

from tracker.bets.importing import read_bets
from tracker.bets.previews import Preview
from tracker.bets.real import RealBets
from tracker.bets.slip import BetSlip
from tracker.bets.words import describe_bet, describe_net

__all__ = ["BetSlip", "Preview", "RealBets", "describe_bet", "describe_net", "read_bets"]
