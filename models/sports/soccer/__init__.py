"""Soccer: a few goals, a clock that never stops, and bets that end after 90 minutes."""
