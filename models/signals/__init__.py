"""From an opinion to a signal: which prices it flags, and the probability to stake at."""
