"""ESPN: score, clock, cards, possession and the closing line, by polling. It needs no key."""
