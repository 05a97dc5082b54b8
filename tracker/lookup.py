"""Finds the stored game that a user means."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Final

from models.errors import InputError
from models.names import Teams, game_title
from models.rows import GameRow
from models.sports import sport_named
from storage.history import read_rows
from storage.history.scans import literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

LAST: Final = "last"
_TITLE: Final = "if(home <> '' AND away <> '', home || ' v ' || away, coalesce(nullif(home, ''), game))"  # as `title`
_NAMED: Final = f"EXISTS (FROM unnest(?::VARCHAR[]) AS wanted(words) WHERE contains(lower({_TITLE}), lower(words)))"
_LATEST: Final = "SELECT game FROM games ORDER BY status <> 'pre' DESC, ts DESC, game DESC LIMIT 1"


class NoSuchGame(InputError):
    """The history has no game that fits."""


def teams_of(game: GameRow | None) -> Teams:
    return Teams(game.home or "", game.away or "", sport_named(game.sport).can_draw) if game else Teams()


def title(game: GameRow) -> str:
    return game_title(game.game, teams_of(game))


class GameFinder:
    """Looks up some `names` together. Each is a game's id, part of its teams' names, or `last`."""

    def __init__(self, connection: "DuckDBPyConnection", names: Collection[str]) -> None:
        latest = [game for (game,) in connection.execute(_LATEST).fetchall()] if LAST in names else []
        # With the ids written out, DuckDB skips the rows of other games.
        by_id = read_rows(connection, GameRow, f"game IN ({', '.join(map(literal, ['', *names, *latest]))})")
        self._exact = {game.game: game for game in by_id}
        if latest:
            self._exact.setdefault(LAST, self._exact[latest[0]])
        others = [name for name in names if name not in self._exact]
        self._empty = bool(others) and not connection.execute("SELECT game FROM games LIMIT 1").fetchall()
        named = read_rows(connection, GameRow, _NAMED, [others]) if others else []
        self._titles = [(title(game).lower(), game) for game in named]

    def meant(self, name: str) -> list[GameRow]:
        """The games that the name may mean, oldest first; at least one."""
        if name in self._exact:
            return [self._exact[name]]
        words = name.lower()
        if found := [game for text, game in self._titles if words in text]:
            return found
        remedy = "it is empty until you record or replay one" if self._empty else "`inplay games` lists them"
        raise NoSuchGame(f"no game {name[:80]!r} in the history; {remedy}")


def only_game(found: Sequence[GameRow], name: str) -> GameRow:
    if len(found) > 1:
        examples = ", ".join(f"{game.game!r} ({title(game)!r})" for game in found[-3:])
        raise InputError(f"{name!r} matches {len(found)} games; give one id, such as {examples}")
    return found[0]
