"""Kalshi's frames to events.

| channel                          | payload                                                                      |
| -------------------------------- | ---------------------------------------------------------------------------- |
| `series TICKER`                  | a series, with its fee                                                       |
| `events LEAGUE KIND [START ...]` | a page of events; each START is that of a game that an earlier bet awaits    |
| `statuses`                       | contracts, for their status and result                                       |
| `exchange`                       | whether the exchange is trading                                              |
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

from feeds.common.contracts import NO_PRICES
from feeds.common.games import Roster
from feeds.kalshi import catalogue
from feeds.kalshi.books import Books
from feeds.kalshi.game import MAX_CONTRACTS, Contract, KalshiGame, prices_of, sizes, top_of
from feeds.kalshi.states import read_state
from feeds.kalshi.terms import FEE_RATE, VENUE
from feeds.kalshi.wire import Bids, Candles, KalshiEvent, Listed, LiveData, Milestone, OrderBook, Reply
from feeds.live.leagues import League, league_named, sport_between
from feeds.live.reading import records, time_ns
from models.events import SECOND_NS, ClosingPrices, Damage, Event, Frame, GameListed, Quote
from models.rules import OVER

SOCKET: Final = "socket"

_REPLY: Final = msgspec.json.Decoder(Reply, strict=False)


class KalshiDecoder:
    """Gathers each game from its several series, and routes books, statuses and scores to it."""

    def __init__(self) -> None:
        self.roster = Roster("Kalshi", KalshiGame, score_life_s=30, on_release=self._forget)
        self.contracts: dict[str, Contract] = {}  # by ticker
        self.books = Books(self.contracts)
        self.multipliers: dict[str, float | None] = {}  # of the fee, by series; None if it is not stated
        self.paused = False  # the whole exchange is, as for maintenance on Thursdays
        self.cursor: str | None = None  # of the last REST reply: empty on a last page, None if it was unreadable

    def decode(self, frame: Frame) -> list[Event]:
        kind, *words = frame.channel.split()
        if kind == SOCKET:
            return self.books.stream(frame)
        self.cursor, events = None, list[Event]()
        reply = _REPLY.decode(frame.payload)
        self.cursor = reply.cursor or ""
        if kind == "series":
            self.multipliers[words[0]] = reply.series.fee_multiplier if reply.series else None
        elif kind == "exchange":
            events += self._read_exchange(reply, frame.ts_ns)
        elif kind == "events":
            self._read_page(reply, league_named(words[0]), words[1], list(map(int, words[2:])), frame, events)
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
            events += self._update(listed, frame.ts_ns, polled=kind == "tops")
        return events

    def lost(self, ts_ns: int, part: str) -> list[Event]:
        return self.books.lose(ts_ns) if part == SOCKET else []  # a polled price grows stale by itself

    def advance(self, ts_ns: int) -> list[Event]:
        return self.roster.advance(ts_ns)

    def _forget(self, game: KalshiGame) -> None:
        for ticker in game.contracts:
            del self.contracts[ticker]

    def _read_exchange(self, reply: Reply, ts_ns: int) -> list[Event]:
        stated = {reply.exchange_active, reply.trading_active} - {None}
        if not stated or (False in stated) == self.paused:
            return []
        self.paused = False in stated
        for contract in self.contracts.values():
            contract.pause(self.paused)
        quoted = [self._requote(contract) for contract in self.contracts.values()]
        return [event for game in self.roster.games.values() for event in game.announce(ts_ns)] + prices_of(
            quoted, ts_ns
        )

    def _requote(self, contract: Contract) -> tuple[Contract, list[Quote]]:
        """What a change of status does to a contract's quotes, with no fresh prices to hand."""
        if contract.book is not None:
            return self.books.quote(contract)
        return contract, [] if contract.status == "open" else contract.quote(NO_PRICES, repeat=False)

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
            if series != catalogue.stem_of(league.key) + kind:
                continue
            listed, milestone = (
                list(records(event.markets or (), Listed, frame, events)),
                milestones.get(event.event_ticker),
            )
            key = f"{league.key}-{suffix.partition('-')[0]}"  # a game's events share the text after the series
            if kind in catalogue.winner_kinds(league):
                self._enter(key, event, listed, milestone, league, awaited, frame, events)
            if game := by_milestone.get(milestone.id if milestone else "") or self.roster.games.get(key):
                override = event.fee_multiplier_override
                self._add_contracts(game, kind, listed, self.multipliers.get(series) if override is None else override)
                events += self._update(listed, frame.ts_ns, listed_prices=not game.is_on(frame.ts_ns))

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
        league = catalogue.with_sport(league, milestone) if milestone else league
        teams = milestone and catalogue.read_teams(event.event_ticker, listed, milestone, league)
        if milestone is None or start_ns is None or not teams:
            if key not in self.roster.games:
                cause = "a game has no start or pair of teams"
                events.append(Damage(frame.ts_ns, frame.feed, None, cause, event.event_ticker))
            return
        home, away = teams.home, teams.away
        sport = sport_between(league.sport, home.name, away.name)
        listing = GameListed(
            frame.ts_ns, key, sport, home.name, away.name, league.key, start_ns, (home.code,), (away.code,)
        )
        known = key in self.roster.games
        if (game := self.roster.enter(listing, events, awaited)) and not known:
            game.teams, game.milestone = teams, milestone.id
            game.match_format = catalogue.format_of(milestone, league)

    def _add_contracts(self, game: KalshiGame, kind: str, listed: list[Listed], multiplier: float | None) -> None:
        winner = catalogue.winner_market(game.listing.sport, listed)
        for one in listed:
            if one.ticker not in self.contracts and len(game.contracts) < MAX_CONTRACTS:
                meaning = catalogue.meaning_of(kind, one, game.teams, winner)
                if meaning and not game.has(meaning):
                    game.contracts[one.ticker] = self.contracts[one.ticker] = Contract(one.ticker, game, meaning)
            if (contract := game.contracts.get(one.ticker)) and multiplier is not None:
                contract.terms = replace(contract.terms, fee_rate=FEE_RATE * multiplier)

    def _update(
        self, listed: list[Listed], ts_ns: int, *, polled: bool = False, listed_prices: bool = False
    ) -> list[Event]:
        """Take contracts' statuses, and their prices if they were `polled` for.

        Those in a list of events may be cached, so `listed_prices` serve only until a contract's own are fetched.
        """
        known = [(self.contracts[one.ticker], one) for one in listed if one.ticker in self.contracts]
        quoted = []
        for contract, one in known:
            contract.take_status(one, paused=self.paused)
            if contract.book is None and (polled or (listed_prices and not contract.polled_ns)):
                bid, ask = one.yes_bid_dollars or 0.0, one.yes_ask_dollars or 1.0
                top = bid, one.yes_bid_size_fp or 0.0, ask, one.yes_ask_size_fp or 0.0
                quoted.append((contract, contract.quote(top, repeat=True)))
            else:
                quoted.append(self._requote(contract))
            if polled:
                contract.polled_ns = ts_ns
        games = dict.fromkeys(contract.game for contract, _ in known)
        return [event for game in games for event in game.announce(ts_ns)] + prices_of(quoted, ts_ns)

    def _read_books(self, books: Iterable[OrderBook], ts_ns: int) -> list[Event]:
        quoted = []
        for book in books:
            if (contract := self.contracts.get(book.ticker)) and contract.book is None:  # else the socket's is newer
                contract.polled_ns = ts_ns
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
            if state := read_state(report.details, game, ts_ns):
                delayed = report.details.live_data_delayed and state.status not in OVER
                events += game.report(state, "Kalshi says that its score is delayed" if delayed else "")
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
