"""Multinomial logistic regression with a ridge penalty."""

from typing import Final

import numpy as np
from msgspec import Struct

from models.decorrelation import probabilities
from models.outcomes import Array
from models.prematch.features import Inputs
from models.prematch.learners.training import TrainingData, centre_and_scale

RIDGE: Final = 100.0


class Logistic(Struct, frozen=True, tag="logistic"):
    weights: list[list[float]]  # [features, outcomes]
    bias: list[float]

    def logits(self, inputs: Inputs) -> Array:
        logits: Array = inputs.table @ np.array(self.weights) + np.array(self.bias)
        return logits


def train(training: TrainingData) -> Logistic:
    from scipy.optimize import minimize  # a saved model is read on the tick path, which does without scipy

    centre, scale = centre_and_scale(training.inputs.table)
    design = np.column_stack(((training.inputs.table - centre) / scale, np.ones(len(training.weight))))
    # The loss flattens by 1 - γ, and the penalty with it, so that γ changes only the pull away from the market.
    ridge = np.append(np.full(len(centre), RIDGE * training.flattening), 1e-6)[:, None]
    weights = np.zeros((design.shape[1], training.happened.shape[1]))
    weights[-1] = training.base_logits()
    # The curvature changes slowly, so in units of its first value L-BFGS needs only a few steps.
    basis = np.linalg.inv(np.linalg.cholesky(_curvature(weights, design, ridge, training))).T

    def moved(step: Array) -> Array:
        return weights + (basis @ step).reshape(weights.T.shape).T

    def loss(step: Array) -> tuple[float, Array]:
        value, gradient = objective(moved(step), design, ridge, training)
        return value, gradient.T.ravel() @ basis

    weights = moved(
        minimize(loss, np.zeros(weights.size), jac=True, method="L-BFGS-B", options={"gtol": 2e-3, "ftol": 0}).x
    )
    slopes = weights[:-1] / scale[:, None]
    return Logistic(slopes.tolist(), (weights[-1] - centre @ slopes).tolist())


def objective(weights: Array, design: Array, ridge: Array, training: TrainingData) -> tuple[float, Array]:
    """The penalised loss and its gradient."""
    logits = _logits(weights, design)
    value = training.loss(logits) + float((ridge * weights**2).sum()) / 2
    return value, design.T @ training.derivatives(logits)[0] + ridge * weights


def _logits(weights: Array, design: Array) -> Array:
    """Laid out by column, which makes sums across two or three outcomes several times quicker."""
    return (weights.T @ design.T).T


def _curvature(weights: Array, design: Array, ridge: Array, training: TrainingData) -> Array:
    chances = probabilities(training.inputs.shifted(_logits(weights, design)))
    outcomes, squares = chances.shape[1], (chances**2).sum(axis=1)
    bend = 2 * training.flattening * training.weight
    blocks = np.empty((outcomes, len(weights), outcomes, len(weights)))
    for i, j in zip(*np.triu_indices(outcomes), strict=True):
        a, b = chances[:, i], chances[:, j]
        blocks[i, :, j] = blocks[j, :, i] = design.T @ (design * (bend * a * b * ((i == j) - a - b + squares))[:, None])
    curvature: Array = blocks.reshape(weights.size, -1) + np.diag(np.tile(ridge[:, 0], outcomes))
    return curvature
