"""Plays matches out as the ticks that feeds would send."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Final

import numpy as np
from msgspec.structs import replace

from models.events import SECOND_NS, Event, GameListed, GameState, MarketListed, MarketStatus, Prices, Quote, Tick
from models.markets import Market
from models.rules import Sport
from models.simulation.matches import Match, random_match
from models.simulation.venues import EXCHANGE, SCORES, Venue
from models.times import HOUR_NS

GENERATED: Final = "generated"  # the league of every such game; no model that prices real ones is fitted on them
START_NS: Final = 946_728_000 * SECOND_NS  # noon on 1 January 2000, well clear of any real recording
BETWEEN_GAMES_NS: Final = 4 * HOUR_NS
BIAS_BUILDS_S: Final = 900.0
PRE_GAME_S: Final = 60.0


@dataclass(frozen=True, kw_only=True)
class World:
    """How generated games are seen."""

    venues: tuple[Venue, ...] = (EXCHANGE,)
    step_s: float = 30.0  # between ticks, besides those that a score causes
    score_lag_s: tuple[float, float] = (5.0, 15.0)  # each game's score feed is late by an amount in this range
    reports_cards: bool = True
    surprise: float = 0.0  # what closing prices miss and live prices know, as a share of the sport's margin sd


def simulate(
    sport: Sport, games: int, world: World, seed: int = 0, only: Callable[[Match], object] | None = None
) -> Iterator[tuple[Match, list[Tick]]]:
    """Random matches with their ticks, or `only` some of them. A match depends on the seed and its number alone."""
    for number in range(games):
        rng = np.random.default_rng((seed, number))
        match = random_match(f"sim-{sport.name}-{seed}-{number + 1}", sport, rng, world.surprise)
        if only is None or only(match):
            yield match, list(play(match, world, rng, START_NS + number * BETWEEN_GAMES_NS))


def play(match: Match, world: World, rng: np.random.Generator, start_ns: int = START_NS) -> Iterator[Tick]:
    lag_s = float(rng.uniform(*world.score_lag_s))
    lean = float(rng.choice((-1, 1))) * match.sport.margin_sd
    big, end_s = match.stoppages_s(), match.end_s
    times = {*np.arange(-PRE_GAME_S, end_s, world.step_s).tolist(), end_s + lag_s + 1}
    times |= {at_s + wait_s for at_s in big for wait_s in (0, lag_s, *(venue.suspend_s for venue in world.venues))}
    desks = [_Desk(venue, match) for venue in world.venues]
    for wall_s in sorted({float(np.ceil(time_s)) for time_s in times if time_s <= end_s + lag_s + 1}):
        ts_ns = start_ns + int(wall_s) * SECOND_NS
        tick: list[Event] = []
        if wall_s == -PRE_GAME_S:
            names = (match.sport.name, match.home, match.away)
            tick.append(GameListed(ts_ns, match.game, *names, league=GENERATED, start_ns=start_ns, generated=True))
        tick.append(_reported(match, ts_ns, wall_s, lag_s, world.reports_cards))
        for desk in desks:
            halted = wall_s >= end_s or any(0 <= wall_s - at_s < desk.venue.suspend_s for at_s in big)
            tilt = lean * desk.venue.bias * min(max(wall_s / BIAS_BUILDS_S, 0.0), 1.0)
            tick += desk.suspend(ts_ns) if halted else desk.quote(ts_ns, wall_s, tilt, rng)
        yield tick


def _reported(match: Match, ts_ns: int, wall_s: float, lag_s: float, cards: bool) -> GameState:
    state = match.state(ts_ns, wall_s if wall_s < 0 else max(wall_s - lag_s, 0.0))
    return state if cards else replace(state, home_reds=None, away_reds=None)


class _Desk:
    """One venue's markets on one match."""

    def __init__(self, venue: Venue, match: Match) -> None:
        self.venue = venue
        self._match = match
        self._markets: list[Market] = []
        self._open = False

    def suspend(self, ts_ns: int) -> list[Event]:
        was_open, self._open = self._open, False
        return [self._listing(ts_ns, market, "suspended") for market in self._markets if was_open]

    def quote(self, ts_ns: int, wall_s: float, tilt: float, rng: np.random.Generator) -> list[Event]:
        belief = self._match.truth(wall_s, tilt)
        markets = self._match.markets(belief, ladder=self.venue.terms.exchange, matrix=self.venue.matrix)
        opened = [market for market in markets if not self._open or market not in self._markets]
        withdrawn = [Quote(market, side) for market in self._markets if market not in markets for side in market.sides]
        self._markets, self._open = markets, True
        prices = Prices(ts_ns, self._match.game, self.venue.name, self.venue.quotes(markets, belief, rng) + withdrawn)
        return [*(self._listing(ts_ns, market, "open") for market in opened), prices]

    def _listing(self, ts_ns: int, market: Market, status: MarketStatus) -> MarketListed:
        venue = self.venue
        return MarketListed(ts_ns, self._match.game, venue.name, market, status, venue.terms, market.sides or SCORES)
