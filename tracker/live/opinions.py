"""Gives each followed opinion to the live game that it is about."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from feeds.files.ticks.columns import BadCell, PickCells
from feeds.opinions.decoder import OpinionDecoder, OpinionRow
from feeds.opinions.follower import FEED
from models.errors import InputError
from models.events import SECOND_NS, Damage, Event, Frame, GameListed, OpinionGiven
from models.times import DAY_NS
from tracker.live.joiner import Joiner
from tracker.live.sides import flip

FRESH_NS: Final = 30 * SECOND_NS  # how far a row's time may be from now, once its game has begun
MOST_WAITING: Final = 10_000


class _Waiting(NamedTuple):
    row: OpinionRow
    read_ns: int
    reported: bool = False  # as having no game


class Opinions:
    """An opinion of a game that no feed has listed yet waits for it. The engine hears of it when it can be used."""

    def __init__(self, joiner: Joiner) -> None:
        self._joiner = joiner
        self._decoder = OpinionDecoder()
        self._waiting: dict[tuple[str, PickCells], _Waiting] = {}  # the last word on each selection
        self._held: Sequence[str] = ()  # the games that the waiting rows were last compared with

    def take(self, frame: Frame) -> list[Event]:
        events: list[Event] = []
        new: dict[tuple[str, PickCells], _Waiting] = {}
        for row in self._decoder.decode(frame):
            if isinstance(row, Damage):
                events.append(row)
            elif row.written_ns > frame.ts_ns - DAY_NS:
                new[row.game, row.pick] = _Waiting(row, frame.ts_ns)
                self._waiting.pop((row.game, row.pick), None)
        return events + self._deliver(new, frame.ts_ns)

    def advance(self, now_ns: int) -> list[Event]:
        """Try the waiting rows on any new games, and say which still have none."""
        events: list[Event] = []
        if self._waiting and (held := self._joiner.held_ids()) != self._held:
            self._held, waiting, self._waiting = held, self._waiting, {}
            events += self._deliver(waiting, now_ns)
        for key, (row, read_ns, reported) in self._waiting.items():
            if not reported and now_ns - read_ns > FRESH_NS:
                self._waiting[key] = _Waiting(row, read_ns, reported=True)
                advice = f"{row.game[:60]!r}: use the id that `inplay games` shows, or give home and away"
                events.append(_damage(now_ns, row, "no live game fits", advice))
        return events

    def _deliver(self, rows: dict[tuple[str, PickCells], _Waiting], now_ns: int) -> list[Event]:
        events: list[Event] = []
        games: dict[tuple[str, ...], tuple[GameListed, bool] | None] = {}
        for key, waiting in rows.items():
            row = waiting.row
            if (names := (row.game, row.sport, row.home, row.away)) not in games:
                games[names] = self._joiner.find(GameListed(now_ns, *names))
            if found := games[names]:
                events.append(self._opinion(row, *found, now_ns))
            else:
                self._waiting[key] = waiting
        while len(self._waiting) > MOST_WAITING:
            del self._waiting[next(iter(self._waiting))]
        return events

    def _opinion(self, row: OpinionRow, game: GameListed, flipped: bool, now_ns: int) -> Event:
        late_ns = now_ns - row.written_ns
        if late_ns < -FRESH_NS or (late_ns > FRESH_NS and now_ns >= (game.start_ns or 0)):
            when = f"{abs(late_ns) / SECOND_NS:,.0f} s {'old' if late_ns > 0 else 'ahead'}"
            return _damage(now_ns, row, "the time is not now", f"it is {when}; a time with no offset is UTC")
        side = row.pick.side(row.home or game.home, row.away or game.away, game.sport)
        try:
            market = row.pick.market(side, game.sport, side == "draw", self._decoder.parse)
        except BadCell as error:
            return _damage(now_ns, row, *error.args)
        except InputError as error:
            return _damage(now_ns, row, "bad line", str(error))
        opinion = OpinionGiven(now_ns, game.game, row.pick.venue, market, side, row.probability)
        return flip(opinion) if flipped else opinion


def _damage(now_ns: int, row: OpinionRow, cause: str, detail: str) -> Damage:
    return Damage(now_ns, FEED, row.line, cause, detail)
