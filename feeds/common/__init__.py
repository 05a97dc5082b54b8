"""What several feeds have in common: a roster of games, a bookmaker's board, contracts and a budget of requests."""
