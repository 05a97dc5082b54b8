"""Finds the stored game that a user means."""

from collections.abc import Sequence

from models.errors import InputError
from models.names import Teams, game_title
from models.rows import GameRow
from models.sports import sport_named


class NoSuchGame(InputError):
    """The history has no game that fits."""


def teams_of(game: GameRow | None) -> Teams:
    return Teams(game.home or "", game.away or "", sport_named(game.sport).can_draw) if game else Teams()


def title(game: GameRow) -> str:
    return game_title(game.game, teams_of(game))


def games_meant(games: Sequence[GameRow], wanted: str) -> list[GameRow]:
    """Of games in time order, those that an id, part of the teams' names or `last` may mean."""
    found = [game for game in games if game.game == wanted]
    if not found and wanted == "last":
        found = [game for game in games if game.status != "pre"][-1:] or list(games[-1:])
    found = found or [game for game in games if wanted.casefold() in title(game).casefold()]
    if not found:
        remedy = "`inplay games` lists them" if games else "it is empty until you record or replay one"
        raise NoSuchGame(f"no game {wanted[:80]!r} in the history; {remedy}")
    return found


def only_game(found: Sequence[GameRow], wanted: str) -> GameRow:
    if len(found) > 1:
        examples = ", ".join(f"{game.game!r} ({title(game)!r})" for game in found[-3:])
        raise InputError(f"{wanted!r} matches {len(found)} games; give one id, such as {examples}")
    return found[0]
