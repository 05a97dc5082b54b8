"""A training set with its loss."""

from dataclasses import dataclass

import numpy as np

from models import decorrelation
from models.outcomes import Array
from models.prematch.features import Inputs
from models.prematch.games import Whole
from models.prematch.learners.calibration import calibration_penalty


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainingData:
    """Games to learn from, and the loss to minimise on them."""

    inputs: Inputs
    happened: Array  # [games, outcomes], 1 for the result; with the "truth" form, the true chances
    market: Array  # the market's chances; ignored where γ is 0
    weight: Array  # [games]
    gamma: float = 0.0
    form: decorrelation.Form = "market"
    penalty: float = 0.0  # on calibration error
    seed: int = 0

    @property
    def flattening(self) -> float:
        """The loss's curvature, as a share of what it is with γ = 0."""
        return 1 - self.gamma if self.form == "market" else 1.0

    def loss(self, logits: Array, rows: Whole | slice = slice(None)) -> float:
        """The weighted sum of the decorrelation loss, with the calibration penalty."""
        chances = decorrelation.probabilities(self.inputs.shifted(logits, rows))
        happened, weight = self.happened[rows], self.weight[rows]
        total = float(weight @ decorrelation.loss(chances, happened, self.market[rows], self.gamma, self.form))
        if self.penalty:
            total += self.penalty * calibration_penalty(chances, happened, weight)[0]
        return total

    def derivatives(self, logits: Array, rows: Whole | slice = slice(None)) -> tuple[Array, Array]:
        """The gradient of `loss` in the logits, and a positive diagonal for its Hessian."""
        logits = self.inputs.shifted(logits, rows)
        happened, weight = self.happened[rows], self.weight[rows]
        gradient, hessian = decorrelation.derivatives(logits, happened, self.market[rows], self.gamma, self.form)
        gradient, hessian = gradient * weight[:, None], hessian * weight[:, None]
        if self.penalty:
            gradient += self.penalty * calibration_penalty(decorrelation.probabilities(logits), happened, weight)[1]
        return gradient, hessian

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
