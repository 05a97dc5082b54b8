"""One game's rows, read back from the history."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Final

import numpy as np

from models.errors import InputError
from models.rows import BetRow, EstimateRow, GameRow, QuoteRow, SignalRow, StateRow
from models.sports import SPORTS, Sport
from models.timeline import Moment, VolatilityPaths, column, moments, volatility_paths
from models.volatility.series import PriceSeries
from storage.history import connect, read_rows

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Unlike a filter on `apart`, this lets DuckDB skip the files of other games.
_ONE_USE: Final = "game = ? AND EXISTS (FROM stored.reused WHERE name = ? AND ts >= since AND ts < until)"


@dataclass(frozen=True, slots=True)
class StoredGame:
    row: GameRow
    quotes: list[QuoteRow]
    states: list[StateRow]
    estimates: list[EstimateRow]
    signals: list[SignalRow]
    bets: list[BetRow]

    @property
    def sport(self) -> Sport | None:
        return SPORTS.get(self.row.sport)

    @property
    def moments(self) -> list[Moment]:
        return moments(self.states, self.sport)

    @property
    def volatility(self) -> VolatilityPaths | None:
        return volatility_paths(self.estimates, self.sport) if self.sport else None

    @property
    def in_play_ns(self) -> tuple[int, int]:
        """When play began and ended, or else the whole recording."""
        times = [rows[end].ts_ns for rows in (self.quotes, self.states) if rows for end in (0, -1)] or [self.row.ts_ns]
        began = next((state.ts_ns for state in self.states if state.status in ("live", "break")), min(times))
        ended = next((state.ts_ns for state in self.states if state.status == "final" and state.ts_ns > began), None)
        return began, ended or max(times)

    def name_of(self, selection: str) -> str:
        return {"home": self.row.home, "away": self.row.away}.get(selection) or selection

    def busiest(self, selection: str | None = None) -> list[QuoteRow]:
        """The priced quotes of the most often priced selection, of those with this name."""
        priced = [q for q in self.quotes if q.probability is not None and selection in (None, q.selection)]
        counts = Counter(series_of(quote) for quote in priced).most_common(1)
        return [quote for quote in priced if series_of(quote) == counts[0][0]]

    def chances(self, selection: str | None = None) -> tuple[str, PriceSeries]:
        """The market's probability of a selection while in play, and its name. By default, the home side's."""
        ts_ns = [row.ts_ns for row in self.estimates]
        home, draw = column(self.estimates, "market_home"), column(self.estimates, "market_draw")
        results = {"home": home, "draw": draw, "away": 1 - home - np.nan_to_num(draw)}
        name = selection or "home"
        series = PriceSeries.of(ts_ns, results.get(name, home * np.nan), "probability")
        if not len(series.ts_ns):
            if not (quotes := self.busiest(selection)):
                raise InputError(f"{title(self.row)}: no probability is stored for {selection or 'any selection'}")
            name = quotes[0].selection
            series = PriceSeries.of([quote.ts_ns for quote in quotes], column(quotes, "probability"), "probability")
        began, ended = self.in_play_ns
        playing = (began <= series.ts_ns) & (series.ts_ns <= ended)
        return self.name_of(name), PriceSeries(series.ts_ns[playing], series.values[playing], "probability")


def series_of(quote: QuoteRow) -> tuple[object, ...]:
    return quote.venue, quote.market, quote.period, quote.selection, quote.line, quote.three_way


def title(game: GameRow) -> str:
    return f"{game.home} v {game.away}" if game.home and game.away else game.home or game.game


def load_game(data_dir: Path, wanted: str) -> StoredGame:
    """`wanted` is a game's id, part of its teams' names, or `last`."""
    with connect(data_dir) as connection:
        row = _find(connection, wanted)
        used = connection.execute("SELECT game FROM stored.reused WHERE name = ?", [row.game]).fetchall()
        mine = (_ONE_USE, [used[0][0], row.game]) if used else ("game = ?", [row.game])
        return StoredGame(
            row,
            read_rows(connection, QuoteRow, *mine),
            read_rows(connection, StateRow, *mine),
            read_rows(connection, EstimateRow, *mine),
            read_rows(connection, SignalRow, *mine),
            read_rows(connection, BetRow, *mine),
        )


def _find(connection: "DuckDBPyConnection", wanted: str) -> GameRow:
    games = read_rows(connection, GameRow, apart=True)
    found = [game for game in games if game.game == wanted]
    found = found or [game for game in games if game.game.startswith(f"{wanted}#")]
    if not found and wanted == "last":
        found = [game for game in games if game.status != "pre"][-1:] or games[-1:]
    found = found or [game for game in games if wanted.casefold() in title(game).casefold()]
    if not found:
        remedy = "`inplay games` lists them" if games else "it is empty until you record or replay one"
        raise InputError(f"no game {wanted!r} in the history; {remedy}")
    if len(found) > 1:
        examples = ", ".join(f"{game.game!r} ({title(game)!r})" for game in found[-3:])
        raise InputError(f"{wanted!r} matches {len(found)} games; give one id, such as {examples}")
    return found[0]
