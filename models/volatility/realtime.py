"""A filter that follows a win probability as it arrives: how fast it is moving, and whether its last move was a jump.

It is the SVJ model with fixed parameters, on the change in log odds over each minute. Its belief is a chance for each
of a few levels of volatility, so a step costs the same however long the game has run. It never looks ahead.
"""

from dataclasses import dataclass, replace
from math import exp, log, sqrt
from typing import Final, NamedTuple

from models.events import SECOND_NS

STEP_NS: Final = 60 * SECOND_NS  # on a finer grid, bounce between the back and the lay passes for volatility
LEVELS: Final = tuple(0.01 * 1.5**level for level in range(13))  # of a usual step's change in log odds: 0.01 to 1.3
SWITCH: Final = 0.12  # the chance, each step, of a move to the next level up, and likewise down
JUMP_RATE: Final = 0.03
JUMP_SIZE: Final = 1.0  # in log odds, at the least
JUMP_MULTIPLE: Final = 4.0  # of the level, where that is more
GRAIN: Final = 0.005  # prices move in ticks, which are large in log odds near 0 and 1
MOVES_NEEDED: Final = 3
_MEMORY: Final = 0.9  # a step, of the share of steps in which the price moves
_LEAST: Final = 0.001


class PriceAction(NamedTuple):
    """What the filter makes of the prices so far."""

    volatility: float  # the standard deviation of a minute's change in log odds, jumps left out
    swing: float  # the same in probability, at the price now
    move: float  # the change in probability over the last minute in which there was one
    jump_probability: float  # of that move


@dataclass(frozen=True, slots=True, kw_only=True)
class JumpFilter:
    """Immutable: `after` returns the next state."""

    belief: tuple[float, ...] = (1 / len(LEVELS),) * len(LEVELS)
    step: int = 0  # the minute that is open
    opened_at: float | None = None  # the probability as that minute began
    latest: float | None = None
    moves: int = 0
    moved_step: int = 0
    moving_share: float = 1.0
    move: float = 0.0
    jump_probability: float = 0.0

    def after(self, ts_ns: int, probability: float) -> "JumpFilter":
        """Take a price. Prices must come in time order."""
        step, probability = ts_ns // STEP_NS, min(max(probability, _LEAST), 1 - _LEAST)
        if self.latest is None:
            return replace(self, step=step, moved_step=step - 1, opened_at=probability, latest=probability)
        if step > self.step:
            return replace(self._closed(), step=step, latest=probability)
        return self if probability == self.latest else replace(self, latest=probability)

    def action(self) -> PriceAction | None:
        """The open minute counts as far as it has gone, so a goal shows at once. None until a few moves are seen."""
        now = self._closed()
        if now.latest is None or now.moves < MOVES_NEEDED:
            return None
        share = now.moving_share * _MEMORY ** max(now.step - now.moved_step - 1, 0)
        level = exp(sum(chance * log(level) for chance, level in zip(now.belief, LEVELS, strict=True)))
        volatility = level * sqrt(share)
        return PriceAction(volatility, volatility * now.latest * (1 - now.latest), now.move, now.jump_probability)

    def _closed(self) -> "JumpFilter":
        """The state if the open minute ended now. A price that stood still is no evidence of the size of its moves."""
        before, after = self.opened_at, self.latest
        if before is None or after is None or abs(after - before) < 1e-9:
            return self
        change = log(after / (1 - after)) - log(before / (1 - before))
        middle = (before + after) / 2
        noise = (GRAIN / (middle * (1 - middle))) ** 2
        belief, jumped = [], 0.0
        for chance, level in zip(_drifted(self.belief), LEVELS, strict=True):
            variance = level**2 + noise
            jump = JUMP_RATE * _density(change, variance + max(JUMP_SIZE, JUMP_MULTIPLE * level) ** 2)
            belief.append(chance * ((1 - JUMP_RATE) * _density(change, variance) + jump))
            jumped += chance * jump
        total = sum(belief)
        return replace(
            self,
            belief=tuple(chance / total for chance in belief),
            opened_at=after,
            moves=self.moves + 1,
            moved_step=self.step,
            moving_share=self.moving_share * _MEMORY ** (self.step - self.moved_step) + 1 - _MEMORY,
            move=after - before,
            jump_probability=jumped / total,
        )


def _drifted(belief: tuple[float, ...]) -> list[float]:
    below, above = (belief[0], *belief[:-1]), (*belief[1:], belief[-1])
    return [(1 - 2 * SWITCH) * own + SWITCH * (low + high) for low, own, high in zip(below, belief, above, strict=True)]


def _density(change: float, variance: float) -> float:
    """The normal density, less its constant."""
    return exp(-(change**2) / variance / 2) / sqrt(variance)
