"""Large moves in the chance of a win, and the order in which the venues made them."""

from collections import deque
from dataclasses import dataclass, field, replace
from typing import Final, NamedTuple

from models.events import SECOND_NS

LARGE: Final = 0.05  # a change in probability, at one venue, that counts as a move
QUICK_NS: Final = 30 * SECOND_NS  # if it takes no longer than this
FOLLOW_NS: Final = 90 * SECOND_NS  # how long the other venues have to follow
MOST_POINTS: Final = 600  # remembered of one price, which bounds the work where it flickers


class Point(NamedTuple):
    ts_ns: int
    probability: float


class Price(NamedTuple):
    """One side's chance of winning, at one venue."""

    venue: str
    side: str  # home or away


class Arrival(NamedTuple):
    """When a venue had made half of its part in a move."""

    ts_ns: int
    venue: str


class Move(NamedTuple):
    """A large move. `before` and `after` are the side's chance at the venue that moved first."""

    side: str
    before: float
    after: float
    arrivals: tuple[Arrival, ...]  # the first first

    @property
    def ts_ns(self) -> int:
        return self.arrivals[0].ts_ns

    @property
    def favours(self) -> str:
        """The side whose prospects improved."""
        return "home" if (self.after > self.before) == (self.side == "home") else "away"


@dataclass
class _Unfinished:
    """A move that other venues may yet follow."""

    until_ns: int
    direction: int  # 1 toward the home side and -1 away from it
    records: dict[Price, list[Point]] = field(default_factory=dict)  # each price's start, then each new furthest point

    def follow(self, price: Price, point: Point) -> None:
        records = self.records.setdefault(price, [point])
        if self.direction * _toward_home(price, records[-1], point) > 0:
            records.append(point)

    def move(self) -> Move:
        """Each venue is timed by the side that moved furthest there, or of equals the one that rose."""
        rises = {price: round(path[-1].probability - path[0].probability, 3) for price, path in self.records.items()}
        furthest_last = sorted(rises, key=lambda price: (abs(rises[price]), rises[price]))
        by_venue = {price.venue: price for price in furthest_last if abs(rises[price]) >= LARGE / 2}
        arrivals = sorted(Arrival(_half_way_ns(self.records[price]), venue) for venue, price in by_venue.items())
        leader = by_venue[arrivals[0].venue]
        path = self.records[leader]
        return Move(leader.side, path[0].probability, path[-1].probability, tuple(arrivals))


class MoveFinder:
    """Give it every venue's probabilities in time order."""

    def __init__(self, most: int | None = None) -> None:
        self._finished: deque[Move] = deque(maxlen=most)
        self._unfinished: list[_Unfinished] = []
        self._recent: dict[Price, deque[Point]] = {}  # the level that stood `QUICK_NS` ago, and each change since

    @property
    def moves(self) -> list[Move]:
        return [*self._finished, *(unfinished.move() for unfinished in self._unfinished)]

    def copy(self) -> "MoveFinder":
        twin = MoveFinder()
        twin._finished = self._finished.copy()
        twin._unfinished = [
            replace(unfinished, records={price: list(path) for price, path in unfinished.records.items()})
            for unfinished in self._unfinished
        ]
        twin._recent = {price: points.copy() for price, points in self._recent.items()}
        return twin

    def add(self, price: Price, point: Point) -> None:
        recent = self._recent.get(price)
        if recent is None:
            recent = self._recent[price] = deque(maxlen=MOST_POINTS)
        elif recent[-1].probability == point.probability:
            return
        while self._unfinished and self._unfinished[0].until_ns < point.ts_ns:
            self._finished.append(self._unfinished.pop(0).move())
        for unfinished in self._unfinished:
            unfinished.follow(price, point)
        recent.append(point)
        _forget_before(recent, point.ts_ns - QUICK_NS)
        change = _toward_home(price, recent[0], point)
        if abs(change) >= LARGE - 1e-9:
            direction = 1 if change > 0 else -1
            if all(unfinished.direction != direction for unfinished in self._unfinished):
                self._begin(direction, point.ts_ns)
            for other, points in self._recent.items():
                if other.venue == price.venue:
                    _forget_before(points, point.ts_ns)  # its next move starts from here

    def _begin(self, direction: int, now_ns: int) -> None:
        unfinished = _Unfinished(now_ns + FOLLOW_NS, direction)
        for price, points in self._recent.items():
            _forget_before(points, now_ns - QUICK_NS)
            for point in points:
                unfinished.follow(price, point)
        self._unfinished.append(unfinished)


def _toward_home(price: Price, start: Point, end: Point) -> float:
    return (end.probability - start.probability) * (1 if price.side == "home" else -1)


def _half_way_ns(path: list[Point]) -> int:
    start, size = path[0].probability, abs(path[-1].probability - path[0].probability)
    return next(point.ts_ns for point in path if abs(point.probability - start) >= size / 2)


def _forget_before(points: deque[Point], ts_ns: int) -> None:
    """Drop all but the level that stood at that time, and what came later."""
    while len(points) > 1 and points[1].ts_ns <= ts_ns:
        points.popleft()
