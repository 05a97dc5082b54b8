"""nflverse's past games, from a season's Parquet file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import zip_longest
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory
from typing import Any, Final

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from feeds.live.leagues import League, rules_of
from feeds.live.reading import played_s, time_ns
from feeds.nflverse.teams import TEAMS
from feeds.past.client import Client
from feeds.past.games import DayList, PastGame, Reason, Skipped, day_of, day_settled_ns
from feeds.past.plays import Play, timed_states
from models.events import GameListed, GameState

URL: Final = "https://github.com/nflverse/nflverse-data/releases/download"
SOURCE: Final = "nflverse"
_FIRST_MONTH: Final = 7  # of a season, which is named for the year in which it starts


class Row(Struct, array_like=True):
    """The columns that are read. The situation is the one before the snap, and `_post` scores are after the play."""

    game_id: str
    home_team: str
    away_team: str
    home_score: int | None  # the final score, on every row
    away_score: int | None
    time_of_day: str | None
    qtr: int | None
    quarter_seconds_remaining: float | None
    posteam: str | None
    posteam_score_post: int | None
    defteam_score_post: int | None
    down: int | None
    ydstogo: int | None
    yardline_100: int | None
    replay_or_challenge: int | None


@dataclass(frozen=True, kw_only=True)
class NflverseGame(PastGame):
    rows: Sequence[Row]


def covers(league: League) -> bool:
    return league.key == "nfl"


def read_rows(parquet: bytes) -> list[Row]:
    """In the file's own order, which is that of the plays."""
    import duckdb

    columns = ", ".join(f"{name}::varchar" if name == "time_of_day" else name for name in Row.__struct_fields__)
    with TemporaryDirectory() as folder, duckdb.connect() as database:
        path = Path(folder, "season.parquet")
        path.write_bytes(parquet)
        try:
            rows = database.execute(f"select {columns} from read_parquet(?)", [str(path)]).fetchall()
            return msgspec.convert(rows, list[Row], strict=False)
        except (duckdb.Error, msgspec.ValidationError) as error:
            raise Skipped(Reason.FAILED, f"the season's file can't be read: {str(error).splitlines()[0]}") from None


def read_games(rows: Sequence[Row], league: League) -> list[NflverseGame]:
    by_game: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_game[row.game_id].append(row)
    games = []
    for key, log in by_game.items():
        if stamps := [stamp_ns for row in log if (stamp_ns := time_ns(row.time_of_day))]:
            first, start_ns = log[0], median_low(stamps[:3])
            listing = GameListed(
                start_ns,
                key,
                league.sport,
                home=TEAMS.get(first.home_team, first.home_team),
                away=TEAMS.get(first.away_team, first.away_team),
                league=league.key,
                start_ns=start_ns,
                home_aliases=(first.home_team,),
                away_aliases=(first.away_team,),
            )
            period = max(row.qtr or 0 for row in log)
            final = GameState(0, key, "final", first.home_score, first.away_score, period=period, source=SOURCE)
            games.append(NflverseGame(listing=listing, final=final, rows=log))
    return games


def read_plays(game: NflverseGame) -> list[GameState]:
    """The extra point has a row of its own. Where a play left the ball is the next row's situation."""
    sport, plays = rules_of(game.listing.sport), []
    log = [row for row in game.rows if row.posteam and None not in (row.posteam_score_post, row.defteam_score_post)]
    for row, following in zip_longest(log, log[1:]):
        scores = row.posteam_score_post, row.defteam_score_post
        home, away = scores if row.posteam == row.home_team else reversed(scores)
        left_s = row.quarter_seconds_remaining
        elapsed_s = played_s(sport, row.qtr, left_s) if row.qtr and left_s is not None else None
        state = GameState(0, row.game_id, "live", home, away, period=row.qtr, elapsed_s=elapsed_s, source=SOURCE)
        plays.append(Play(time_ns(row.time_of_day), replace(state, **_ball(following)), bool(row.replay_or_challenge)))
    if game.final is None:
        raise Skipped(Reason.UNFINISHED)
    return timed_states(plays, game, game.final)


def _ball(row: Row | None) -> dict[str, Any]:
    if row is None or not row.down or row.yardline_100 is None:
        return {}
    side = "home" if row.posteam == row.home_team else "away"
    return {"possession": side, "down": row.down, "to_go": row.ydstogo, "yards_to_goal": row.yardline_100}


class NflversePast:
    """A `PlaySource`."""

    def __init__(self, client: Client, league: League) -> None:
        self._client, self._league = client, league
        self._url = client.link.address("URL", URL)
        self._seasons: dict[int, list[NflverseGame]] = {}
        self._fetched: set[int] = set()

    async def games(self, day: date) -> DayList:
        """The file grows through a season, so it is fetched again for a day that it may not have had yet."""
        season = day.year - (day.month < _FIRST_MONTH)
        key = f"season {season}"
        if season not in self._seasons:
            self._seasons[season] = read_games(self._client.recall(key, list[Row]) or [], self._league)
        reaches_day = any(day_of(game.start_ns) > day for game in self._seasons[season])
        if not reaches_day and season not in self._fetched and not self._client.cache.read(key, day_settled_ns(day)):
            parquet = await self._client.get_file(f"{self._url}/pbp/play_by_play_{season}.parquet")
            self._fetched.add(season)
            if rows := read_rows(parquet) if parquet else []:
                self._client.keep(key, rows)
                self._seasons[season] = read_games(rows, self._league)
        return DayList([game for game in self._seasons[season] if day_of(game.start_ns) == day])

    async def plays(self, game: NflverseGame) -> list[GameState]:
        return read_plays(game)


open_source = NflversePast
