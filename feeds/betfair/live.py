"""A live run's Betfair frames to events, through the decoder that reads historic files.

| channel             | payload                                                              |
| ------------------- | -------------------------------------------------------------------- |
| `catalogue LEAGUES` | a catalogue, of which the markets in these leagues are taken         |
| `scores`            | the scores of tennis matches                                         |
| `subscribe`         | our own request for markets                                          |
| `stream`            | one line from the stream                                             |
"""

from typing import Final

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from feeds.betfair.cache import VENUE
from feeds.betfair.catalogue import Listed, Placing, league_of, rank_of
from feeds.betfair.decoder import BetfairDecoder
from feeds.betfair.scores import Score, read_state
from feeds.betfair.wire import BAD_MESSAGE, CatalogueEntry, decode_message
from feeds.common.backlog import Backlog
from feeds.common.games import LONGEST_GAME_NS, Doubts
from feeds.common.states import match_format
from feeds.live.leagues import league_named, sport_between
from feeds.live.reading import records, time_ns
from models.events import SECOND_NS, BooksLost, Damage, Event, Frame, GameListed, GameReleased
from models.times import MINUTE_NS

STREAM: Final = "stream"
SCORES: Final = "scores"
SCORE_LIFE_NS: Final = 30 * SECOND_NS
DELAYED_S: Final = 2.0  # we ask for no merging of updates, so this much means a delayed key
UNLISTED_NS: Final = 12 * MINUTE_NS


class Control(Struct, rename="camel"):
    """The parts of a line that concern the connection. A subscription of ours is read the same way."""

    op: str | None = None
    id: int | None = None
    status_code: str | None = None
    error_code: str | None = None
    error_message: str | None = None
    initial_clk: str | None = None
    clk: str | None = None
    heartbeat_ms: int | None = None


class Catalogue(Struct):
    result: list[msgspec.Raw]


_CONTROL: Final = msgspec.json.Decoder(Control, strict=False)


class LiveBetfairDecoder:
    """A game is held for as long as the exchange has a market on it, as in a file."""

    def __init__(self) -> None:
        self.stream = BetfairDecoder()
        self.markets: dict[str, Listed] = {}  # by id
        self.control = Control()  # of the last line
        self.clocks: dict[str, str] = {}  # where the subscription has got to; empty if it can't be resumed
        self.heartbeat_s = 5.0
        self.fault = ""  # why the stream must be opened again
        self._subscription: int | None = None
        self._in_segments = False
        self._backlog = Backlog()
        self._doubts: dict[str, Doubts] = {}  # by each game that has been listed
        self._scored_ns: dict[str, int] = {}  # by each game that has a score in play
        self._delay = ""
        self._tidied_ns = 0

    @property
    def warning(self) -> str:
        return "Betfair says that its data is behind" if self.stream.lagging else self._delay

    def decode(self, frame: Frame) -> list[Event]:
        kind, _, leagues = frame.channel.partition(" ")
        if kind == "subscribe":
            request = _CONTROL.decode(frame.payload)
            self._subscription, self.clocks = request.id, self.clocks if request.clk else {}
            return []
        if kind == SCORES:
            return self._read_scores(frame)
        events = self._read_line(frame) if kind == STREAM else self._read_catalogue(frame, leagues.split(","))
        return self._placed(events, frame.ts_ns)

    def lost(self, ts_ns: int, part: str) -> list[Event]:
        if part != STREAM:
            return []
        if self._in_segments:
            self.clocks = {}
        self.stream.reconnected()
        self.fault, self._in_segments, self._backlog = "", False, Backlog()
        return [BooksLost(ts_ns, VENUE)]

    def advance(self, ts_ns: int) -> list[Event]:
        """A market leaves the catalogue as it closes, but is kept until the stream has given its result."""
        old = [game for game, scored_ns in self._scored_ns.items() if ts_ns - scored_ns > SCORE_LIFE_NS]
        events = [
            event for game in old for event in self._doubts[game].say(ts_ns, "score", "Betfair has no recent score")
        ]
        if ts_ns - self._tidied_ns < MINUTE_NS:
            return events
        self._tidied_ns, exchange = ts_ns, self.stream.exchange
        self.markets = {
            key: market
            for key, market in self.markets.items()
            if ts_ns - market.listed_ns < UNLISTED_NS
            or (key in exchange.markets and ts_ns - market.start_ns < LONGEST_GAME_NS)
        }
        return events + self._placed(exchange.keep_only(set(self.markets), self.stream, ts_ns), ts_ns)

    def _read_scores(self, frame: Frame) -> list[Event]:
        events: list[Event] = []
        markets = {market.game: market for market in self.markets.values()}
        for score in records(msgspec.json.decode(frame.payload, type=Catalogue).result, Score, frame, events):
            key = str(score.event_id)
            game, market = self.stream.exchange.games.get(key), markets.get(key)
            if game and market and key in self._doubts and (state := read_state(score, game.sides, frame.ts_ns)):
                played_as = match_format(market.league, market.entry.competition.name)
                self._scored_ns[key] = frame.ts_ns
                events.append(replace(state, best_of=played_as.best_of, final_set=played_as.final_set))
                events += self._doubts[key].say(frame.ts_ns, "score", "")
        return events

    def _read_catalogue(self, frame: Frame, leagues: list[str]) -> list[Event]:
        events: list[Event] = []
        entries = []
        for item in msgspec.json.decode(frame.payload, type=Catalogue).result:
            for placing in records([item], Placing, frame, events):
                league, start_ns = league_of(placing, leagues), time_ns(placing.event.open_date)
                if league is None or start_ns is None:
                    continue
                for entry in records([item], CatalogueEntry, frame, events):
                    entries.append(entry)
                    game = str(placing.event.id)
                    self.markets[entry.market_id] = Listed(entry, game, league, start_ns, rank_of(placing), frame.ts_ns)
        return events + self.stream.name_markets(entries, frame.ts_ns)

    def _read_line(self, frame: Frame) -> list[Event]:
        self.control = Control()
        if self.fault:
            return []
        try:
            control, message = _CONTROL.decode(frame.payload), decode_message(frame.payload)
        except BAD_MESSAGE as error:  # it may have changed any book, and resuming would skip it
            self.fault, self.clocks = "a message was unreadable", {}
            damage = Damage(frame.ts_ns, frame.feed, None, "not a Betfair message", str(error)[:200])
            return [damage, BooksLost(frame.ts_ns, VENUE)]
        self.control = control
        if control.error_code == "INVALID_CLOCK":
            self.clocks = {}
        if message.op == "mcm" and message.id == self._subscription:
            if not (self._delay or message.status or self.stream.lagging or message.ct or message.segment_type):
                self.fault = self._backlog.fault(frame.ts_ns, message.pt)
            if self.fault:
                return [BooksLost(frame.ts_ns, VENUE)]
            self._note_place(control, message.segment_type)
        events = self.stream.apply(message, frame.ts_ns)
        lag_s = self.stream.lag_s
        self._delay = f"a delayed key: prices are up to {lag_s:g} s old" if lag_s >= DELAYED_S else ""
        return events

    def _note_place(self, control: Control, segment: str | None) -> None:
        if segment:
            self._in_segments = segment != "SEG_END"
        if control.heartbeat_ms:
            self.heartbeat_s = min(max(control.heartbeat_ms / 1000, 0.5), 300.0)
        for name, value in (("initialClk", control.initial_clk), ("clk", control.clk)):
            if value:
                self.clocks[name] = value

    def _placed(self, events: list[Event], ts_ns: int) -> list[Event]:
        """Put games in their leagues. Delayed prices would make other venues look wrong, so they doubt the game."""
        placed: list[Event] = []
        for event in events:
            if isinstance(event, GameListed):
                market = next((market for market in self.markets.values() if market.game == event.game), None)
                if market is None or not event.away or event.away.isdecimal():
                    continue
                league, start_ns = league_named(market.league), event.start_ns or market.start_ns
                event = replace(
                    event,
                    sport=sport_between(league.sport, event.home, event.away),
                    league=league.key,
                    start_ns=start_ns,
                )
                self._doubts.setdefault(event.game, Doubts(event.game))
            elif isinstance(event, GameReleased):
                self._doubts.pop(event.game, None)
                self._scored_ns.pop(event.game, None)
            placed.append(event)
        return placed + [event for doubts in self._doubts.values() for event in doubts.say(ts_ns, "delay", self._delay)]
