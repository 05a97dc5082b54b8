"""One game of a tick file: gathers the rows of a tick and turns them into events."""

from feeds.betfair.cache import USUAL_TERMS, VENUE
from feeds.files.cells import Ambiguous, CellParser, clean
from feeds.files.tables import column_key
from feeds.files.ticks.columns import BadCell, Cells, is_score, read_name, read_selection, read_venue
from feeds.files.ticks.states import NOTHING, Reported, combine, next_state
from feeds.files.ticks.survey import Survey
from models.errors import InputError
from models.events import Event, GameListed, GameState, MarketListed, Prices, Quote, Terms
from models.markets import BTTS, REGULATION, SCORE, THREE_WAY, TWO_WAY, Market, is_line, spread, total
from models.sports import SPORTS


class Book:
    """One market at one venue."""

    __slots__ = ("market", "selections", "suspended", "terms", "venue")

    def __init__(self, venue: str, market: Market, terms: Terms, selections: tuple[str, ...]) -> None:
        self.venue = venue
        self.market = market
        self.terms = terms
        self.selections = selections
        self.suspended: bool | None = None  # None until it is listed


class GameRows:
    def __init__(self, game: str, found: Survey, parse: CellParser, *, pool: str, source: str) -> None:
        self.id = game
        self.names: Cells = ()
        self.picks: dict[Cells, tuple[Book | None, str]] = {}
        self.quotes: dict[str, list[Quote]] = {}
        self.events: list[Event] = []
        self.reported = NOTHING
        self._found = found
        self._parse = parse
        self._listed = GameListed(0, game, "", pool=pool)
        self._books: dict[tuple[str, Market], Book] = {}
        self._state = GameState(0, game, "pre", source=source)
        self._clock_ns = 0

    def name(self, cells: Cells, ts_ns: int) -> None:
        """Take a row's sport, teams and league. They may be left blank after the first row, but may not change."""
        sport, home, away, league = map(read_name, cells)
        old = self._listed
        new = (clean(sport).lower(), home, away)
        for column, was, now in zip(("sport", "home", "away"), (old.sport, old.home, old.away), new, strict=True):
            if was and now and column_key(was) != column_key(now) and (column == "sport" or self._is_other_team(now)):
                raise BadCell("a game's sport or sides change", f"{column} was {was!r} and is now {now[:40]!r}")
        self.names = cells
        known = (old.sport or new[0], old.home or home, old.away or away, old.league or league)
        if not old.ts_ns or known != (old.sport, old.home, old.away, old.league):
            self._listed = GameListed(ts_ns, self.id, *known, pool=old.pool)
            self.events.append(self._listed)
            self.picks.clear()

    def pick(self, cells: Cells) -> tuple[Book | None, str]:
        """The book and selection that a row names; no book for a row that gives only the game's state."""
        venue, kind = read_venue(cells[0]), column_key(cells[1])
        selection = self._side(cells[2])
        if not kind and not selection:
            return self.picks.setdefault(cells, (None, ""))
        market = self._market(kind, venue, selection, cells[3])
        if not (is_score(selection) if market is SCORE else selection in market.sides):
            allowed = ", ".join(market.sides or ("2-1", "other_home", "other_draw", "other_away"))
            raise BadCell("bad selection", f"{cells[2][:40]!r} in a {kind} market, which takes {allowed}")
        if (venue, market) not in self._books:
            exchange = venue in self._found.exchanges
            fees = USUAL_TERMS if venue.startswith(VENUE) and "sportsbook" not in venue else Terms()
            selections = self._found.scores.get((self.id, venue), ()) if market is SCORE else market.sides
            terms = Terms(exchange, fees.commission, delay_s=fees.delay_s)
            self._books[venue, market] = Book(venue, market, terms, selections)
        return self.picks.setdefault(cells, (self._books[venue, market], selection))

    def list_market(self, book: Book, suspended: bool, ts_ns: int) -> None:
        book.suspended = suspended
        self.events.append(
            MarketListed(
                ts_ns,
                self.id,
                book.venue,
                book.market,
                "suspended" if suspended else "open",
                book.terms,
                book.selections,
            )
        )

    def report(self, row: Reported) -> None:
        self.reported = row if self.reported is NOTHING else combine(self.reported, row)

    def end_tick(self, ts_ns: int) -> list[Event]:
        events, self.events = self.events, []
        if self.reported is not NOTHING and self.reported != NOTHING:
            old = self._state
            self._state = next_state(old, self.reported, ts_ns, SPORTS.get(self._listed.sport), self._clock_ns)
            if self._state.elapsed_s != old.elapsed_s or self._state.status != old.status:
                self._clock_ns = ts_ns
            events.append(self._state)
        self.reported = NOTHING
        for venue, quotes in self.quotes.items():
            events.append(Prices(ts_ns, self.id, venue, quotes))
        self.quotes = {}
        return events

    def _is_other_team(self, name: str) -> bool:
        """A new spelling is harmless, but a side that takes the other's name turns every price round."""
        return column_key(name) in (column_key(self._listed.home), column_key(self._listed.away))

    def _side(self, text: str) -> str:
        word = column_key(text)
        teams = {column_key(self._listed.home): "home", column_key(self._listed.away): "away"}
        return teams[word] if word and word in teams and word not in ("home", "away") else read_selection(text)

    def _market(self, kind: str, venue: str, selection: str, line_text: str) -> Market:
        if kind == "moneyline":
            sport = SPORTS.get(self._listed.sport)
            if self._listed.sport != "soccer" and (self.id, venue) not in self._found.draws:
                return TWO_WAY
            return REGULATION if sport and sport.overtime_s else THREE_WAY
        if kind in ("score", "btts"):
            return SCORE if kind == "score" else BTTS
        if kind not in ("spread", "total"):
            raise BadCell("bad market", f"{kind[:40]!r} is not one of moneyline, spread, total, score, btts")
        try:
            line = self._parse.number(line_text)
        except Ambiguous:
            raise
        except InputError as error:
            raise BadCell("bad line", str(error)) from None
        if line is None or not is_line(line) or (kind == "total" and line <= 0):
            raise BadCell("bad line", f"a {kind} needs a line in steps of 0.25, not {line_text[:40]!r}")
        return spread(selection, line) if kind == "spread" else total(line)
