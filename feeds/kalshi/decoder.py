"""Kalshi's frames to events.

| channel                          | payload                                                                      |
| -------------------------------- | ---------------------------------------------------------------------------- |
| `series TICKER`                  | a series, with its fee                                                       |
| `events LEAGUE KIND [START ...]` | a page of events; each START is that of a game that an earlier bet awaits    |
| `statuses`                       | contracts, for their status and result                                       |
| `tops`                           | the same, for their best prices too                                          |
| `books`                          | contracts' order books                                                       |
| `scores`                         | games' live data                                                             |
| `closing GAME`                   | its contracts' prices, by the minute, before the start                       |
| `socket`                         | a message of the socket, on which No was asked for in Yes prices             |
"""

from collections.abc import Iterable
from typing import Final

import msgspec
from msgspec.structs import replace

from feeds.common.games import Roster
from feeds.kalshi import catalogue
from feeds.kalshi.books import Books
from feeds.kalshi.game import FEE_RATE, MAX_CONTRACTS, VENUE, Contract, KalshiGame, prices_of, sizes, top_of
from feeds.kalshi.states import read_state
from feeds.kalshi.wire import Bids, Candles, KalshiEvent, Listed, LiveData, Milestone, OrderBook, Reply
from feeds.live.leagues import LEAGUES, League
from feeds.live.reading import records, time_ns
from models.events import SECOND_NS, ClosingPrices, Damage, Event, Frame, GameListed, Quote

SOCKET: Final = "socket"

_REPLY: Final = msgspec.json.Decoder(Reply, strict=False)


class KalshiDecoder:
    def __init__(self) -> None:
        self.roster = Roster("Kalshi", KalshiGame, score_life_s=30)
        self.contracts: dict[str, Contract] = {}  # by ticker
        self.books = Books(self.contracts)
        self.multipliers: dict[str, float] = {}  # of the fee, by series
        self.cursor: str | None = None  # of the last REST reply: empty on a last page, None if it was unreadable

    def decode(self, frame: Frame) -> list[Event]:
        kind, *words = frame.channel.split()
        if kind == SOCKET:
            return self.books.stream(frame)
        self.cursor, events = None, list[Event]()
        reply = _REPLY.decode(frame.payload)
        self.cursor = reply.cursor or ""
        if kind == "series":
            multiplier = reply.series.fee_multiplier if reply.series else None
            self.multipliers[words[0]] = 1.0 if multiplier is None else multiplier
        elif kind == "events":
            self._read_page(reply, LEAGUES[words[0]], words[1], list(map(int, words[2:])), frame, events)
        elif kind == "books":
            events += self._read_books(list(records(reply.orderbooks or (), OrderBook, frame, events)), frame.ts_ns)
        elif kind == "scores":
            events += self._read_scores(list(records(reply.live_datas or (), LiveData, frame, events)), frame.ts_ns)
        elif kind == "closing":
            candles = list(records(reply.markets or (), Candles, frame, events))
            events += (
                _closing(self.roster.games[words[0]], candles, frame.ts_ns) if words[0] in self.roster.games else []
            )
        else:
            listed = list(records(reply.markets or (), Listed, frame, events))
            events += self._update(listed, frame.ts_ns, priced=kind == "tops")
        return events

    def lost(self, ts_ns: int, part: str) -> list[Event]:
        return self.books.lose(ts_ns) if part == SOCKET else []  # a polled price grows stale by itself

    def advance(self, ts_ns: int) -> list[Event]:
        held = len(self.roster.games)
        events = self.roster.advance(ts_ns)
        if len(self.roster.games) < held:
            for contract in [one for one in self.contracts.values() if one.game.key not in self.roster.games]:
                del self.contracts[contract.ticker]
        return events

    def _read_page(
        self, page: Reply, league: League, kind: str, awaited: list[int], frame: Frame, events: list[Event]
    ) -> None:
        milestones = {
            ticker: milestone
            for milestone in records(page.milestones or (), Milestone, frame, events)
            for ticker in (*(milestone.related_event_tickers or ()), *(milestone.primary_event_tickers or ()))
        }
        by_milestone = {game.milestone: game for game in self.roster.of(league.key)}
        for event in records(page.events or (), KalshiEvent, frame, events):
            series, _, suffix = event.event_ticker.partition("-")
            if series != catalogue.SERIES_STEMS[league.key] + kind:
                continue
            listed, milestone = (
                list(records(event.markets or (), Listed, frame, events)),
                milestones.get(event.event_ticker),
            )
            key = f"{league.key}-{suffix}"  # a game's events share the text after the series
            if kind == catalogue.WINNER:
                self._enter(key, event, listed, milestone, league, awaited, frame, events)
            if game := by_milestone.get(milestone.id if milestone else "") or self.roster.games.get(key):
                override = event.fee_multiplier_override
                fee_rate = FEE_RATE * (self.multipliers.get(series, 1.0) if override is None else override)
                self._add_contracts(game, kind, listed, fee_rate)
                # A list's prices may be cached, so they serve only until the game is followed closely.
                events += self._update(listed, frame.ts_ns, priced=not game.is_on(frame.ts_ns))

    def _enter(
        self,
        key: str,
        event: KalshiEvent,
        listed: list[Listed],
        milestone: Milestone | None,
        league: League,
        awaited: list[int],
        frame: Frame,
        events: list[Event],
    ) -> None:
        """No contract has the start time: theirs are hours or days later."""
        start_ns = time_ns(milestone.start_date if milestone else None)
        teams = milestone and catalogue.read_teams(event.event_ticker, listed, milestone, league)
        if milestone is None or start_ns is None or not teams:
            if key not in self.roster.games:
                cause = "a game has no start or pair of teams"
                events.append(Damage(frame.ts_ns, frame.feed, None, cause, event.event_ticker))
            return
        home, away = teams.home, teams.away
        listing = GameListed(
            frame.ts_ns, key, league.sport, home.name, away.name, league.key, start_ns, (home.code,), (away.code,)
        )
        known = key in self.roster.games
        if (game := self.roster.enter(listing, events, awaited)) and not known:
            game.teams, game.milestone = teams, milestone.id

    def _add_contracts(self, game: KalshiGame, kind: str, listed: list[Listed], fee_rate: float) -> None:
        three_way = game.listing.sport == "soccer" or any(one.ticker.endswith("-TIE") for one in listed)
        taken = {(c.market, name) for c in game.contracts.values() for name in (c.selection, c.opposite)}
        for one in listed:
            if one.ticker not in self.contracts and len(game.contracts) < MAX_CONTRACTS:
                meaning = catalogue.meaning_of(kind, one, game.teams, three_way)
                if meaning and (meaning.market, meaning.selection) not in taken:
                    taken.add((meaning.market, meaning.selection))
                    game.contracts[one.ticker] = self.contracts[one.ticker] = Contract(one.ticker, game, meaning)
            if contract := game.contracts.get(one.ticker):
                contract.terms = replace(contract.terms, fee_rate=fee_rate)

    def _update(self, listed: list[Listed], ts_ns: int, *, priced: bool) -> list[Event]:
        known = [(self.contracts[one.ticker], one) for one in listed if one.ticker in self.contracts]
        quoted = []
        for contract, one in known:
            contract.take_status(one)
            if contract.book is not None:
                quoted.append(self.books.quote(contract))
            elif priced or contract.status != "open":
                top = one.yes_bid_dollars, one.yes_bid_size_fp, one.yes_ask_dollars or 1.0, one.yes_ask_size_fp
                quoted.append(
                    (contract, contract.quote((top[0] or 0, top[1] or 0, top[2], top[3] or 0), repeat=priced))
                )
        games = dict.fromkeys(contract.game for contract, _ in known)
        return [event for game in games for event in game.announce(ts_ns)] + prices_of(quoted, ts_ns)

    def _read_books(self, books: Iterable[OrderBook], ts_ns: int) -> list[Event]:
        quoted = []
        for book in books:
            if (contract := self.contracts.get(book.ticker)) and contract.book is None:  # else the socket's is newer
                bids = book.orderbook_fp or Bids()
                top = top_of(sizes(bids.yes_dollars), sizes(bids.no_dollars), no_in_yes_prices=False)
                quoted.append((contract, contract.quote(top, repeat=True)))
        return prices_of(quoted, ts_ns)

    def _read_scores(self, reports: Iterable[LiveData], ts_ns: int) -> list[Event]:
        games = {game.milestone: game for game in self.roster.games.values()}
        events: list[Event] = []
        for report in reports:
            game = games.get(report.milestone_id)
            if game is None or report.details is None:
                continue
            if game.state.status == "final" and game.listing.sport == "soccer":
                continue  # a later score could include extra time
            if state := read_state(report.details, game.listing, ts_ns):
                if not game.teams.stated:
                    state = replace(state, home_score=None, away_score=None, home_reds=None, away_reds=None)
                events += game.report(state)
        return events


def _closing(game: KalshiGame, histories: Iterable[Candles], ts_ns: int) -> list[Event]:
    game.needs_closing, quotes = False, list[Quote]()
    for history in histories:
        before = [one for one in history.candlesticks or () if one.end_period_ts * SECOND_NS <= game.start_ns]
        if before and (contract := game.contracts.get(history.market_ticker)):
            last = max(before, key=lambda candle: candle.end_period_ts)
            bid, ask = round(last.yes_bid.close_dollars or 0.0, 6), round(last.yes_ask.close_dollars or 1.0, 6)
            quotes += contract.quotes((bid, 0.0, ask, 0.0)) if 0 < bid <= ask < 1 else []
    return [ClosingPrices(ts_ns, game.key, VENUE, quotes)] if quotes else []
