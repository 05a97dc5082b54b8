"""The Odds API: many bookmakers' prices, and scores with no clock, by polling within a budget."""
