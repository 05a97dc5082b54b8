"""One game's rows, read back from the history."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from models.errors import InputError
from models.events import GameState
from models.markets import market_of
from models.names import Teams
from models.rows import BetRow, EstimateRow, GameRow, QuoteRow, SignalRow, StateRow
from models.simulation.ticks import GENERATED
from models.sports import Sport, sport_named
from models.timeline import Moment, VolatilityPaths, column, moments, result_paths, state_of, volatility_paths
from models.volatility.series import PriceSeries
from storage.history import connect, read_rows
from tracker.lookup import GameFinder, only_game, teams_of, title


@dataclass(frozen=True)
class StoredGame:
    """A game's rows, each table in time order."""

    row: GameRow
    quotes: list[QuoteRow]
    states: list[StateRow]
    estimates: list[EstimateRow]
    signals: list[SignalRow]
    bets: list[BetRow]

    @property
    def sport(self) -> Sport:
        return sport_named(self.row.sport)

    @property
    def teams(self) -> Teams:
        return teams_of(self.row)

    @cached_property
    def game_states(self) -> list[GameState]:
        return [state_of(row) for row in self.states]

    @property
    def moments(self) -> list[Moment]:
        return moments(self.game_states, self.sport)

    @property
    def volatility(self) -> VolatilityPaths | None:
        return volatility_paths(self.estimates, self.sport, self.game_states)

    @property
    def in_play_ns(self) -> tuple[int, int]:
        """When play began and ended, or else the whole recording."""
        times = [rows[end].ts_ns for rows in (self.quotes, self.states) if rows for end in (0, -1)] or [self.row.ts_ns]
        began = next((state.ts_ns for state in self.states if state.status in ("live", "break")), min(times))
        ended = next((state.ts_ns for state in self.states if state.status == "final" and state.ts_ns > began), None)
        return began, ended or max(times)

    def busiest(self, selection: str | None = None) -> list[QuoteRow]:
        """The priced quotes of the most often priced selection, of those with this name."""
        priced = [q for q in self.quotes if q.probability is not None and selection in (None, q.selection)]
        counts = Counter(series_of(quote) for quote in priced).most_common(1)
        return [quote for quote in priced if series_of(quote) == counts[0][0]]

    def favourites(self, most: int) -> list[list[QuoteRow]]:
        """In the busiest market, the priced quotes of the selections whose chance rose highest."""
        busiest = self.busiest()
        paths: dict[str, list[QuoteRow]] = {}
        for quote in self.quotes if busiest else ():
            if quote.probability is not None and _book_of(quote) == _book_of(busiest[0]):
                paths.setdefault(quote.selection, []).append(quote)
        return sorted(paths.values(), key=lambda path: -max(quote.probability or 0.0 for quote in path))[:most]

    def chances(self, selection: str | None = None) -> tuple[str, PriceSeries]:
        """The market's probability of a selection while in play, and its name. By default, the home side's."""
        ts_ns = [row.ts_ns for row in self.estimates]
        results = result_paths(self.estimates, "market")
        name = selection or "home"
        series = PriceSeries.of(ts_ns, results.get(name, results["home"] * np.nan), "probability")
        if not len(series.ts_ns):
            if not (quotes := self.busiest(selection)):
                raise InputError(f"{title(self.row)}: no probability is stored for {selection or 'any selection'}")
            name = quotes[0].selection
            series = PriceSeries.of([quote.ts_ns for quote in quotes], column(quotes, "probability"), "probability")
        began, ended = self.in_play_ns
        playing = (began <= series.ts_ns) & (series.ts_ns <= ended)
        return self.teams.name_of(name), PriceSeries(series.ts_ns[playing], series.values[playing], "probability")


def series_of(quote: QuoteRow) -> tuple[object, ...]:
    return quote.venue, quote.market, quote.period, quote.selection, quote.line, quote.three_way


def _book_of(quote: QuoteRow) -> tuple[object, ...]:
    market = market_of(quote.market, quote.selection, quote.line, quote.three_way)
    return quote.venue, market, quote.period


def is_generated(game: GameRow | None) -> bool:
    """A game stored before there was a column for it is known by its league."""
    return game is not None and (game.generated or game.league == GENERATED)


def load_game(data_dir: Path, wanted: str) -> StoredGame:
    """`wanted` is a game's id, part of its teams' names, or `last`."""
    with connect(data_dir) as connection:
        row = only_game(GameFinder(connection, [wanted]).meant(wanted), wanted)
        mine = ("game = ?", [row.game])
        return StoredGame(
            row,
            read_rows(connection, QuoteRow, *mine),
            read_rows(connection, StateRow, *mine),
            read_rows(connection, EstimateRow, *mine),
            read_rows(connection, SignalRow, *mine),
            read_rows(connection, BetRow, *mine),
        )
