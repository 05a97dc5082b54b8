"""Starts the Betfair feed, and polls its catalogue for the markets and names that the stream doesn't give."""

import asyncio
from typing import Any, Final

import msgspec
from msgspec import Raw, Struct, field

from feeds.betfair.catalogue import AHEAD_NS, COMPETITIONS, OTHER_TYPES, WINNER_TYPES
from feeds.betfair.connection import Connection
from feeds.betfair.live import SCORES, STREAM, LiveBetfairDecoder
from feeds.betfair.session import SESSION_ERRORS, Session
from feeds.common.games import LOOK_AHEAD_NS, LOOK_BACK_NS
from feeds.live.leagues import Scoring, scoring_of
from feeds.live.link import Link
from feeds.live.protocols import Refused, Retry
from feeds.live.reading import iso_time
from models.times import MINUTE_NS

API_URL: Final = "https://api.betfair.com/exchange/betting/json-rpc/v1"
LIST_EVERY_S: Final = 300.0
SCORES_EVERY_S: Final = 5.0
MAX_SCORES: Final = 100  # matches in a request
SPACING_S: Final = 0.2
MAX_NAMED: Final = 1000  # markets in a reply
MAX_DESCRIBED: Final = 200  # and in one that has their descriptions, which hold their types
MAX_SPLITS: Final = 32  # of one sport's day, into shorter spans

_PARTS: Final = ["EVENT", "EVENT_TYPE", "COMPETITION", "RUNNER_DESCRIPTION"]
_TOO_LARGE: Final = ("TOO_MUCH_DATA", "REQUEST_SIZE_EXCEEDS_LIMIT")
_KEY_ERRORS: Final = ("INVALID_APP_KEY", "NO_APP_KEY", "ACCESS_DENIED")
_OUR_ERRORS: Final = ("INVALID_INPUT_DATA", "-32700", "-32601", "-32602")


class _Exception(Struct, rename="camel"):
    error_code: str = ""
    error_details: str | None = None


class _ErrorData(Struct):
    exception: _Exception = field(default_factory=_Exception, name="APINGException")


class _Error(Struct):
    code: int = 0
    data: _ErrorData = field(default_factory=_ErrorData)


class _Reply(Struct):
    result: list[Raw] | None = None
    error: _Error = field(default_factory=_Error)


def start(link: Link, decoder: LiveBetfairDecoder) -> None:
    session = Session(link)
    catalogue, connection = _Catalogue(link, decoder, session), Connection(link, decoder, session)

    async def follow() -> None:
        await catalogue.listed.wait()  # so that the first subscription is whole
        await connection.follow()

    link.spawn("login", session.keep_alive)
    link.spawn("catalogue", catalogue.poll)
    link.spawn(STREAM, follow)


class _Catalogue:
    def __init__(self, link: Link, decoder: LiveBetfairDecoder, session: Session) -> None:
        self._link, self._decoder, self._session = link, decoder, session
        self._url, self._leagues = link.address("API_URL", API_URL), link.leagues(COMPETITIONS)
        self._channel = "catalogue " + ",".join(league.key for league in self._leagues)
        self._has_scores = True
        self.listed = asyncio.Event()

    async def poll(self) -> None:
        while True:
            now_ns = self._link.clock.now_ns()
            for sport in sorted({competition.event_type for competition in self._leagues.values()}):
                await self._list_games(sport, now_ns - LOOK_BACK_NS, now_ns + LOOK_AHEAD_NS)
            listed = {market.league for market in self._decoder.markets.values()}
            for league in self._leagues:
                self._link.matched(league.key, league.key in listed)
            near = sorted({m.game for m in self._decoder.markets.values() if m.start_ns < now_ns + AHEAD_NS})
            size = MAX_DESCRIBED // len(OTHER_TYPES)
            for first in range(0, len(near), size):
                await self._list_markets(near[first : first + size])
            self.listed.set()
            if self._has_scores and SCORES not in self._link.parts and self._matches(now_ns + AHEAD_NS):
                self._link.spawn(SCORES, self._poll_scores)
            await self._link.clock.sleep(LIST_EVERY_S)

    def _matches(self, by_ns: int) -> list[str]:
        """The tennis matches that start by then."""
        tours = {league.key for league in self._leagues if scoring_of(league.sport) is Scoring.SETS}
        return sorted({m.game for m in self._decoder.markets.values() if m.league in tours and m.start_ns < by_ns})

    async def _poll_scores(self) -> None:
        """The only sample of this service is from 2017. If it has gone, prices go on without it."""
        session, clock = self._session, self._link.clock
        while self._matches(clock.now_ns() + AHEAD_NS):
            if keys := [{"eventId": game} for game in self._matches(clock.now_ns())[-MAX_SCORES:]]:
                call = {
                    "jsonrpc": "2.0",
                    "id": 1,
                    "method": "ScoresAPING/v1.0/listScores",
                    "params": {"updateKeys": keys},
                }
                options = {"json": call, "headers": session.headers(await session.token()), "ssl": session.tls}
                url = self._url.replace("/betting/", "/scores/")
                body = (await session.http.request("POST", url, accept=range(300, 429), **options)).body
                try:
                    self._has_scores = msgspec.json.decode(body, type=_Reply).result is not None
                except (msgspec.DecodeError, UnicodeDecodeError):
                    self._has_scores = False
                if not self._has_scores:
                    return
                self._link.emit(SCORES, body)
            self._link.healthy()
            await clock.sleep(SCORES_EVERY_S)

    async def _list_games(self, sport: str, first_ns: int, last_ns: int) -> None:
        """There is no paging, and no sign that a reply was cut short, so a full one is asked for again in halves."""
        span = {"from": iso_time(first_ns), "to": iso_time(last_ns)}
        wanted = {"eventTypeIds": [sport], "marketTypeCodes": WINNER_TYPES, "marketStartTime": span}
        whole = await self._list(wanted, _PARTS, MAX_NAMED)
        if not whole and last_ns - first_ns > (LOOK_BACK_NS + LOOK_AHEAD_NS) // MAX_SPLITS + MINUTE_NS:
            await self._list_games(sport, first_ns, middle_ns := (first_ns + last_ns) // 2)
            await self._list_games(sport, middle_ns, last_ns)

    async def _list_markets(self, games: list[str]) -> None:
        wanted = {"eventIds": games, "marketTypeCodes": OTHER_TYPES}
        if not await self._list(wanted, [*_PARTS, "MARKET_DESCRIPTION"], MAX_DESCRIBED) and len(games) > 1:
            await self._list_markets(games[: len(games) // 2])
            await self._list_markets(games[len(games) // 2 :])

    async def _list(self, wanted: dict[str, Any], parts: list[str], most: int) -> bool:
        """Emit one reply, and say whether it was whole."""
        session, token = self._session, await self._session.token()
        await self._link.clock.sleep(SPACING_S)
        params = {
            "filter": wanted,
            "marketProjection": parts,
            "maxResults": most,
            "sort": "FIRST_TO_START",
            "locale": "en",
        }
        call = {"jsonrpc": "2.0", "id": 1, "method": "SportsAPING/v1.0/listMarketCatalogue", "params": params}
        options = {"json": call, "headers": session.headers(token), "ssl": session.tls}
        body = (await session.http.request("POST", self._url, accept=(400, 401), **options)).body
        try:
            reply = msgspec.json.decode(body, type=_Reply)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise Retry("a catalogue was unreadable") from None
        if reply.result is not None:
            self._link.emit(self._channel, body)
            return len(reply.result) < most
        code = reply.error.data.exception.error_code or str(reply.error.code)
        said = f". Betfair said: {details}" if (details := reply.error.data.exception.error_details) else ""
        if code in _TOO_LARGE:
            return False
        if code in _KEY_ERRORS:
            raise Refused(f"the key was refused ({code}); set {self._link.variable('KEY')} in the environment{said}")
        if code in _OUR_ERRORS:
            raise Refused(f"the request for markets was refused ({code}){said}")
        if code in SESSION_ERRORS:
            session.expired(token)
        raise Retry(f"the catalogue failed ({code}){said}")
