"""Kalshi's past games: settled events, each contract's bid and ask by the minute, and play-by-play.

Markets that settled about two months ago move to an archive, and the other tier then answers 200 with nothing.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Final

import msgspec
from msgspec import Raw, Struct

from feeds.kalshi import catalogue
from feeds.kalshi.decoder import KalshiDecoder
from feeds.kalshi.game import KalshiGame
from feeds.kalshi.past_replies import (
    Candle,
    Candles,
    Cutoff,
    FeeChanges,
    Fees,
    GameStats,
    Settlement,
    read_plays,
    samples_of,
)
from feeds.kalshi.rest import URL
from feeds.kalshi.terms import VENUE
from feeds.kalshi.wire import KalshiEvent, Milestone, Reply
from feeds.live.leagues import LEAGUES, League
from feeds.live.reading import records, time_ns
from feeds.past.client import Client
from feeds.past.games import (
    DayList,
    PastGame,
    PriceChoice,
    PriceHistory,
    Reason,
    Skipped,
    day_of,
    day_settled_ns,
    day_start_ns,
)
from feeds.past.prices import Sample, Window, price_history
from models.events import SECOND_NS, Frame, GameState
from models.times import DAY_NS

MAX_PAGES: Final = 500  # of 200 events; the list has no upper date, so it runs from today back to the first day


class _Fixture(Struct):
    """A game's milestone and its events, the winner's first."""

    milestone: Milestone
    events: list[KalshiEvent]


@dataclass(frozen=True, kw_only=True)
class KalshiPastGame(PastGame):
    fixture: _Fixture
    winner: KalshiEvent  # with its markets
    sides_stated: bool


def covers(league: League) -> bool:
    """A league with no row in the table goes by its series."""
    return league.key in catalogue.SERIES_STEMS or league.key not in LEAGUES


def _series_of(event_ticker: str) -> str:
    return event_ticker.partition("-")[0]


def _settlements(event: KalshiEvent) -> list[Settlement]:
    return list(records(event.markets or (), Settlement, Frame(0, VENUE, "", b""), []))


class KalshiPast:
    """A `PriceSource` and a `PlaySource`."""

    def __init__(self, client: Client, league: League) -> None:
        self._client, self._league = client, league
        self._url = client.link.address("URL", URL)
        self._kinds = {catalogue.stem_of(league.key) + kind: kind for kind in catalogue.kinds_of(league)}
        self._winners = [series for series, kind in self._kinds.items() if kind in catalogue.winner_kinds(league)]
        self._listed: dict[date, list[_Fixture]] | None = None
        self._fees: dict[str, Fees] = {}
        self._cutoff_ns: int | None = None

    async def games(self, day: date) -> DayList:
        key = f"games {self._league.key} {day}"
        fixtures = await self._client.cached(
            key, list[_Fixture], partial(self._list, day), final_ns=day_settled_ns(day)
        )
        games: dict[tuple[str, str, int], KalshiPastGame] = {}
        unreadable = []
        for fixture in fixtures:
            for event in (event for event in fixture.events if _series_of(event.event_ticker) in self._winners):
                winner = await self._with_markets(event, fixture)
                if (read := self._decode(fixture, [winner], KalshiDecoder())) is None:
                    unreadable.append(event.event_ticker)
                    continue
                game = KalshiPastGame(
                    listing=read.listing, fixture=fixture, winner=winner, sides_stated=read.teams.stated
                )
                same = game.listing.home, game.listing.away, game.start_ns
                if same not in games or any(one.traded for one in _settlements(winner)):  # some have an unused twin
                    games[same] = game
        return DayList(list(games.values()), unreadable)

    async def prices(self, game: KalshiPastGame, choice: PriceChoice) -> PriceHistory:
        decoder, events = KalshiDecoder(), [game.winner]
        if choice.kinds != ("moneyline",):
            others = (event for event in game.fixture.events if _series_of(event.event_ticker) not in self._winners)
            events += [await self._with_markets(event, game.fixture) for event in others]
        for series in {_series_of(event.event_ticker) for event in events}:
            decoder.multipliers[series] = (await self._fees_of(series, game.start_ns)).multiplier_at(game.start_ns)
        read = self._decode(game.fixture, events, decoder)
        closed_ns = max((time_ns(one.close_time) or 0 for one in _settlements(game.winner)), default=0)
        window = Window.of(game.start_ns, closed_ns)

        async def fetch(ticker: str) -> list[Sample]:
            key = f"candles {ticker} {window.first_s} {window.last_s}"
            fetch_candles = partial(self._candles, ticker, window)
            return samples_of(await self._client.cached(key, list[Candle], fetch_candles, final_ns=window.last_ns))

        history = await price_history(game, VENUE, read.contracts if read else {}, choice, window, fetch)
        return history._replace(missing=history.missing + sum(not event.markets for event in events))

    async def plays(self, game: KalshiPastGame) -> list[GameState]:
        if not game.sides_stated:
            raise Skipped(Reason.NO_PLAYS, "it does not say which side is at home")
        milestone = game.fixture.milestone.id

        async def fetch() -> GameStats:
            url = f"{self._url}/live_data/milestone/{milestone}/game_stats"
            return await self._client.get(url, None, GameStats) or GameStats()

        return await self._client.read_cached(f"plays {milestone}", GameStats, fetch, partial(read_plays, game=game))

    def _decode(self, fixture: _Fixture, events: Sequence[KalshiEvent], decoder: KalshiDecoder) -> KalshiGame | None:
        """Read a game's events with the live decoder, as of its start."""
        start_ns = time_ns(fixture.milestone.start_date) or 0
        for event in events:
            channel = f"events {self._league.key} {self._kinds[_series_of(event.event_ticker)]}"
            page = {"events": [event], "milestones": [fixture.milestone]}
            decoder.decode(Frame(start_ns, VENUE, channel, msgspec.json.encode(page)))
        return next(iter(decoder.roster.games.values()), None)

    async def _list(self, day: date) -> list[_Fixture]:
        """One pass finds this day's games and all later ones, so each of those days is kept too."""
        if self._listed is None:
            listed: dict[date, list[_Fixture]] = defaultdict(list)
            for fixture in await self._fixtures_since(day_start_ns(day) - DAY_NS):
                if start_ns := time_ns(fixture.milestone.start_date):
                    listed[day_of(start_ns)].append(fixture)
            for later in (other for other in listed if other > day):
                self._client.keep(f"games {self._league.key} {later}", listed[later])
            self._listed = listed
        return self._listed.get(day, [])

    async def _fixtures_since(self, since_ns: int) -> list[_Fixture]:
        fixtures: dict[str, _Fixture] = {}  # by milestone
        owners: dict[str, _Fixture] = {}  # by event ticker, and by the part of it that a game's events share
        frame = Frame(since_ns, VENUE, "events", b"")
        for series in self._kinds:
            params = {"series_ticker": series, "status": "settled", "min_close_ts": since_ns // SECOND_NS, "limit": 200}
            pages = await self._pages(
                "events", params | {"with_milestones": "true"} if series in self._winners else params
            )
            if pages is None and series in self._winners:
                raise Skipped(Reason.FAILED, "it refused to list events")
            for page in pages or ():
                for milestone in records(page.milestones or (), Milestone, frame, []):
                    fixture = fixtures.setdefault(milestone.id, _Fixture(milestone, []))
                    tickers = *(milestone.related_event_tickers or ()), *(milestone.primary_event_tickers or ())
                    owners |= dict.fromkeys(tickers, fixture)
                for event in records(page.events or (), KalshiEvent, frame, []):
                    shared = event.event_ticker.partition("-")[2]
                    owner = owners.get(event.event_ticker) or owners.get(shared)
                    if owner and _series_of(event.event_ticker) == series:
                        owners[shared] = owner
                        owner.events.append(event)
        return [fixture for fixture in fixtures.values() if fixture.events]

    async def _pages(self, path: str, params: dict[str, object]) -> list[Reply] | None:
        """None if there is no such list."""
        pages: list[Reply] = []
        for _ in range(MAX_PAGES):
            cursor = {"cursor": pages[-1].cursor} if pages else {}
            if (page := await self._client.get(f"{self._url}/{path}", params | cursor, Reply)) is None:
                return None
            pages.append(page)
            if not page.cursor:
                return pages
        raise Skipped(Reason.FAILED, f"a list has over {MAX_PAGES} pages")

    async def _tiers(self, recent: str, archived: str, at_ns: int) -> tuple[str, str]:
        """Both paths, the likelier first. They overlap near the cutoff."""
        if self._cutoff_ns is None:
            cutoff = await self._client.get(f"{self._url}/historical/cutoff", None, Cutoff) or Cutoff()
            self._cutoff_ns = time_ns(cutoff.market_settled_ts) or 0
        return (archived, recent) if at_ns < self._cutoff_ns else (recent, archived)

    async def _with_markets(self, event: KalshiEvent, fixture: _Fixture) -> KalshiEvent:
        async def fetch() -> list[Raw]:
            start_ns = time_ns(fixture.milestone.start_date) or 0
            for path in await self._tiers("markets", "historical/markets", start_ns):
                pages = await self._pages(path, {"event_ticker": event.event_ticker, "limit": 200})
                if markets := [market for page in pages or () for market in page.markets or ()]:
                    return markets
            return []

        def with_markets(markets: list[Raw]) -> KalshiEvent:
            return msgspec.structs.replace(event, markets=markets)

        def all_settled(markets: list[Raw]) -> bool:
            return bool(markets) and all(one.result for one in _settlements(with_markets(markets)))

        key = f"markets {event.event_ticker}"
        return with_markets(await self._client.cached(key, list[Raw], fetch, is_whole=all_settled))

    async def _candles(self, ticker: str, window: Window) -> list[Candle]:
        params = {"start_ts": window.first_s, "end_ts": window.last_s, "period_interval": 1}
        ending = f"markets/{ticker}/candlesticks"
        for path in await self._tiers(f"series/{_series_of(ticker)}/{ending}", f"historical/{ending}", window.last_ns):
            reply = await self._client.get(f"{self._url}/{path}", params, Candles)
            if reply and reply.candlesticks:
                return reply.candlesticks
        return []

    async def _fees_of(self, series: str, at_ns: int) -> Fees:
        async def fetch() -> Fees:
            params = {"series_ticker": series, "show_historical": "true"}
            past = await self._client.get(f"{self._url}/series/fee_changes", params, FeeChanges) or FeeChanges()
            now = await self._client.get(f"{self._url}/series/{series}", None, Reply) or Reply()
            changes = [change for change in past.series_fee_change_arr or () if change.series_ticker in ("", series)]
            self._fees[series] = Fees(changes, now.series.fee_multiplier if now.series else None)
            return self._fees[series]

        return self._fees.get(series) or await self._client.cached(f"fees {series}", Fees, fetch, final_ns=at_ns)


open_source = KalshiPast
