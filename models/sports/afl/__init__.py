"""Australian rules football."""
