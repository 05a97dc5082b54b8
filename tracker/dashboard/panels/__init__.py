"""The boxes that describe one game. Each is a function of the view, the game and the room it has."""
