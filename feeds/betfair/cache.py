"""What is held of each open market and game, and the events that a change to them gives."""

from typing import Final

from msgspec.structs import replace

from feeds.betfair.fixtures import read_fixture
from feeds.betfair.ladders import NO_OFFERS, Best, Ladders
from feeds.betfair.layout import Layout, RunnerKey, dead_heat, grades, known_layout, other_layout, runner_key
from feeds.betfair.terms import VENUE as VENUE
from feeds.betfair.terms import usual_terms
from feeds.betfair.wire import Definition, RunnerChange, RunnerDefinition
from feeds.live.leagues import rules_of
from models.events import Doubt, Event, GameListed, MarketListed, MarketStatus, Prices, Quote
from models.markets import Market

_STATUSES: Final[dict[str | None, MarketStatus]] = {None: "open", "OPEN": "open", "CLOSED": "closed"}


class Stream:
    """One connection or file. A market listens to one stream at a time, so a second copy of it is not doubled."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.line: int | None = None
        self.lag_s = 0.0
        self.ended = False


class Runner(Ladders):
    __slots__ = ("last", "line", "selection", "sent", "volume")

    def __init__(self) -> None:
        super().__init__()
        self.line: Line | None = None  # None until a definition lists the runner
        self.selection = ""
        self.last: float | None = None
        self.sent: Best = NO_OFFERS
        self.volume: float | None = None


class Line:
    """One of our markets within a Betfair market.

    Betfair may list the same bet twice, one copy nearly dead. The livelier holds `wanted`; the other goes by an alias.
    """

    __slots__ = ("alias", "closed", "listed", "market", "moves", "runners", "selections", "wanted")

    def __init__(self, wanted: Market, alias: Market) -> None:
        self.wanted = wanted
        self.alias = alias
        self.market = alias
        self.runners: list[Runner] = []
        self.selections: tuple[str, ...] = ()
        self.listed: MarketListed | None = None
        self.moves = 0
        self.closed = False

    def outpaces(self, holder: "Line | None") -> bool:
        return holder is None or (not holder.closed and self.moves > 2 * holder.moves + 5 * bool(holder.moves))


class GameCache:
    __slots__ = ("heard_ns", "holders", "id", "listed", "markets", "sides")

    def __init__(self, game_id: str) -> None:
        self.id = game_id
        self.markets: dict[str, MarketCache] = {}
        self.holders: dict[Market, tuple[Line, MarketCache]] = {}
        self.sides: dict[int, str] = {}
        self.listed: GameListed | None = None
        self.heard_ns = 0


class MarketCache:
    """One Betfair market."""

    __slots__ = ("booked", "definition", "game", "guessed", "id", "lines", "owner", "runners", "terms", "unlisted")

    def __init__(self, market_id: str, game: GameCache, owner: Stream) -> None:
        self.id = market_id
        self.game = game
        self.owner = owner
        self.definition = Definition()
        self.guessed = False  # no definition has come, and this one is made up from the prices
        self.terms = usual_terms()
        self.runners: dict[RunnerKey, Runner] = {}
        self.lines: dict[Market, Line] = {}
        self.booked = False  # has had offers; until then, last traded prices are all there is
        self.unlisted = False  # the last update named a runner that the definition lacks

    def update(self, changes: list[RunnerChange], ts_ns: int, events: list[Event]) -> list[Quote]:
        """Apply price changes and return the new quotes."""
        touched: list[Runner] = []
        traded: list[Runner] = []
        for change in changes:
            key = (change.id, change.hc) if change.hc else change.id
            runner = self.runners.get(key)
            if runner is None:
                runner = self.runners[key] = Runner()
                self.unlisted = True
            if change.tv:
                runner.volume = change.tv
            if runner.update(change):
                self.booked = True
                if runner not in touched:
                    touched.append(runner)
            elif not self.booked and change.ltp and change.ltp > 1 and change.tv != 0:
                runner.last = change.ltp  # settlement zeroes the volume, and with it comes a false last price
                if runner not in traded:
                    traded.append(runner)
        quotes = []
        contested = False
        for runner in touched if self.booked else traded:
            if (line := runner.line) is None:
                continue
            if self.booked:
                if (best := runner.best()) == runner.sent:
                    continue
                runner.sent = best
                quotes.append(Quote(line.market, runner.selection, *best, None, runner.volume))
            else:
                quotes.append(Quote(line.market, runner.selection, last=runner.last, volume=runner.volume))
            line.moves += 1
            contested = contested or line.market is not line.wanted
        return self._contest(quotes, ts_ns, events) if contested else quotes

    def quotes(self, line: Line | None = None) -> list[Quote]:
        """Every standing offer, or one line's, afresh. An old trade is not repeated, as it would pass for a new one."""
        quotes = []
        for runner in self.runners.values() if line is None else line.runners:
            best = runner.best()
            if runner.line and (best != NO_OFFERS or runner.sent != NO_OFFERS):
                runner.sent = best
                quotes.append(Quote(runner.line.market, runner.selection, *best, None, runner.volume))
        return quotes

    def clear(self) -> None:
        """Empty the ladders before an image. What was sent is kept, so that offers the image lacks are withdrawn."""
        for runner in self.runners.values():
            Ladders.__init__(runner)

    def define(self, definition: Definition, ts_ns: int, *, league: str, lag_s: float, pool: str) -> list[Event]:
        self.definition = definition
        fixture = read_fixture(definition, league)
        usual, rate = usual_terms(sport=fixture.sport), definition.market_base_rate
        commission = usual.commission if rate is None else rate / 100
        self.terms = replace(
            usual, commission=commission, delay_s=definition.bet_delay or 0.0, lag_s=lag_s, streamed=True
        )
        layout = known_layout(self.id, definition, fixture, self.game.sides) or other_layout(self._name(), definition)
        events: list[Event] = []
        listed = self.game.listed
        if listed is None or fixture.home or not listed.home:
            teams = {side: str(team) for team, side in self.game.sides.items()}
            home, away = (
                (fixture.home, fixture.away) if fixture.home else (teams.get("home", ""), teams.get("away", ""))
            )
            self._list_game(
                GameListed(ts_ns, self.game.id, fixture.sport, home, away, league, fixture.start_ns, pool=pool), events
            )
        self._arrange(layout, ts_ns, events)
        return events

    def withdraw(self, ts_ns: int) -> list[Event]:
        """Take every quote back, for a market that leaves without closing."""
        for line in self.lines.values():
            if line.market is line.wanted:
                del self.game.holders[line.wanted]
        quotes = [quote for line in self.lines.values() for quote in self._blanks(line)]
        self.lines = {}
        for runner in self.runners.values():
            runner.line = None
        return [Prices(ts_ns, self.game.id, VENUE, quotes)] if quotes else []

    def _name(self) -> str:
        return (self.definition.name or "").strip() or f"{self.definition.market_type or 'market'} {self.id}"

    def _list_game(self, listed: GameListed, events: list[Event]) -> None:
        old = self.game.listed
        if old and old.league and not listed.league:
            return
        if old and (old.sport, old.home, old.away, old.league, old.start_ns) == (
            listed.sport, listed.home, listed.away, listed.league, listed.start_ns,
        ):  # fmt: skip
            return
        self.game.listed = listed
        events.append(listed)
        if rules_of(listed.sport).away_first:
            if listed.home.isdecimal():
                events.append(Doubt(listed.ts_ns, listed.game, "sides", "no team names, so the home side is unknown"))
            elif old and old.home.isdecimal():
                events.append(Doubt(listed.ts_ns, listed.game, "sides", ""))

    def _arrange(self, layout: Layout, ts_ns: int, events: list[Event]) -> None:
        """Seat the runners in their lines, list what changed, and correct the quotes of any runner that moved."""
        seats = {runner: (runner.line, runner.selection) for runner in self.runners.values() if runner.line}
        for runner in seats:
            runner.line = None
        old_lines, self.lines = self.lines, {}
        for market, named in layout.items():
            line = self.lines[market] = old_lines.pop(market) if market in old_lines else self._open_line(market)
            self._seat(line, named)
            self._list(line, ts_ns, events, layout if self.definition.status == "CLOSED" else None)
        for line in old_lines.values():
            if line.market is line.wanted:
                del self.game.holders[line.wanted]
        if self.definition.status == "CLOSED":
            return
        blanks, quotes = [], []
        for runner in self.runners.values():
            seat = seats.get(runner)
            if seat == (runner.line, runner.selection):
                continue
            if seat and (runner.sent != NO_OFFERS or runner.last):
                blanks.append(Quote(seat[0].market, seat[1]))
            runner.sent = runner.best()
            if runner.line and runner.sent != NO_OFFERS:
                quotes.append(Quote(runner.line.market, runner.selection, *runner.sent))
        if blanks or quotes:
            events.append(Prices(ts_ns, self.game.id, VENUE, blanks + quotes))

    def _open_line(self, market: Market) -> Line:
        label = market.name or self.definition.market_type or market.kind
        alias = Market("other", name=f"{label} {self.id}" + ("" if market.line is None else f" {market.line:g}"))
        line = Line(market, alias)
        holder = self.game.holders.get(market)
        if holder is None or (holder[0].closed and market.kind != "other"):
            line.market = market
            self.game.holders[market] = (line, self)
        return line

    def _seat(self, line: Line, named: dict[str, RunnerDefinition]) -> None:
        line.runners = []
        for selection, entry in named.items():
            runner = self.runners.setdefault(runner_key(entry.id, entry.hc), Runner())
            if not (entry.status or "").startswith(("REMOVED", "HIDDEN")) or self.definition.status == "CLOSED":
                runner.line, runner.selection = line, selection
                line.runners.append(runner)
        line.selections = tuple(runner.selection for runner in line.runners)
        if line.wanted.sides:
            line.selections = line.wanted.sides
        elif len(named) == 1:  # one of several winners: its book is itself and its opposite, which is never quoted
            line.selections = (*named, f"not {next(iter(named))}")

    def _list(self, line: Line, ts_ns: int, events: list[Event], settled: Layout | None = None) -> None:
        """List the line if anything about it has changed. `settled` is the layout of a market that has closed."""
        status = _STATUSES.get(self.definition.status, "suspended")
        old = line.listed
        listed = MarketListed(
            ts_ns=ts_ns,
            game=self.game.id,
            venue=VENUE,
            market=line.market,
            status=status,
            terms=self.terms,
            selections=line.selections,
            in_play=self.definition.in_play,
            results=grades(line.wanted, settled) if settled else (),
            payouts=dead_heat(line.wanted, settled) if settled else (),
        )
        if old is None or listed != replace(old, ts_ns=ts_ns):
            line.listed = listed
            events.append(listed)
        line.closed = status == "closed"
        void = not (listed.payouts or any(grade for _, grade in listed.results))
        if line.closed and line.market is line.wanted and void:
            self.game.holders.pop(line.wanted, None)  # so a copy may stand in

    def _blanks(self, line: Line) -> list[Quote]:
        return [Quote(line.market, r.selection) for r in line.runners if r.sent != NO_OFFERS or r.last]

    def _contest(self, quotes: list[Quote], ts_ns: int, events: list[Event]) -> list[Quote]:
        """Let each copy that has become the livelier change places with the holder."""
        for line in self.lines.values():
            if line.market is line.wanted or line.wanted.kind == "other":
                continue
            holder, home = self.game.holders.get(line.wanted, (None, self))
            if not line.outpaces(holder):
                continue
            fresh = [quote for quote in quotes if quote.market is line.alias]
            quotes = [quote for quote in quotes if quote.market is not line.alias]
            moved = self._blanks(line)
            if holder:
                moved += home._blanks(holder)
                holder.market = holder.alias
                home._list(holder, ts_ns, events)
                moved += home.quotes(holder)
            line.market = line.wanted
            self.game.holders[line.wanted] = (line, self)
            self._list(line, ts_ns, events)
            events.append(Prices(ts_ns, self.game.id, VENUE, moved))
            quotes += self.quotes(line) or [Quote(line.market, quote.selection, last=quote.last) for quote in fresh]
        return quotes
