"""Every open market that one or more streams have spoken of."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Final

from msgspec.structs import replace

from feeds.betfair.cache import VENUE, GameCache, MarketCache, Stream
from feeds.betfair.wire import CatalogueEntry, Definition, MarketChange, RunnerDefinition
from models.events import SECOND_NS, Damage, Event, GameReleased, GameState, Prices, Pulse
from models.times import MINUTE_NS

TRADE_AGE_NS: Final = MINUTE_NS  # a BASIC file reports once a minute, and a trade may be that old
UNDEFINED: Final = "?"  # starts the game id of a market that has no definition yet, of which nothing is passed on
CLOSED_REMEMBERED: Final = 4096  # ids only, so that a late or repeated message can't open a market again


class Exchange:
    """`pool` is the games' staking pool; None gives each game its own."""

    def __init__(self, pool: str | None = "") -> None:
        self.markets: dict[str, MarketCache] = {}
        self.games: dict[str, GameCache] = {}
        self._pool = pool
        self._catalogue: dict[str, CatalogueEntry] = {}
        self._closed: dict[str, None] = {}
        self._void: dict[str, bool] = {}  # by game: its moneyline was refunded, and no market has had a winner
        self._emptied: list[GameCache] = []

    def apply(self, changes: list[MarketChange], stream: Stream, ts_ns: int) -> list[Event]:
        events: list[Event] = []
        unusual = False
        if len(changes) > 1 and any(change.definition for change in changes):
            changes = _in_listing_order(changes)
        for change in changes:
            market = self.markets.get(change.id)
            if market is None or market.owner is not stream or change.definition or change.img or market.guessed:
                self._apply_unusual(change, stream, ts_ns, events)
                unusual = True
            elif change.rc:
                self._update(market, change, stream, ts_ns, events)
        if unusual:
            events = [event for event in events if not (getattr(event, "game", None) or "").startswith(UNDEFINED)]
        return self._with_releases(events, ts_ns) if self._emptied else events

    def name(self, entries: Iterable[CatalogueEntry], ts_ns: int) -> list[Event]:
        """Take names from the catalogue. A market that is already open is listed again under them."""
        events: list[Event] = []
        for entry in entries:
            if entry.market_id in self._closed or self._catalogue.get(entry.market_id) == entry:
                continue
            self._catalogue[entry.market_id] = entry
            if (market := self.markets.get(entry.market_id)) and not market.guessed:
                if market.game.listed and market.game.listed.home.isdecimal():
                    market.game.sides.clear()  # they were a guess from the runners' order
                events += self._define(market, market.definition, ts_ns)
        while len(self._catalogue) > len(self.markets) + CLOSED_REMEMBERED:  # named, but never subscribed to
            del self._catalogue[next(key for key in self._catalogue if key not in self.markets)]
        return events

    def relist(self, stream: Stream, ts_ns: int) -> list[Event]:
        """List the stream's markets again, after its terms have changed."""
        defined = (market for market in self._of(stream) if not market.guessed)
        return [event for market in defined for event in self._define(market, market.definition, ts_ns)]

    def requote(self, stream: Stream, ts_ns: int) -> list[Event]:
        """Confirm every standing offer of the stream's markets."""
        found = ((market.game.id, market.quotes()) for market in self._of(stream) if not market.guessed)
        return [Prices(ts_ns, game, VENUE, quotes) for game, quotes in found if quotes]

    def keep_only(self, market_ids: set[str], stream: Stream, ts_ns: int) -> list[Event]:
        """Drop the stream's markets that a new image lacks."""
        events: list[Event] = []
        for market in self._of(stream):
            if market.id not in market_ids:
                events += [] if market.guessed else market.withdraw(ts_ns)
                self._release(market)
        return self._with_releases(events, ts_ns)

    def _of(self, stream: Stream) -> list[MarketCache]:
        return [market for market in self.markets.values() if market.owner is stream]

    def _update(
        self, market: MarketCache, change: MarketChange, stream: Stream, ts_ns: int, events: list[Event]
    ) -> None:
        quotes = market.update(change.rc or [], ts_ns, events)
        game = market.game
        if quotes:
            game.heard_ns = ts_ns
            events.append(Prices(ts_ns, game.id, VENUE, quotes, None if market.booked else ts_ns - TRADE_AGE_NS))
        elif ts_ns - game.heard_ns >= SECOND_NS and market.booked:
            game.heard_ns = ts_ns
            events.append(Pulse(ts_ns, VENUE, game.id))
        if market.unlisted:
            market.unlisted = False
            events.append(Damage(ts_ns, stream.name, stream.line, "prices for an undefined runner", market.id))

    def _apply_unusual(self, change: MarketChange, stream: Stream, ts_ns: int, events: list[Event]) -> None:
        market, definition = self.markets.get(change.id), change.definition
        if market is None:
            if change.id in self._closed or not (definition or change.rc):
                return
        elif market.owner is not stream and not market.owner.ended:
            return
        guessed = definition is None and (market is None or market.guessed)
        if guessed:
            if market is None:
                events.append(Damage(ts_ns, stream.name, stream.line, "prices for an undefined market", change.id))
            definition = _guess_definition(change, market)
        if market is None and definition and (definition.status == "CLOSED" or definition.betting_type == "LINE"):
            self._remember_closed(change.id)  # a line market's price field holds a line, not odds
            return
        market = self._place(market, change.id, _game_id(change, market, guessed), stream, ts_ns, events)
        market.guessed = guessed
        if change.img:
            market.clear()
        if definition:
            events += self._define(market, definition, ts_ns)
        if market.definition.status == "CLOSED":
            self._note_result(market)
            self._remember_closed(market.id)
            self._release(market)
            return
        if change.rc:
            self._update(market, change, stream, ts_ns, events)
        if change.img and (quotes := market.quotes()):
            events.append(Prices(ts_ns, market.game.id, VENUE, quotes))

    def _place(
        self,
        market: MarketCache | None,
        market_id: str,
        game_id: str,
        stream: Stream,
        ts_ns: int,
        events: list[Event],
    ) -> MarketCache:
        """Open a market in its game, or move it to the one that its definition now names."""
        if market and market.game.id != game_id:
            events += market.withdraw(ts_ns)
            self._leave_game(market)
        if game_id not in self.games:
            self.games[game_id] = GameCache(game_id)
        game = self.games[game_id]
        market = market or MarketCache(market_id, game, stream)
        market.game, market.owner = game, stream
        game.markets[market_id] = self.markets[market_id] = market
        return market

    def _define(self, market: MarketCache, definition: Definition, ts_ns: int) -> list[Event]:
        league = ""
        if entry := self._catalogue.get(market.id):
            names = {runner.selection_id: runner.runner_name for runner in entry.runners}
            runners = [replace(runner, name=names.get(runner.id) or runner.name) for runner in definition.runners or ()]
            name, event_name = entry.market_name or definition.name, entry.event.name or definition.event_name
            definition = replace(definition, name=name, event_name=event_name, runners=runners)
            league = entry.competition.name
        pool = f"{VENUE} {market.game.id}" if self._pool is None else self._pool
        return market.define(definition, ts_ns, league=league, lag_s=market.owner.lag_s, pool=pool)

    def _note_result(self, market: MarketCache) -> None:
        for line in market.lines.values():
            if line.listed and (line.listed.payouts or any(grade for _, grade in line.listed.results)):
                self._void[market.game.id] = False
            elif line.wanted.kind == "moneyline":
                self._void.setdefault(market.game.id, True)

    def _remember_closed(self, market_id: str) -> None:
        self._catalogue.pop(market_id, None)
        self._closed[market_id] = None
        if len(self._closed) > CLOSED_REMEMBERED:
            del self._closed[next(iter(self._closed))]

    def _release(self, market: MarketCache) -> None:
        del self.markets[market.id]
        self._leave_game(market)

    def _leave_game(self, market: MarketCache) -> None:
        del market.game.markets[market.id]
        if not market.game.markets:
            self._emptied.append(market.game)

    def _with_releases(self, events: list[Event], ts_ns: int) -> list[Event]:
        """Release games only after a whole message, which may close one market of a game and open another."""
        for game in self._emptied:
            if not game.markets and game.id in self.games:
                del self.games[game.id]
                if self._void.pop(game.id, False):
                    events.append(GameState(ts_ns, game.id, "void", source=VENUE, inferred=True))
                if not game.id.startswith(UNDEFINED):
                    events.append(GameReleased(ts_ns, game.id))
        self._emptied.clear()
        return events


def _in_listing_order(changes: list[MarketChange]) -> list[MarketChange]:
    """Oldest market first, as a near-dead copy is listed after the real one. Of two images, the later version."""
    versions: dict[str, int] = {}
    for change in changes:
        if change.img and change.definition:
            versions[change.id] = max(versions.get(change.id, 0), change.definition.version or 0)
    current = (
        change
        for change in changes
        if not (change.img and change.definition) or (change.definition.version or 0) >= versions[change.id]
    )
    return sorted(current, key=attrgetter("id"))


def _game_id(change: MarketChange, market: MarketCache | None, guessed: bool) -> str:
    if guessed:
        return UNDEFINED + change.id
    if change.definition and change.definition.event_id:
        return str(change.definition.event_id)
    return market.game.id if market and not market.guessed else change.id


def _guess_definition(change: MarketChange, market: MarketCache | None) -> Definition:
    """Stand in for a definition that has not come, with the runners seen so far."""
    runners = {(r.id, r.hc): r for r in (market.definition.runners or () if market else ())}
    for runner in change.rc or ():
        runners.setdefault((runner.id, runner.hc), RunnerDefinition(runner.id, runner.hc))
    return Definition(runners=list(runners.values()), number_of_winners=0 if any(hc for _, hc in runners) else None)
