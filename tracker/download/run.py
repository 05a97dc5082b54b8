"""Downloads a league day by day: list, join, fetch, store. A kill costs only the request in flight."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any, Final

from msgspec.structs import replace

from feeds.live.clock import Clock
from feeds.live.leagues import League
from feeds.live.link import Link
from feeds.past.client import Client
from feeds.past.games import PastGame, PlaySource, PriceChoice, PriceHistory, PriceSource, Reason, Skipped, day_of
from feeds.past.prices import LEAD_IN_NS
from feeds.past.sources import PastFeed
from models.events import Event, GameState, MarketListed
from models.rules import score_of
from models.teams import Aliases
from tracker.download.cache import ReplyCache
from tracker.download.folder import SCORES, GameNotes, VenueNotes, store_game, stored_games
from tracker.download.joining import JoinedGame, join_games
from tracker.download.tally import Loss, Tally

_DAY: Final = timedelta(days=1)


@dataclass(frozen=True, kw_only=True)
class Download:
    """What to fetch, and where to put it. Days are US Eastern, and both ends count."""

    first: date
    last: date
    feeds: Sequence[PastFeed]
    data_dir: Path
    choice: PriceChoice = field(default_factory=PriceChoice)
    aliases: Aliases = field(default_factory=dict)

    @property
    def days(self) -> list[date]:
        return [self.first + offset * _DAY for offset in range((self.last - self.first).days + 1)]


OnProgress = Callable[[date, int, int], None]
"""Called with a day, how many of its games are done, and how many it has."""


async def download_league(
    download: Download, league: League, tally: Tally, on_progress: OnProgress | None = None, clock: Clock | None = None
) -> None:
    """Add to `tally` as games are stored, so that it is right even if this raises `Refused` or is cancelled."""
    clock = clock or Clock()
    async with AsyncExitStack() as resources:
        sources = {}
        for feed in (feed for feed in download.feeds if feed.covers(league)):
            link = Link(feed.name, lambda frame: None, [league], clock)
            await resources.enter_async_context(link.resources)
            client = Client(link, ReplyCache(download.data_dir, feed.name), feed.spacing_s)
            resources.callback(_count_requests, tally, client)
            sources[feed] = feed.module.open_source(client, league)
        run = _LeagueRun(download, league, sources, tally)
        for day in download.days:
            games = await run.games_of(day)
            for done in range(len(games) + 1):
                if on_progress:
                    on_progress(day, done, len(games))
                if done < len(games):
                    await run.fetch(games[done], day)


def _count_requests(tally: Tally, client: Client) -> None:
    tally.requests += client.requests


class _LeagueRun:
    def __init__(self, download: Download, league: League, sources: dict[PastFeed, Any], tally: Tally) -> None:
        self._download, self._league, self._tally = download, league, tally
        self._sources = {feed.name: source for feed, source in sources.items()}
        self._venues: dict[str, PriceSource] = {feed.name: one for feed, one in sources.items() if feed.has_prices}
        self._logs: dict[str, PlaySource] = {feed.name: one for feed, one in sources.items() if feed.has_plays}
        self._listed: dict[date, dict[str, Sequence[PastGame]]] = {}

    async def games_of(self, day: date) -> list[JoinedGame]:
        """Feeds can put a game on either side of midnight, so a day is joined along with its neighbours."""
        near = [
            other for other in (day - _DAY, day, day + _DAY) if self._download.first <= other <= self._download.last
        ]
        self._listed = {other: self._listed.get(other) or await self._list(other) for other in near}
        listed = {feed: [game for other in near for game in self._listed[other][feed]] for feed in self._sources}
        stored = stored_games(self._download.data_dir, [self._league.key], day - _DAY, day + _DAY)
        games = join_games(listed, self._venues, stored, self._download.aliases)
        return [
            game for game in games if self._day_of(game) == day and (game.stored or self._venues.keys() & game.listed)
        ]

    def _day_of(self, game: JoinedGame) -> date:
        return day_of(next(iter(game.listed.values())).start_ns)

    async def _list(self, day: date) -> dict[str, Sequence[PastGame]]:
        listed: dict[str, Sequence[PastGame]] = {}
        for feed, source in self._sources.items():
            try:
                listed[feed], unreadable = await source.games(day)
            except Skipped as skipped:
                listed[feed] = ()
                self._tally.omit(Loss.DAY, feed, str(day), skipped)
                continue
            for name in unreadable:
                self._tally.omit(Loss.PRICES, feed, name, Skipped(Reason.UNREADABLE))
            self._tally.skipped += len(unreadable)
            if not listed[feed] and not unreadable:
                self._tally.empty_days[feed].append(day)
        return listed

    async def fetch(self, game: JoinedGame, day: date) -> None:
        """Fetch what a game's folder lacks, and store it."""
        before = game.stored.notes if game.stored else GameNotes(game.listing)
        histories = await self._fetch_prices(game, before)
        files: dict[str, Sequence[Event]] = {venue: history.events for venue, history in histories.items()}
        made = {
            venue: VenueNotes(self._choice(venue, before), history.missing, _winner(history.events))
            for venue, history in histories.items()
        }
        notes = replace(before, venues=before.venues | made, plays=before.plays if before.venues else "")
        if not notes.venues:
            self._tally.skipped += 1
            return
        if not notes.plays and (found := await self._fetch_plays(game, notes)):
            notes, files[SCORES] = replace(notes, plays=found[0]), found[1]
        elif not before.venues:
            files[SCORES] = _start_and_end(game, histories)
        if notes == before:
            self._tally.unchanged += 1
        else:
            store_game(self._download.data_dir, game.stored.day if game.stored else day, notes, files)
            self._tally.stored += 1
        self._tally.with_plays += bool(notes.plays)
        self._tally.missing_contracts += sum(venue.missing for venue in notes.venues.values())

    def _choice(self, venue: str, before: GameNotes) -> PriceChoice:
        had = before.venues.get(venue)
        return self._download.choice.keeping(had.choice) if had else self._download.choice

    async def _fetch_prices(self, game: JoinedGame, before: GameNotes) -> dict[str, PriceHistory]:
        histories = {}
        for venue, source in self._venues.items():
            had, choice = before.venues.get(venue), self._choice(venue, before)
            if venue not in game.listed or (had and had.choice == choice and not had.missing):
                continue
            try:
                if game.twin:
                    raise Skipped(Reason.DOUBTFUL_JOIN, f"{game.twin}; add an alias")
                history = await source.prices(game.listed[venue], choice)
            except Skipped as skipped:
                self._tally.omit(Loss.PRICES, venue, game.listing.game, skipped)
            else:
                histories[venue] = history._replace(events=game.adopt(venue, history.events))
        return histories

    async def _fetch_plays(self, game: JoinedGame, notes: GameNotes) -> tuple[str, list[Event]] | None:
        """The first feed that has sound plays, and those plays."""
        failures = {}
        for feed, source in self._logs.items():
            try:
                if feed not in game.listed:
                    raise Skipped(Reason.NOT_LISTED, game.doubt)
                states = game.adopt(feed, await source.plays(game.listed[feed]))
                _check_winner(states[-1], notes)
            except Skipped as skipped:
                failures[feed] = skipped
            else:
                return feed, [_before_start(game, states[0].ts_ns), *states]
        for feed, failure in failures.items():
            self._tally.omit(Loss.PLAYS, feed, game.listing.game, failure)
        return None


def _winner(events: Sequence[Event]) -> str:
    listed = (event for event in events if isinstance(event, MarketListed))
    moneylines = (event for event in listed if event.market.kind == "moneyline" and event.market.modelled)
    return next((selection for event in moneylines for selection, grade in event.results if grade == 1), "")


def _check_winner(final: Event, notes: GameNotes) -> None:
    """Plays with another winner are another game's, as in a doubleheader, or have the sides the wrong way round."""
    home, away = (isinstance(final, GameState) and score_of(final)) or (0, 0)
    winner = "home" if home > away else "away" if away > home else "draw"
    if any(venue.winner not in ("", winner) for venue in notes.venues.values()):
        raise Skipped(Reason.WRONG_WINNER, f"they end {home}-{away}")


def _before_start(game: JoinedGame, began_ns: int) -> GameState:
    return GameState(min(game.listing.start_ns or began_ns, began_ns) - LEAD_IN_NS, game.listing.game, "pre")


def _start_and_end(game: JoinedGame, histories: dict[str, PriceHistory]) -> list[Event]:
    """With no plays, a game is in play from its listed start until a venue saw it end. Its score comes only then."""
    venue = min(histories, key=lambda name: histories[name].ended_ns)
    past, ended_ns = game.listed[venue], histories[venue].ended_ns
    final = replace(past.final or GameState(0, past.listing.game, "final"), ts_ns=ended_ns)
    live = [GameState(past.start_ns, game.listing.game, "live")] if past.start_ns < ended_ns else []
    return [_before_start(game, min(past.start_ns, ended_ns)), *live, *game.adopt(venue, [final])]
