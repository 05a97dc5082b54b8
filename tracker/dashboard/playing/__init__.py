"""What the screens show, with no screen in it: an engine with its past, played live or from a recording."""
