"""Tennis scores from Betfair's scores service, which names players by their runners' ids and gives no server."""

from collections.abc import Mapping
from typing import Annotated, Final

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from feeds.betfair.terms import VENUE
from models.events import GameState

_Count = Annotated[int, Meta(ge=0, le=99)]
_Points = Annotated[str, Meta(pattern=r"\A(\d\d?|A[Dd]?|)\Z")]
_IN_PROGRESS: Final = "IN_PROGRESS"


class Values(Struct, rename="camel"):
    player1: int = 0
    player2: int = 0
    player1_sets_won: _Count | None = None
    player2_sets_won: _Count | None = None
    player1_games_won: _Count | None = None
    player2_games_won: _Count | None = None
    player1_points_won: _Points | None = None
    player2_points_won: _Points | None = None


class Score(Struct, rename="camel"):
    event_id: str | int
    event_status: str = ""
    values: Values = field(default_factory=Values)


def read_state(score: Score, sides: Mapping[int, str], ts_ns: int) -> GameState | None:
    """None unless the match is in play. How it ended is left to its markets, which tell a retirement from a win."""
    now = score.values
    placed = sides.get(now.player1), sides.get(now.player2)
    if score.event_status != _IN_PROGRESS or set(placed) != {"home", "away"}:
        return None
    if now.player1_sets_won is None or now.player2_sets_won is None:
        return None
    order = 1 if placed[0] == "home" else -1
    home_sets, away_sets = (now.player1_sets_won, now.player2_sets_won)[::order]
    home_games, away_games = (now.player1_games_won, now.player2_games_won)[::order]
    home_points, away_points = map(_points, (now.player1_points_won, now.player2_points_won)[::order])
    state = GameState(ts_ns, str(score.event_id), "live", home_sets, away_sets, home_sets + away_sets + 1, source=VENUE)
    return replace(
        state, home_games=home_games, away_games=away_games, home_points=home_points, away_points=away_points
    )


def _points(text: str | None) -> str | None:
    return "AD" if text and text.startswith("A") else text or None
