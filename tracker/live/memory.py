"""What a run takes over from earlier ones."""

from collections.abc import Collection
from pathlib import Path

from feeds.live.leagues import LEAGUES
from models.events import GameListed
from storage.history import connect
from tracker.live.joiner import REMEMBER_NS
from tracker.live.matching import KnownGame

_RECENT = """
    select game, sport, home, away, league, epoch_ns(start), status = 'final' and home_score is not null
    from games
    where list_contains($leagues, league) and home is not null and away is not null and start is not null
      and (epoch_ns(start) > $since_ns or list_contains($bet_on, game))
    order by game
"""


def known_games(data_dir: Path, bet_on: Collection[str], now_ns: int) -> list[KnownGame]:
    """Recent games, and any with a bet still open."""
    values = {"leagues": list(LEAGUES), "since_ns": now_ns - REMEMBER_NS, "bet_on": list(bet_on)}
    with connect(data_dir) as history:
        found = history.execute(_RECENT, values).fetchall()
    return [KnownGame(GameListed(0, *row[:-1]), over=row[-1] and row[0] not in bet_on) for row in found]
