"""`inplay bet`: the bets that the user really placed."""
