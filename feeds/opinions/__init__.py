"""The user's own probabilities, followed live in a tick file that another program keeps adding to."""
