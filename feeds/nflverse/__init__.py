"""nflverse: the NFL's play-by-play, with the time of each snap, in one file a season. It has no live feed."""
