"""Fitting models on the history: the in-play ones on recorded games, and the pre-match ones on imported results."""
