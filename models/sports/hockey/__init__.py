"""Ice hockey: the NHL, with a model, and other leagues, with its rules only."""
