"""ESPN's past games: a day's scoreboard, and each game's plays. Its odds are not read, as some date from in play."""

from datetime import date
from functools import partial

import msgspec
from msgspec import Raw

from feeds.espn.decoder import SOURCE, EspnDecoder
from feeds.espn.past_plays import READERS, Summary, read_plays
from feeds.espn.transport import GROUPS, PATHS, URL
from feeds.espn.wire import Scoreboard
from feeds.live.leagues import League, rules_of
from feeds.past.client import Client
from feeds.past.games import DayList, PastGame, Reason, Skipped, day_end_ns, day_of, day_settled_ns
from models.events import Frame, GameState


def covers(league: League) -> bool:
    return league.key in PATHS and rules_of(league.sport).family in READERS


def read_games(events: list[Raw], league: League, day: date) -> DayList:
    """Read a scoreboard's events with the live decoder. Asked for a day, a football scoreboard may give the week."""
    decoder, channel = EspnDecoder(), f"scoreboard {league.key} {day:%Y%m%d}"
    decoder.decode(Frame(day_end_ns(day), SOURCE, channel, msgspec.json.encode(Scoreboard(events))))
    games = (
        PastGame(listing=game.listing, final=game.state if game.state.status == "final" else None)
        for game in decoder.games.values()
    )
    return DayList([game for game in games if day_of(game.start_ns) == day])


class EspnPast:
    """A `PlaySource`."""

    def __init__(self, client: Client, league: League) -> None:
        self._client, self._league = client, league
        self._url = f"{client.link.address('URL', URL)}/{PATHS[league.key]}"

    async def games(self, day: date) -> DayList:
        async def fetch() -> list[Raw]:
            params = {"dates": f"{day:%Y%m%d}", "limit": "500", **GROUPS.get(self._league.key, {})}
            board = await self._client.get(f"{self._url}/scoreboard", params, Scoreboard)
            if board is None:
                raise Skipped(Reason.FAILED, "it refused to list games")
            return board.events or []

        key = f"games {self._league.key} {day}"
        events = await self._client.cached(key, list[Raw], fetch, final_ns=day_settled_ns(day))
        return read_games(events, self._league, day)

    async def plays(self, game: PastGame) -> list[GameState]:
        if game.final is None:
            raise Skipped(Reason.UNFINISHED)

        async def fetch() -> Summary:
            return await self._client.get(f"{self._url}/summary", {"event": game.listing.game}, Summary) or Summary()

        read = partial(read_plays, game=game, final=game.final)
        return await self._client.read_cached(f"plays {self._league.key} {game.listing.game}", Summary, fetch, read)


open_source = EspnPast
