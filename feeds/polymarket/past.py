"""Polymarket's past games: Gamma's closed events, and each contract's midpoint by the minute."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Final

import msgspec
from msgspec import Raw, Struct, field
from msgspec.structs import replace

from feeds.common.contracts import BinaryContract
from feeds.live.leagues import LEAGUES, League
from feeds.live.reading import iso_time, time_ns
from feeds.past.client import Client
from feeds.past.games import (
    DayList,
    PastGame,
    PriceChoice,
    PriceHistory,
    Reason,
    Skipped,
    day_end_ns,
    day_of,
    day_settled_ns,
    day_start_ns,
)
from feeds.past.prices import Sample, Window, price_history
from feeds.polymarket.catalogue import LEAGUE_CODES, code_of, tokens_of
from feeds.polymarket.decoder import PolymarketDecoder
from feeds.polymarket.terms import VENUE
from feeds.polymarket.transport import CLOB_URL, DATA_URL, GAMMA_URL
from feeds.polymarket.wire import GammaMarket, History, Page, Point
from models.errors import InputError
from models.events import SECOND_NS, Frame, GameListed, GameState
from models.markets import Market
from models.times import HOUR_NS

MAX_PAGES: Final = 50  # of one list
HALF_SPREAD: Final = 0.01  # assumed for a moneyline, since the history has no bids or asks
THIN_HALF_SPREAD: Final = 0.03  # and for every other market
_EMPTY_BOOK: Final = 0.5  # the midpoint of a book with nothing in it
_MINUTE_S: Final = 60
_SLUG_CODES: Final = re.compile(r"\w+-(\w+)-(\w+)-\d{4}-\d\d-\d\d")


class _Entry(Struct, rename="camel"):
    """A league, as `/sports` lists it."""

    sport: str = ""
    series: str | int | None = None
    ordering: str | None = None
    tags: str | None = None
    primary_tag_id: str | int | None = None


class _Closing(GammaMarket, rename="camel"):
    closed_time: str | None = None


class _Ending(Struct, rename="camel"):
    """What an event says of its end, which a live feed has no use for."""

    slug: str = ""
    title: str = ""
    closed: bool | None = None
    closed_time: str | None = None
    finished_timestamp: str | None = None
    markets: list[Raw] | None = None


class _DayEvents(Struct):
    entry: _Entry
    events: list[Raw]


class _Pagination(Struct):
    next_cursor: str | None = None


class Buckets(History):
    """A page of the Data API's history."""

    pagination: _Pagination = field(default_factory=_Pagination)

    @property
    def minute_points(self) -> list[Point]:
        """A bucket counts from its end, by when a coarser one's price is too old."""
        return History(data=[bucket for bucket in self.data or () if bucket.resolution_seconds <= _MINUTE_S]).points


@dataclass(frozen=True, kw_only=True)
class PolymarketGame(PastGame):
    contracts: Mapping[str, BinaryContract]  # by token
    closed_ns: int | None  # when its moneyline did
    finished_ns: int | None  # when Polymarket noticed the end, which can be hours late


def covers(league: League) -> bool:
    """A league with no row in the table goes by Polymarket's own code, or by a Kalshi series."""
    return league.key in LEAGUE_CODES or not (league.key in LEAGUES or league.key.startswith("kx"))


def _within(points: Iterable[Point], window: Window) -> list[Point]:
    return [point for point in points if window.first_s <= point.t <= window.last_s]


def offers(points: Iterable[Point], half_spread: float) -> list[Sample]:
    """A bid and an ask around each midpoint. An empty book or a payout is no price."""
    samples = []
    for point in points:
        half = half_spread if 0 < point.p < 1 and point.p != _EMPTY_BOOK else 1.0
        bid, ask = max(round(point.p - half, 6), 0.0), min(round(point.p + half, 6), 1.0)
        samples.append(Sample(int(point.t) * SECOND_NS, bid, ask))
    return samples


def half_spread_of(market: Market, choice: PriceChoice) -> float:
    if choice.half_spread is not None:
        return choice.half_spread
    return HALF_SPREAD if market.kind == "moneyline" else THIN_HALF_SPREAD


def read_games(events: list[Raw], league: League, day: date, entry: _Entry | None = None) -> DayList:
    """Read a day's events with the live decoder, as of that day. `entry` is the league's, from `/sports`."""
    decoder, ts_ns = PolymarketDecoder(), day_end_ns(day)
    decoder.decode(Frame(ts_ns, VENUE, "sports", msgspec.json.encode([entry] if entry else [])))
    heard = decoder.decode(Frame(ts_ns, VENUE, f"events {league.key}", msgspec.json.encode(Page(events))))
    finals = {state.game: state for state in heard if isinstance(state, GameState) and state.status == "final"}
    closings = _closings(events)
    games, unreadable = [], []
    for key, game in decoder.games.items():
        if day_of(game.start_ns) != day:
            continue
        if not (
            token := min(game.contracts, key=lambda one: game.contracts[one].market.kind != "moneyline", default="")
        ):
            unreadable.append(key)
            continue
        ending, closed_ns = closings.get(token) or (_Ending(), None)
        games.append(
            PolymarketGame(
                listing=_with_codes(game.listing, ending.title),
                final=finals.get(key),
                contracts=game.contracts,
                closed_ns=closed_ns,
                finished_ns=time_ns(ending.finished_timestamp),
            )
        )
    return DayList(games, unreadable)


def _closings(events: list[Raw]) -> dict[str, tuple[_Ending, int | None]]:
    """By token: its event, and when its market closed."""
    closings: dict[str, tuple[_Ending, int | None]] = {}
    for ending in map(_ending, events):
        for listed in ending.markets or ():
            with suppress(msgspec.DecodeError):  # the decoder has passed over it too
                market = msgspec.json.decode(listed, type=_Closing, strict=False)
                closings |= dict.fromkeys(
                    tokens_of(market), (ending, time_ns(market.closed_time or ending.closed_time))
                )
    return closings


def _with_codes(listing: GameListed, title: str) -> GameListed:
    """Older events have no teams, so their codes are taken from the slug, which has them in the title's order."""
    found = _SLUG_CODES.fullmatch(listing.game)
    if not found or listing.home_aliases or listing.away_aliases:
        return listing
    home, away = found.groups()[:: 1 if title.find(listing.home) < title.find(listing.away) else -1]
    return replace(listing, home_aliases=(home.upper(),), away_aliases=(away.upper(),))


def _ending(event: Raw) -> _Ending:
    try:
        return msgspec.json.decode(event, type=_Ending, strict=False)
    except msgspec.DecodeError:
        return _Ending()


class PolymarketPast:
    """A `PriceSource`."""

    def __init__(self, client: Client, league: League) -> None:
        self._client, self._league, self._code = client, league, code_of(league.key)
        self._gamma, self._clob = client.link.address("GAMMA_URL", GAMMA_URL), client.link.address("CLOB_URL", CLOB_URL)
        self._data = client.link.address("DATA_URL", DATA_URL)
        self._entries: list[_Entry] = []

    async def games(self, day: date) -> DayList:
        listed = await self._client.cached(
            f"games {self._league.key} {day}",
            _DayEvents,
            partial(self._list, day),
            final_ns=day_settled_ns(day),
            is_whole=lambda found: bool(found.events) and all(_ending(event).closed for event in found.events),
        )
        return read_games(listed.events, self._league, day, listed.entry)

    async def prices(self, game: PolymarketGame, choice: PriceChoice) -> PriceHistory:
        window = Window.of(game.start_ns, game.closed_ns)

        async def fetch(token: str) -> list[Sample]:
            key, contract = f"prices {token} {window.first_s} {window.last_s}", game.contracts[token]
            fetch_points = partial(self._points, token, window)
            points = await self._client.cached(key, list[Point], fetch_points, final_ns=window.last_ns)
            return offers(points, half_spread_of(contract.market, choice))

        history = await price_history(game, VENUE, game.contracts, choice, window, fetch)
        if game.finished_ns and game.start_ns + HOUR_NS < game.finished_ns < history.ended_ns:
            return history._replace(ended_ns=game.finished_ns)
        return history

    async def _list(self, day: date) -> _DayEvents:
        """By this season's series, or else by the league's tag, which also finds earlier seasons."""
        self._entries = self._entries or await self._client.get(f"{self._gamma}/sports", None, list[_Entry]) or []
        entry = next((entry for entry in self._entries if entry.sport == self._code), None)
        if entry is None and self._entries and self._league.key not in LEAGUES:
            raise InputError(f"unknown league {self._code!r}: Polymarket has no such code; see inplay leagues")
        if entry is None:
            raise Skipped(Reason.FAILED, f"its list of leagues lacks {self._code}")
        series = [("series_id", part) for part in str(entry.series or "").split(",") if part]
        events = await self._events(series, day) if series else []
        if not events and (tag := self._own_tag(entry)):
            ours = (f"{self._code}-", f"{self._league.key}-")  # leagues can share a tag
            events = [one for one in await self._events([("tag_id", tag)], day) if _ending(one).slug.startswith(ours)]
        return _DayEvents(entry, events)

    def _own_tag(self, entry: _Entry) -> str:
        """The one that the fewest other leagues have."""
        uses = Counter(tag for other in self._entries for tag in (other.tags or "").split(","))
        return str(entry.primary_tag_id or min((entry.tags or "").split(","), key=uses.__getitem__))

    async def _events(self, filters: list[tuple[str, str]], day: date) -> list[Raw]:
        """An event that has ended stays open while any of its markets is, so both kinds are asked for."""
        span = [("start_time_min", iso_time(day_start_ns(day))), ("start_time_max", iso_time(day_end_ns(day)))]
        events: list[Raw] = []
        for closed in ("true", "false"):
            params, after = [*filters, *span, ("closed", closed), ("limit", "100")], list[tuple[str, str]]()
            for _ in range(MAX_PAGES):
                page = await self._client.get(f"{self._gamma}/events/keyset", params + after, Page)
                if page is None:
                    raise Skipped(Reason.FAILED, "it refused to list events")
                events += page.events or ()
                if not page.next_cursor:
                    break
                after = [("after_cursor", page.next_cursor)]
            else:
                raise Skipped(Reason.FAILED, f"a day has over {MAX_PAGES} pages")
        return events

    async def _points(self, token: str, window: Window) -> list[Point]:
        """With `interval`, the first route would lack all but the last month. The second keeps minutes for a week."""
        params: dict[str, str | int] = {
            "market": token,
            "startTs": window.first_s,
            "endTs": window.last_s,
            "fidelity": 1,
        }
        history = await self._client.get(f"{self._clob}/prices-history", params, History) or History()
        if points := _within(history.history or (), window):
            return points
        params = {"token_id": token, "start": window.first_s, "end": window.last_s, "bucket_seconds": _MINUTE_S}
        for _ in range(MAX_PAGES):
            page = await self._client.get(f"{self._data}/v2/prices-history", params | {"limit": 10_000}, Buckets)
            if page is None:
                break
            points += _within(page.minute_points, window)
            if not page.pagination.next_cursor:
                return points
            params["cursor"] = page.pagination.next_cursor
        return []


open_source = PolymarketPast
