"""A training set with its loss."""

from dataclasses import dataclass

import numpy as np

from models import decorrelation
from models.outcomes import Array
from models.prematch.features import Inputs
from models.prematch.games import Whole


@dataclass(frozen=True, slots=True, kw_only=True)
class Lesson:
    inputs: Inputs
    happened: Array  # [games, outcomes], 1 for the result
    market: Array  # the market's chances; ignored where γ is 0
    weight: Array  # [games]
    gamma: float = 0.0
    seed: int = 0

    def loss(self, logits: Array, rows: Whole | slice = slice(None)) -> float:
        """The weighted sum of the decorrelation loss."""
        chances = decorrelation.probabilities(self.inputs.shifted(logits, rows))
        return float(
            self.weight[rows] @ decorrelation.loss(chances, self.happened[rows], self.market[rows], self.gamma)
        )

    def derivatives(self, logits: Array, rows: Whole | slice = slice(None)) -> tuple[Array, Array]:
        """The gradient of `loss` in the logits, and a positive diagonal for its Hessian."""
        logits = self.inputs.shifted(logits, rows)
        gradient, hessian = decorrelation.derivatives(logits, self.happened[rows], self.market[rows], self.gamma)
        weight = self.weight[rows, None]
        return gradient * weight, hessian * weight

    def base_logits(self) -> Array:
        """The forecast that knows only how often each outcome happens, or only the offset."""
        if self.inputs.offset is not None:
            return np.zeros(self.happened.shape[1])
        logs: Array = np.log(self.weight @ self.happened + 1)
        return logs - float(logs.mean())


def centre_and_scale(values: Array) -> tuple[Array, Array]:
    """Each column's mean and standard deviation, the latter 1 for a constant."""
    spread = values.std(axis=0)
    return values.mean(axis=0), np.where(spread > 1e-9, spread, 1.0)
