"""Saved pre-match result models, as the live tracker uses them. They are plain data and need only numpy."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from models.events import GameState
from models.forecast import model_of, shipped
from models.markets import Prior
from models.outcomes import Array
from models.pooling import log_pool
from models.prematch import features
from models.prematch.games import day_text
from models.prematch.learners import Model, predict
from models.prematch.ratings import ABSENT_DAYS, LAST_DAY, rested
from models.sports import SPORTS
from models.teams import Aliases, find_team
from models.times import DAY_NS


class Moved(NamedTuple):
    prior: Prior
    decorrelated: Prior
    note: str  # a clause for a signal's explanation


class League(Struct, frozen=True, kw_only=True):
    home_advantage: float
    teams: dict[str, list[float]]  # each team's row of ratings after its last game


class SavedPrematch(Struct, frozen=True, kw_only=True):
    sport: str
    label: str
    learner: str
    with_odds: bool
    three_way: bool
    gamma: float
    first_day: int  # the training period, in days since 1970
    last_day: int
    games: int
    weight: float  # earned against closing prices on later seasons than it was fitted on
    evidence: str
    calibrated: Model
    decorrelated: Model
    leagues: dict[str, League]
    players: dict[str, list[list[float]]] = field(default_factory=dict)  # each team's top ten, for the network

    def move(self, prior: Prior, home: str, away: str, start_ns: int, aliases: Aliases | None = None) -> Moved | None:
        """The market's prior moved toward each model by the earned weight. None unless it knows both teams.

        Only the balance between the sides moves, which is what the weight was tested on. The total stays.
        """
        day = start_ns // DAY_NS
        inputs = self._inputs(home, away, day, aliases) if self.sport in SPORTS else None
        if inputs is None:
            return None
        market = self._chances(prior)
        if self.with_odds:
            inputs = inputs.with_market(market[None])
        calibrated, decorrelated = (predict(model, inputs)[0] for model in (self.calibrated, self.decorrelated))
        moved = self._toward(prior, calibrated)
        effect = f"moves the market's {market[0]:.1%} to {self._chances(moved)[0]:.1%}"
        note = (
            f"the pre-match model for {self.label} gives {home} {calibrated[0]:.1%}, and its weight, earned out of "
            f"sample, is {self.weight:.2f}, which {effect if self.weight else 'leaves the market’s prior as it is'}"
        )
        if self.has_hindsight(start_ns):
            note += (
                f"; this game is {'inside' if day >= self.first_day else 'before'} its training period "
                f"({day_text(self.first_day)} to {day_text(self.last_day)}), so the model has the benefit of hindsight"
            )
        return Moved(moved, self._toward(prior, decorrelated), note)

    def has_hindsight(self, start_ns: int) -> bool:
        """Whether it has seen this game or later ones. Results have local dates, which can be a day behind UTC."""
        return start_ns // DAY_NS <= self.last_day + 1

    def _inputs(self, home: str, away: str, day: int, aliases: Aliases | None) -> features.Inputs | None:
        everyone = {team for league in self.leagues.values() for team in league.teams}
        names = [find_team(name, everyone, aliases, self.sport) or "" for name in (home, away)]
        shared = [league for league in self.leagues.values() if all(name in league.teams for name in names)]
        if not shared or names[0] == names[1]:
            return None
        league = max(shared, key=lambda league: min(league.teams[name][LAST_DAY] for name in names))
        rows = np.array([[league.teams[name] for name in names]])
        unknown_players = self.learner == "network" and not self.players.keys() >= set(names)
        if unknown_players or day - rows[..., LAST_DAY].min() > ABSENT_DAYS:
            return None
        players = np.array([[self.players[name] for name in names]]) if self.players else None
        # The games since the last import are unknown, so both sides count as fully rested.
        return features.inputs(rested(rows, max(day, self.last_day + 7)), np.array([league.home_advantage]), players)

    def _chances(self, prior: Prior) -> Array:
        home, _, away = model_of(shipped(), SPORTS[self.sport]).textbook_result(prior, GameState(0, "", "pre"))
        ways = np.maximum([home, 1 - home - away, away] if self.three_way else [home, away], 1e-9)
        shares: Array = ways / ways.sum()
        return shares

    def _toward(self, prior: Prior, opinion: Array) -> Prior:
        if not self.weight:
            return prior
        total = prior.home + prior.away
        aim = _log_odds(np.array(log_pool(self._chances(prior).tolist(), opinion.tolist(), self.weight)))

        def shared(share: float) -> Prior:
            return prior._replace(home=share * total, away=(1 - share) * total)

        return shared(_bisect(lambda share: _log_odds(self._chances(shared(share))) > aim))


def _log_odds(chances: Array) -> float:
    return math.log(max(chances[0], 1e-9) / max(chances[-1], 1e-9))


def _bisect(too_high: Callable[[float], bool]) -> float:
    low, high = 0.01, 0.99
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (low, middle) if too_high(middle) else (middle, high)
    return (low + high) / 2
