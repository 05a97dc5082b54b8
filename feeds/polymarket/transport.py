"""Polls Polymarket's catalogue, and keeps its score socket and as many market sockets as the games need."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Final

import msgspec

from feeds.common.games import LOOK_AHEAD_NS, LOOK_BACK_NS
from feeds.live.http import Http
from feeds.live.leagues import League
from feeds.live.link import Job, Link
from feeds.live.protocols import Retry, TooLarge
from feeds.live.reading import iso_time
from feeds.live.sockets import pump, websocket
from feeds.polymarket.catalogue import LEAGUE_CODES
from feeds.polymarket.decoder import SCORES, PolymarketDecoder
from feeds.polymarket.game import Game
from models.events import SECOND_NS
from models.times import HOUR_NS

GAMMA_URL: Final = "https://gamma-api.polymarket.com"
CLOB_URL: Final = "https://clob.polymarket.com"
DATA_URL: Final = "https://data-api.polymarket.com"
MARKET_URL: Final = "wss://ws-subscriptions-clob.polymarket.com/ws/market"
SPORTS_URL: Final = "wss://sports-api.polymarket.com/ws"

LIST_EVERY_S: Final = 120.0
PAGE_SIZE: Final = 20  # a game of 300 markets takes 1 MB
MAX_EVENTS: Final = 5000  # in one list
TOKENS_PER_SOCKET: Final = 200  # no more games are added past this; snapshots stop coming at about 500
MAX_SOCKETS: Final = 40
PING_EVERY_NS: Final = 10 * SECOND_NS
SILENCE_IN_PLAY_S: Final = 30.0
SILENCE_S: Final = 600.0
CHECK_EVERY_S: Final = 5.0
MAX_BOOKS: Final = 500  # in one request

_NO_HISTORY: Final = (400, 404, 410)


def start(link: Link, decoder: PolymarketDecoder) -> None:
    feed = _Polymarket(link, decoder)
    link.spawn("catalogue", feed.list_leagues)
    link.spawn(SCORES, feed.follow_scores)


class _NothingToFollow(Exception):
    """A socket's games have all ended, so it can close."""


class _Polymarket:
    def __init__(self, link: Link, decoder: PolymarketDecoder) -> None:
        self._link, self._decoder, self._clock = link, decoder, link.clock
        self._leagues = link.leagues(LEAGUE_CODES, unlisted=str)
        self._gamma, self._clob = link.address("GAMMA_URL", GAMMA_URL), link.address("CLOB_URL", CLOB_URL)
        self._market, self._sports = link.address("MARKET_URL", MARKET_URL), link.address("SPORTS_URL", SPORTS_URL)
        # Whoever has replaced the CLOB's address does not expect its requests to go on to Polymarket's own host.
        self._data = link.address("DATA_URL", DATA_URL if self._clob == CLOB_URL else self._clob)
        self._http = Http(link)
        self._page_size = PAGE_SIZE
        self._sockets: dict[str, list[Game]] = {}

    async def list_leagues(self) -> None:
        while True:  # a league's series id changes with the season
            self._link.emit("sports", (await self._http.get(f"{self._gamma}/sports")).body)
            found = [league for league, code in self._leagues.items() if code in self._decoder.sports]
            if not self._decoder.sports:
                raise Retry("Polymarket lists no leagues")
            if not found:
                raise self._link.no_such_leagues()
            for league in self._leagues:
                if league in found:
                    self._ensure(league.key, partial(self._list_games, league))
                else:
                    self._link.matched(league.key, False)
            await self._clock.sleep(3600)

    def _ensure(self, part: str, job: Job) -> None:
        if part not in self._link.parts:
            self._link.spawn(part, job)

    async def _list_games(self, league: League) -> None:
        sought_ns = 0
        while entry := self._decoder.sports.get(self._leagues[league]):
            now_ns, series = self._clock.now_ns(), [("series_id", part) for part in str(entry.series).split(",")]
            await self._list(league, series + _window(now_ns - LOOK_BACK_NS, now_ns + LOOK_AHEAD_NS), closed=False)
            games = self._decoder.roster.of(league.key)
            self._link.matched(league.key, any(game.contracts for game in games))
            self._assign_sockets()
            # A game leaves the list when it closes or is put off, and that may not have been pushed.
            for closed in (True, False):
                gone = [("slug", game.slug) for game in games if game.slug and game.listed_ns < now_ns]
                for first in range(0, len(gone), PAGE_SIZE):
                    await self._list(league, gone[first : first + PAGE_SIZE], closed=closed)
            if now_ns - sought_ns > HOUR_NS:
                for start_ns in self._awaited(league):
                    for closed in (True, False):
                        await self._list(
                            league, series + _window(start_ns - HOUR_NS, start_ns + HOUR_NS), closed=closed
                        )
                sought_ns = now_ns
            await self._clock.sleep(LIST_EVERY_S)

    def _awaited(self, league: League) -> list[int]:
        return sorted({start_ns for key, start_ns in self._link.unsettled() if key == league.key})

    async def _list(self, league: League, filters: list[tuple[str, str]], *, closed: bool) -> None:
        channel = " ".join(["events", league.key, *map(str, self._awaited(league))])
        after: list[tuple[str, str]] = []
        asked = 0
        while asked < MAX_EVENTS:
            size = self._page_size
            params = [*filters, ("closed", str(closed).lower()), ("limit", str(size)), *after]
            try:
                reply = await self._http.get(f"{self._gamma}/events/keyset", params)
            except TooLarge:
                if size == 1:
                    raise
                self._page_size = size // 2
                continue
            self._link.emit(channel, reply.body)
            if (page := self._decoder.page) is None:
                raise Retry("a page of the catalogue was unreadable")
            if not page.next_cursor:
                return
            after, asked = [("after_cursor", page.next_cursor)], asked + size
        raise Retry(f"the catalogue has over {MAX_EVENTS:,} events")

    def _assign_sockets(self) -> None:
        """Put each new game, the earliest first, on the first socket with room."""
        placed = {game for part in self._sockets for game in self._games_on(part)}
        new = [game for game in self._decoder.games.values() if game not in placed and game.tokens()]
        self._link.warning = ""
        for game in sorted(new, key=lambda game: game.start_ns):
            parts = (f"market {number}" for number in range(1, MAX_SOCKETS + 1))
            part = next((part for part in parts if len(self._tokens_on(part)) < TOKENS_PER_SOCKET), None)
            if part is None:
                self._link.warning = "too many markets to follow them all; choose fewer leagues"
                break
            self._sockets.setdefault(part, []).append(game)
        for part in filter(self._tokens_on, self._sockets):
            self._ensure(part, partial(self._follow_books, part))
        if any(game.needs_closing for game in self._decoder.games.values()):
            self._ensure("closing prices", self._fetch_closing)
        if self._sockets:
            self._ensure("book checks", self._check_books)

    def _games_on(self, part: str) -> list[Game]:
        games = self._sockets.get(part, [])
        games[:] = [game for game in games if self._decoder.games.get(game.key) is game]
        return games

    def _tokens_on(self, part: str) -> list[str]:
        return [token for game in self._games_on(part) for token in game.tokens()]

    async def _follow_books(self, part: str) -> None:
        held: set[str] = set()
        pinged_ns = self._clock.now_ns()

        async def send(tokens: set[str], **fields: str) -> None:
            options = {"custom_feature_enabled": True, "initial_dump": True}
            await socket.send(msgspec.json.encode({**fields, "assets_ids": sorted(tokens), **options}), text=True)

        async def chores() -> None:
            nonlocal held, pinged_ns
            if fault := self._decoder.books.faults.get(part):
                raise Retry(fault)
            wanted = set(self._tokens_on(part))
            if not wanted:
                raise _NothingToFollow
            if wanted - held:
                await send(wanted - held, **({"operation": "subscribe"} if held else {"type": "market"}))
            if held - wanted:
                await send(held - wanted, operation="unsubscribe")
            held = wanted
            if self._clock.now_ns() - pinged_ns >= PING_EVERY_NS:
                pinged_ns = self._clock.now_ns()
                await socket.send("PING")

        async def handle(message: bytes) -> bool:
            heard_ns = self._decoder.books.heard_ns.get(part)
            if message != b"PONG":
                self._link.emit(part, message)
            return self._decoder.books.heard_ns.get(part) != heard_ns  # news of others' markets is not data

        def silence_s() -> float:
            games, now_ns = self._games_on(part), self._clock.now_ns()
            expected = not any(game.socket for game in games) or any(game.under_way(now_ns) for game in games)
            return SILENCE_IN_PLAY_S if expected else SILENCE_S

        with suppress(_NothingToFollow):
            async with websocket(self._link, self._market) as socket:
                await pump(self._link, lambda: socket.recv(decode=False), handle, silence_s=silence_s, chores=chores)

    async def follow_scores(self) -> None:
        async def handle(message: bytes) -> bool:
            if message == b"ping":
                await socket.send("pong")
                return False
            self._link.emit(SCORES, message)
            return True

        def silence_s() -> float:
            live = any(game.state.status == "live" and game.scored for game in self._decoder.games.values())
            return 2 * SILENCE_IN_PLAY_S if live else float("inf")

        async with websocket(self._link, self._sports) as socket:
            self._link.healthy()
            await pump(self._link, lambda: socket.recv(decode=False), handle, silence_s=silence_s)

    async def _check_books(self) -> None:
        """Fetch the books of games in play that the sockets have lately said nothing of."""
        await self._clock.sleep(1.0)  # time for the first snapshots
        while True:
            now_ns = self._clock.now_ns()
            games = (game for game in self._decoder.games.values() if game.under_way(now_ns))
            quiet = (game for game in games if now_ns - game.heard_ns >= CHECK_EVERY_S * SECOND_NS)
            if wanted := [{"token_id": token} for game in quiet for token in game.tokens()][:MAX_BOOKS]:
                reply = await self._http.request("POST", f"{self._clob}/books", json=wanted, accept=(404,))
                if reply.status != 404:
                    self._link.emit("books", reply.body)
            self._link.healthy()
            await self._clock.sleep(CHECK_EVERY_S)

    async def _fetch_closing(self) -> None:
        """Give games that were joined late their prices from before the start."""
        asked: set[Game] = set()
        while late := [game for game in self._decoder.games.values() if game.needs_closing and game not in asked]:
            game = late[0]
            asked.add(game)
            tokens = game.closing_tokens()
            histories = await asyncio.gather(*(self._history(token, game.start_ns) for token in tokens))
            for place, (token, history) in enumerate(zip(tokens, histories, strict=True), 1):
                self._link.emit(f"history {token} {len(tokens) - place}", history)

    async def _history(self, token: str, start_ns: int) -> bytes:
        """The CLOB's route is being retired for the Data API's, whose prices by the minute last only a week."""
        end_s = start_ns // SECOND_NS
        first_s = end_s - 3 * 3600
        params = {"market": token, "startTs": first_s, "endTs": end_s, "fidelity": 1}
        reply = await self._http.get(f"{self._clob}/prices-history", params, accept=_NO_HISTORY)
        if reply.status in (404, 410):
            params = {"token_id": token, "start": first_s, "end": end_s, "bucket_seconds": 60}
            reply = await self._http.get(f"{self._data}/v2/prices-history", params, accept=_NO_HISTORY)
        return reply.body if reply.status < 300 else msgspec.json.encode({"status": reply.status})


def _window(first_ns: int, last_ns: int) -> list[tuple[str, str]]:
    return [("start_time_min", iso_time(first_ns)), ("start_time_max", iso_time(last_ns))]
