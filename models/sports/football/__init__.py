"""American football: the NFL and college games."""
