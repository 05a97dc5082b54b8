"""Lists Kalshi's games, and polls their scores, their contracts' statuses and the books that the socket lacks."""

import asyncio
from collections.abc import Iterator
from functools import partial
from typing import Final

from feeds.kalshi.catalogue import SERIES_STEMS, kinds_of, stem_of, winner_kinds
from feeds.kalshi.decoder import SOCKET, KalshiDecoder
from feeds.kalshi.game import STALE_S, KalshiGame
from feeds.kalshi.rest import Rest
from feeds.kalshi.signing import Signer
from feeds.kalshi.stream import Stream
from feeds.live.leagues import LEAGUES, League
from feeds.live.link import Job, Link
from feeds.live.protocols import Retry
from models.events import SECOND_NS
from models.times import HOUR_NS, MINUTE_NS

LIST_EVERY_S: Final = 300.0
BOOKS_EVERY_S: Final = 2.0
EARLY_BOOKS_EVERY_NS: Final = 10 * SECOND_NS  # for games still to come, as far as one request a round allows
SCORES_EVERY_S: Final = 3.0
STATUSES_EVERY_S: Final = 10.0
BATCH: Final = 100
MAX_PAGES: Final = 25
PAUSED: Final = "Kalshi has paused all trading, as it does for maintenance on Thursdays"
CLOSING_NS: Final = 90 * MINUTE_NS  # of history, which keeps a batch under the limit of 10,000 candles


def start(link: Link, decoder: KalshiDecoder) -> None:
    signer = Signer(link) if link.setting("KEY") or link.setting("KEY_FILE") else None
    key = f"{link.variable('KEY')} and {link.variable('KEY_FILE')}"
    polls = _Polls(link, decoder, Rest(link, decoder, signer, key))
    jobs: dict[str, Job] = {"books": polls.poll_books, "scores": polls.poll_scores, "statuses": polls.poll_statuses}
    if signer:
        jobs[SOCKET] = Stream(link, decoder, signer, key).follow
    link.spawn("catalogue", polls.list_leagues)
    for part, job in jobs.items():
        link.spawn(part, partial(polls.once_listed, job))


def _batches(names: list[str]) -> Iterator[list[str]]:
    return (names[first : first + BATCH] for first in range(0, len(names), BATCH))


class _Polls:
    def __init__(self, link: Link, decoder: KalshiDecoder, rest: Rest) -> None:
        self._link, self._decoder, self._rest, self._clock = link, decoder, rest, link.clock
        self._leagues = link.leagues(SERIES_STEMS, unlisted=stem_of)
        self._listed_ns = dict.fromkeys(self._leagues, 0)  # so that a failure doesn't start the round again
        self._sought_ns = dict.fromkeys(self._leagues, 0)
        self._books_allowed = True
        self._asked_ns: dict[str, int] = {}  # by the ticker of each contract whose game is still to come
        self._listed = asyncio.Event()

    async def once_listed(self, job: Job) -> None:
        """A part with nothing to do counts as working, which it shouldn't before the service has been reached."""
        await self._listed.wait()
        await job()

    async def list_leagues(self) -> None:
        while True:
            league = min(self._listed_ns, key=self._listed_ns.__getitem__)
            await self._clock.sleep_until(self._listed_ns[league] + int(LIST_EVERY_S * SECOND_NS))
            try:
                await self._list_league(league)
            except Retry:  # the other leagues go first, and this one is tried again soon
                self._listed_ns[league] = self._clock.now_ns() - int(LIST_EVERY_S * SECOND_NS)
                raise
            self._listed_ns[league] = self._clock.now_ns()
            if self._decoder.contracts or all(self._listed_ns.values()):
                self._listed.set()

    async def poll_books(self) -> None:
        while True:
            began_ns = self._clock.now_ns()
            contracts = (one for game in self._watched() for one in game.contracts.values())
            for batch in _batches([one.ticker for one in contracts if one.status == "open" and one.book is None]):
                await self._fetch_books(batch)
            slow = self._clock.now_ns() - began_ns > STALE_S * SECOND_NS
            if not slow and (early := self._early_tickers(began_ns)):
                await self._fetch_books(early)
            remedy = f"choose fewer leagues, or set {self._link.variable('KEY')}"
            crowded = f"too many contracts to poll before their prices grow stale; {remedy}" if slow else ""
            self._link.warning = PAUSED if self._decoder.paused else crowded
            await self._rest_for(BOOKS_EVERY_S)

    def _early_tickers(self, now_ns: int) -> list[str]:
        """Of the contracts on games still to come, those that have waited longest."""
        watched = set(self._watched())
        self._asked_ns = {
            ticker: self._asked_ns.get(ticker, 0)
            for ticker, one in self._decoder.contracts.items()
            if one.status == "open" and one.book is None and one.game not in watched
        }
        due = [ticker for ticker, asked_ns in self._asked_ns.items() if now_ns - asked_ns > EARLY_BOOKS_EVERY_NS]
        chosen = sorted(due, key=self._asked_ns.__getitem__)[:BATCH]
        self._asked_ns |= dict.fromkeys(chosen, now_ns)
        return chosen

    async def _fetch_books(self, tickers: list[str]) -> None:
        if self._books_allowed:
            params = [("tickers", ticker) for ticker in tickers]
            self._books_allowed = (
                await self._rest.fetch("books", "markets/orderbooks", params, optional=True) is not None
            )
        if not self._books_allowed:  # books may need a key, where best prices don't
            await self._list_contracts("tops", tickers)

    async def poll_scores(self) -> None:
        while True:
            for batch in _batches([game.milestone for game in self._watched()]):
                await self._rest.fetch(
                    "scores", "live_data/batch", [("milestone_ids", one) for one in batch], optional=True
                )
            await self._rest_for(SCORES_EVERY_S)

    async def poll_statuses(self) -> None:
        """Neither a book nor the socket says that the exchange or a contract has been paused, or a contract settled."""
        while True:
            if self._decoder.contracts:
                await self._rest.fetch_exchange()
            await self._rest_for(STATUSES_EVERY_S)
            for batch in _batches([contract.ticker for game in self._watched() for contract in game.unsettled()]):
                await self._list_contracts("statuses", batch)

    def _watched(self) -> list[KalshiGame]:
        now_ns = self._clock.now_ns()
        return [game for game in self._decoder.roster.games.values() if game.ended_ns or game.is_on(now_ns)]

    async def _rest_for(self, seconds: float) -> None:
        self._link.healthy()
        await self._clock.sleep(seconds)

    async def _list_contracts(self, channel: str, tickers: list[str]) -> None:
        await self._rest.fetch(channel, "markets", {"tickers": ",".join(tickers), "limit": BATCH})

    async def _list_league(self, league: League) -> None:
        winners = winner_kinds(league)
        for kind in winners:
            await self._list_series(league, kind, {"status": "open"})
        games = self._decoder.roster.of(league.key)
        self._link.matched(league.key, bool(games))
        for kind in kinds_of(league._replace(sport=games[0].listing.sport))[len(winners) :] if games else ():
            await self._list_series(league, kind, {"status": "open"})
        for game in self._decoder.roster.of(league.key):
            if game.needs_closing and not game.ended_ns:
                await self._fetch_closing(game)
        awaited = [start_ns for key, start_ns in self._link.unsettled() if key == league.key]
        if awaited and self._clock.now_ns() - self._sought_ns[league] > HOUR_NS:
            for kind in kinds_of(league):
                await self._list_series(league, kind, {"min_close_ts": str(min(awaited) // SECOND_NS)}, awaited)
            self._sought_ns[league] = self._clock.now_ns()

    async def _list_series(
        self, league: League, kind: str, filters: dict[str, str], awaited: list[int] | None = None
    ) -> None:
        series = self._leagues[league] + kind
        if series not in self._decoder.multipliers:
            await self._rest.fetch(f"series {series}", f"series/{series}", optional=True)
        channel = " ".join(["events", league.key, kind, *map(str, awaited or ())])
        params = {**filters, "series_ticker": series, "with_nested_markets": "true", "with_milestones": "true"}
        optional = league.key not in LEAGUES or kind not in winner_kinds(league)
        after: dict[str, str] = {}
        for _ in range(MAX_PAGES):
            cursor = await self._rest.fetch(channel, "events", {**params, "limit": "200", **after}, optional=optional)
            if not cursor:
                return
            after = {"cursor": cursor}
        raise Retry(f"{series} has over {MAX_PAGES} pages")

    async def _fetch_closing(self, game: KalshiGame) -> None:
        params = {
            "market_tickers": ",".join(list(game.contracts)[:BATCH]),
            "start_ts": (game.start_ns - CLOSING_NS) // SECOND_NS,
            "end_ts": game.start_ns // SECOND_NS,
            "period_interval": 1,
        }
        await self._rest.fetch(f"closing {game.key}", "markets/candlesticks", params, optional=True)
