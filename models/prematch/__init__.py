"""Pre-match models: ratings, learners, walk-forward tests and margin predictors."""
