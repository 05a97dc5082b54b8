"""What the history knows of the games that were bet on: their prices at given moments, and their results."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Final, NamedTuple

from msgspec import convert
from msgspec.structs import fields, replace

from feeds.venues import terms_of
from models.books import Books, Conditions, MarketView
from models.events import GameState, MarketListed, Prices, Quote, Terms
from models.markets import FULL_TIME, Market, market_of
from models.money import Ending, Payout
from models.money.settlement import GameResult
from models.names import Teams
from models.rows import GameRow, SettlementRow, StateRow
from models.rules import OVER, REGULATION, Sport
from models.sports import sport_named
from models.state import Scoreboard
from models.timeline import state_of
from models.times import DAY_NS, MINUTE_NS
from storage.history import read_rows
from tracker.lookup import GameFinder, teams_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

LATEST_NS: Final = 2**62  # as a moment: the last that was heard of the game
PRICES_LAST_NS: Final = 20 * MINUTE_NS  # in play, a venue with no stored change for this long has gone quiet
PRICES_LAST_BEFORE_START_NS: Final = DAY_NS

_IN_GAMES: Final = "game IN (SELECT unnest(?::VARCHAR[]))"
_LAST_QUOTES: Final = f"""
    WITH moments AS (SELECT unnest(?::VARCHAR[]) AS game, unnest(?::VARCHAR[]) AS market, unnest(?::BIGINT[]) AS at_ns)
    SELECT game, market, at_ns, epoch_ns(ts), venue, period, selection, line, three_way,
        odds, lay, size, lay_size, last, coalesce(status, 'sound') = 'sound'
    FROM (FROM quotes WHERE {_IN_GAMES}) JOIN moments USING (game, market) WHERE epoch_ns(ts) <= at_ns
    QUALIFY row_number() OVER (
        PARTITION BY game, market, at_ns, venue, period, selection, line, three_way ORDER BY ts DESC) = 1
    ORDER BY ts, venue, selection"""
_SPANS: Final = f"""
    SELECT game, epoch_ns(min(ts) FILTER (status IN ('live', 'break'))), epoch_ns(min(ts) FILTER (status = 'final'))
    FROM states WHERE {_IN_GAMES} GROUP BY game"""


@dataclass(frozen=True, slots=True)
class RecordedGame:
    """A game's row, and when it was first seen in play and over."""

    row: GameRow
    began_ns: int | None = None
    ended_ns: int | None = None

    @classmethod
    def unlisted(cls, name: str) -> "RecordedGame":
        """A game that the history lacks, of which only the user's name for it is known."""
        unknown = {field.name: None for field in fields(GameRow) if field.required}
        known = {"ts_ns": 0, "game": name, "sport": "", "status": "pre", "inferred": False}
        return cls(convert({**unknown, **known}, GameRow))

    @property
    def sport(self) -> Sport:
        return sport_named(self.row.sport)

    @property
    def teams(self) -> Teams:
        return teams_of(self.row)

    @property
    def over(self) -> bool:
        return self.row.status in OVER

    @property
    def start_ns(self) -> int | None:
        """When pre-game prices ended; None if they have not."""
        return None if self.row.status == "pre" else self.began_ns or self.row.start_ns or self.ended_ns

    def in_play_at(self, ts_ns: int) -> bool:
        return self.start_ns is not None and ts_ns >= self.start_ns

    def terms(self, venue: str, market: Market, at_ns: int) -> Terms:
        """The venue's usual terms then, or when the game was last heard of if it was over by then."""
        at_ns = min(at_ns, self.row.ts_ns) if self.over else at_ns
        return terms_of(venue, market, sport=self.row.sport, league=self.row.league or "", at_ns=at_ns)


class Moment(NamedTuple):
    """One kind of market in one game, at one time."""

    game: str
    label: str
    at_ns: int = LATEST_NS


class _Stored(NamedTuple):
    ts_ns: int
    venue: str
    quote: Quote
    sound: bool


class Recorded:
    """Reads many games at once, since each query has a fixed cost. `own_terms` applies the user's commission."""

    def __init__(self, connection: "DuckDBPyConnection", own_terms: Callable[[Terms], Terms], overround: str) -> None:
        self._connection, self._own_terms, self._overround = connection, own_terms, overround

    def finder(self, names: Collection[str]) -> GameFinder:
        return GameFinder(self._connection, names)

    def games(self, names: Collection[str]) -> dict[str, RecordedGame]:
        """Those of the games that the history has."""
        if not names:
            return {}
        spans = {game: span for game, *span in self._connection.execute(_SPANS, [list(names)]).fetchall()}
        rows = read_rows(self._connection, GameRow, _IN_GAMES, [list(names)])
        return {row.game: RecordedGame(row, *spans.get(row.game, ())) for row in rows}

    def markets(self, games: dict[str, RecordedGame], moments: Iterable[Moment]) -> dict[Moment, MarketView]:
        """The market at each moment of these games. At the latest, `now_ns` says when that was."""
        stored: dict[Moment, list[_Stored]] = {moment: [] for moment in moments if moment.game in games}
        columns = [list(column) for column in zip(*stored, strict=True)]
        found = self._connection.execute(_LAST_QUOTES, [*columns, list(games)]).fetchall() if stored else []
        for game, label, at_ns, ts_ns, venue, period, selection, line, three_way, *prices, sound in found:
            quote = Quote(market_of(label, selection, line, bool(three_way), period), selection, *prices)
            stored[Moment(game, label, at_ns)].append(_Stored(ts_ns, venue, quote, sound))
        return {moment: self._view(games[moment.game], moment.at_ns, quotes) for moment, quotes in stored.items()}

    def _view(self, game: RecordedGame, at_ns: int, stored: list[_Stored]) -> MarketView:
        """Only changes are stored, so a price stands for as long as its venue goes on being heard."""
        heard_ns = {one.venue: one.ts_ns for one in stored}
        if at_ns == LATEST_NS:
            at_ns = max([game.row.ts_ns, *heard_ns.values()])
        in_play = game.in_play_at(at_ns)
        oldest_ns = at_ns - (PRICES_LAST_NS if in_play else PRICES_LAST_BEFORE_START_NS)
        grouped: dict[tuple[str, Market], list[Quote]] = defaultdict(list)
        for _, venue, quote, sound in stored:
            standing = sound and heard_ns[venue] >= oldest_ns
            grouped[venue, quote.market].append(quote if standing else Quote(quote.market, quote.selection))
        with_lays = {one.venue for one in stored if one.quote.lay}
        name, books = game.row.game, Books(self._own_terms)
        state = GameState(at_ns, name, "live" if in_play else "pre")
        for (venue, market), quotes in grouped.items():
            terms = replace(game.terms(venue, market, at_ns), exchange=venue in with_lays, streamed=True)
            books.list_market(MarketListed(at_ns, name, venue, market, terms=terms))
            books.take_prices(Prices(at_ns, name, venue, quotes), state)
        return books.view(at_ns, Conditions(state, overround=self._overround))

    def odds_range(self, game: str, market: Market, selection: str) -> tuple[float, float] | None:
        """The shortest and longest odds at which a selection was ever stored."""
        query = """SELECT min(coalesce(odds, lay, last)), max(coalesce(lay, odds, last)) FROM quotes
            WHERE game = ? AND market = ? AND period = ? AND selection = ? AND line IS NOT DISTINCT FROM ?"""
        values = [game, market.label, market.period, selection, market.line_of(selection)]
        ((shortest, longest),) = self._connection.execute(query, values).fetchall()
        return (shortest, longest) if shortest else None

    def results(self, games: dict[str, RecordedGame], with_parts: Collection[str]) -> dict[str, GameResult]:
        """How each game ended. For those `with_parts`, its halves and quarters too, which means reading its states."""
        results = {name: _result(game.row) for name, game in games.items()}
        for row in read_rows(self._connection, SettlementRow, _IN_GAMES, [list(games)]) if games else ():
            market = market_of(row.market, row.selection, row.line, row.three_way, row.period)
            results[row.game].paid.setdefault((row.venue, market), {})[row.selection] = Payout(row.payout, row.refund)
        may_retire = [name for name, game in games.items() if Ending.RETIRED in game.sport.odd_endings]
        read = (name for name in (*with_parts, *may_retire) if name in games and not games[name].row.fault)
        boards = {name: Scoreboard(name) for name in read}
        for state in read_rows(self._connection, StateRow, _IN_GAMES, [list(boards)]) if boards else ():
            boards[state.game].report(replace(state_of(state), source=""), games[state.game].sport)
        older = self._older([name for name in boards if FULL_TIME not in results[name].scores])
        for name, board in boards.items():
            score = board.now(games[name].row.ts_ns, games[name].sport)
            seen, results[name].unfinished = score.results, games[name].sport.unfinished(score.state)
            parts = {part: end for part, end in seen.items() if name in older or part not in (FULL_TIME, REGULATION)}
            results[name].scores = {**parts, **results[name].scores}
        return results

    def _older(self, names: list[str]) -> set[str]:
        """The games stored before their row gave the result. For the rest, a row with none means it is in doubt."""
        query = f"SELECT game FROM quotes WHERE {_IN_GAMES} GROUP BY game HAVING count(status) = 0"
        return {game for (game,) in self._connection.execute(query, [names]).fetchall()} if names else set()


def _result(row: GameRow) -> GameResult:
    periods = {FULL_TIME: (row.full_home, row.full_away), REGULATION: (row.regulation_home, row.regulation_away)}
    scores = {period: (home, away) for period, (home, away) in periods.items() if home is not None and away is not None}
    faulted = bool(row.fault)
    return GameResult({} if faulted else scores, called_off=row.status == "void" and not faulted, faulted=faulted)
