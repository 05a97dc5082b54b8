"""API-Football: one bookmaker's soccer odds in play, correct score included, with the state of the match."""
