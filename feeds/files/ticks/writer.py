"""Writes ticks as a tick file."""

import csv
from collections.abc import Iterable, Iterator
from typing import Final, TextIO

from feeds.files.ticks.columns import FORMULA_STARTS, GAME_COLUMNS, PICK_COLUMNS, PRICE_COLUMNS, STATE_COLUMNS
from models.events import GameListed, GameReleased, GameState, MarketListed, Prices, Tick
from models.markets import TWO_WAY, Market, spread
from models.times import to_iso

_NO_QUOTE: Final = (None,) * (len(PICK_COLUMNS) + len(PRICE_COLUMNS))
_NO_STATE: Final = (None,) * len(STATE_COLUMNS)

_Cells = tuple[object, ...]


def write_ticks(ticks: Iterable[Tick], stream: TextIO) -> None:
    """Write the games' states and their prices in full-time markets. The format has no place for other events."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(("ts", "game", *GAME_COLUMNS, *PICK_COLUMNS, *PRICE_COLUMNS, *STATE_COLUMNS))
    names: dict[str, tuple[str, ...]] = {}
    suspended: set[tuple[str, str, Market]] = set()
    for tick in ticks:
        states: dict[str, _Cells] = {}
        quotes: dict[str, list[tuple[_Cells, bool]]] = {}
        for event in tick:
            match event:
                case GameListed():
                    new = map(_as_text, (event.sport, event.home, event.away, event.league))
                    names[event.game] = tuple(
                        now or was for now, was in zip(new, _names(names, event.game), strict=True)
                    )
                case GameState():
                    states[event.game] = _state_cells(event)
                case MarketListed():
                    change = suspended.add if event.status == "suspended" else suspended.discard
                    change((event.game, event.venue, event.market))
                case Prices():
                    quotes.setdefault(event.game, []).extend(
                        _quote_cells(event, _names(names, event.game)[0], suspended)
                    )
        ts = to_iso(tick[0].ts_ns)
        for game in {**states, **quotes}:
            start, state, rows = (ts, _as_text(game), *_names(names, game)), states.get(game), quotes.get(game, [])
            if state and all(halted for _, halted in rows):
                writer.writerow((*start, *_NO_QUOTE, *state))
            status, *rest = state or _NO_STATE
            writer.writerows((*start, *cells, "suspended" if halted else status, *rest) for cells, halted in rows)
        for event in tick:
            if isinstance(event, GameReleased):
                names.pop(event.game, None)


def _names(names: dict[str, tuple[str, ...]], game: str) -> tuple[str, ...]:
    return names.get(game) or ("",) * len(GAME_COLUMNS)


def _as_text(name: str) -> str:
    return f"'{name}" if name.startswith(FORMULA_STARTS) else name


def _state_cells(state: GameState) -> _Cells:
    return tuple(getattr(state, "elapsed_s" if column == "elapsed" else column) for column in STATE_COLUMNS)


def _quote_cells(prices: Prices, sport: str, suspended: set[tuple[str, str, Market]]) -> Iterator[tuple[_Cells, bool]]:
    for quote in prices.quotes:
        # A soccer moneyline is read as three-way, so draw no bet goes as the same bet: a handicap of 0.
        market = spread("home", 0) if sport == "soccer" and quote.market == TWO_WAY else quote.market
        if market.modelled:
            pick = (_as_text(prices.venue), market.kind, quote.selection, market.line_of(quote.selection))
            yield (
                (*pick, quote.back, quote.lay, quote.back_size),
                (prices.game, prices.venue, quote.market) in suspended,
            )
