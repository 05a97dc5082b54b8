"""Polymarket: a catalogue, order books over sockets, and a socket of scores. It needs no key."""
