"""Testing and combining tipsters."""
