"""What the dashboard and the reports both show of a game, worked out once. Nothing here draws."""
