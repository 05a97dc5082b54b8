"""Fitting and testing models on the history."""
