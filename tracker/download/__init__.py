"""Past games, fetched into the data folder as tick files. Only their list is imported here, which needs no network."""

from tracker.download.folder import StoredGame, stored_games

__all__ = ["StoredGame", "stored_games"]
