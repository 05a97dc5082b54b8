"""Readers of the files that people save."""
