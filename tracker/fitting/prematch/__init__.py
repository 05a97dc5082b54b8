"""Imported results: storing them, reading them back, and testing pre-match models and margin predictors on them."""
