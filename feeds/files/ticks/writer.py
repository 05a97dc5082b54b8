"""Writes ticks as a tick file."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, TextIO

from feeds.files.ticks.columns import (
    FORMULA_STARTS,
    GAME_COLUMNS,
    PICK_COLUMNS,
    STATE_COLUMNS,
    TERMS_COLUMNS,
    moneyline_of,
)
from models.events import GameListed, GameReleased, GameState, MarketListed, OpinionGiven, Prices, Terms, Tick
from models.markets import FULL_TIME, REGULATION, Market, spread
from models.times import to_iso

_USUAL: Final = ("ts", "game", *GAME_COLUMNS[:4], *PICK_COLUMNS[:4], "odds", "lay", "size", *STATE_COLUMNS[:11])
_FURTHER: Final = (
    *GAME_COLUMNS[4:], "lay_size", "volume", "probability", "payout", *TERMS_COLUMNS, *STATE_COLUMNS[11:],
    *PICK_COLUMNS[4:],
)  # fmt: skip

_Row = dict[str, object]


def write_ticks(ticks: Iterable[Tick], stream: TextIO, *, score_lag_s: float | None = None) -> None:
    """Write the games' states, opinions, and the prices, fees and payouts of their markets of known kinds.

    `score_lag_s` declares how late the states should arrive in a replay that gives no lag of its own. Given a list of
    ticks, it leaves out the rarer columns that they don't need.
    """
    rows: Iterable[_Row] = _Rows(score_lag_s).of(ticks)
    columns = (*_USUAL, *_FURTHER)
    if isinstance(ticks, Sequence):
        rows = list(rows)
        used = {column for row in rows for column, value in row.items() if value is not None}
        columns = (*_USUAL, *(column for column in _FURTHER if column in used))
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(row.get, columns) for row in rows)


class _Game:
    """What is known of one game, and has not yet been written."""

    def __init__(self, name: str, score_lag_s: float | None) -> None:
        self.names: _Row = {"game": _as_text(name)}  # on every row
        self.once: _Row = {"score_lag": score_lag_s}
        self.suspended: set[tuple[str, Market]] = set()
        self.terms: dict[tuple[str, Market], Terms] = {}
        self.new_terms: dict[tuple[str, Market], _Row] = {}

    def take_listing(self, listed: GameListed) -> None:
        self.names |= {name: _as_text(text) for name in GAME_COLUMNS[:4] if (text := getattr(listed, name))}
        self.once["start"] = to_iso(listed.start_ns) if listed.start_ns else None
        self.once["real_times"] = None if listed.real_times else "false"

    def take_market(self, listed: MarketListed) -> Iterator[_Row]:
        """The rows of its payouts, if it has closed, and a new market's draw."""
        book = listed.venue, listed.market
        (self.suspended.add if listed.status == "suspended" else self.suspended.discard)(book)
        part = listed.market.period not in (FULL_TIME, REGULATION.period)
        if part and listed.market.three_way and book not in self.terms:
            yield self.pick(listed.venue, listed.market, "draw")  # so that it reads as three-way, even with no price
        if self.terms.get(book) != listed.terms:
            self.terms[book] = listed.terms
            self.new_terms[book] = {column: getattr(listed.terms, field) for column, field in TERMS_COLUMNS.items()}
        graded = {side: {1: 1.0, -1: 0.0, 0: "void"}.get(grade) for side, grade in listed.results}  # type: ignore[call-overload]
        for side, payout in (graded | dict(listed.payouts)).items():
            if payout is not None and (pick := self.pick(listed.venue, listed.market, side)):
                yield pick | {"payout": payout}

    def quotes(self, prices: Prices) -> Iterator[_Row]:
        for quote in prices.quotes:
            if row := self.pick(prices.venue, quote.market, quote.selection):
                book = prices.venue, quote.market
                row |= {"odds": quote.back, "lay": quote.lay, "size": quote.back_size, "lay_size": quote.lay_size}
                row |= {"volume": quote.volume, **self.new_terms.pop(book, {})}
                yield row | {"status": "suspended"} if book in self.suspended else row

    def pick(self, venue: str, market: Market, selection: str) -> _Row:
        """Empty for a market that the format has no place for."""
        if market.kind == "other":
            return {}
        sport = str(self.names.get("sport", ""))
        if market.kind == "moneyline" and market != moneyline_of(sport, market.three_way, market.period):
            market = spread("home", 0, market.period)  # it would be read as three-way, and draw no bet is the same bet
        misread = market.kind == "moneyline" and market != moneyline_of(sport, market.three_way)
        return {
            "venue": _as_text(venue),
            "market": market.kind,
            "selection": selection,
            "line": market.line_of(selection),
            "market_period": market.period if misread or market.period != FULL_TIME else None,
        }


class _Rows:
    def __init__(self, score_lag_s: float | None) -> None:
        self._score_lag_s = score_lag_s
        self._games: dict[str, _Game] = {}

    def of(self, ticks: Iterable[Tick]) -> Iterator[_Row]:
        for tick in ticks:
            states, bets = self._gather(tick)
            ts = to_iso(tick[0].ts_ns)
            for name in {**states, **bets}:
                game, state, rows = self._games[name], states.get(name, {}), bets.get(name, [])
                if state and all("status" in row for row in rows):  # suspended rows would hide the game's own status
                    rows = [{}, *rows]
                for row in rows:
                    yield {"ts": ts, **game.names, **game.once, **state, **row}
                    game.once = {}
            for event in tick:
                if isinstance(event, GameReleased):
                    self._games.pop(event.game, None)

    def _gather(self, tick: Tick) -> tuple[dict[str, _Row], dict[str, list[_Row]]]:
        """By game: the cells of its state, and a row for each quote, opinion and payout."""
        states: dict[str, _Row] = {}
        bets: dict[str, list[_Row]] = {}
        for event in tick:
            if not isinstance(event, GameListed | GameState | MarketListed | Prices | OpinionGiven):
                continue
            name = event.game
            game = self._games.get(name) or self._games.setdefault(name, _Game(name, self._score_lag_s))
            match event:
                case GameListed():
                    game.take_listing(event)
                case GameState():
                    fields = ("elapsed_s" if column == "elapsed" else column for column in STATE_COLUMNS)
                    states[name] = {
                        column: getattr(event, field) for column, field in zip(STATE_COLUMNS, fields, strict=True)
                    }
                case MarketListed():
                    bets.setdefault(name, []).extend(game.take_market(event))
                case Prices():
                    bets.setdefault(name, []).extend(game.quotes(event))
                case OpinionGiven() if pick := game.pick(event.ground, event.market, event.selection):
                    bets.setdefault(name, []).append(pick | {"probability": event.probability})
        return states, bets


def _as_text(name: str) -> str:
    return f"'{name}" if name.startswith(FORMULA_STARTS) else name
