"""Multinomial logistic regression with a ridge penalty, fitted by damped Gauss-Newton steps."""

from typing import Final

import numpy as np
from msgspec import Struct

from models.decorrelation import probabilities
from models.outcomes import Array
from models.prematch.features import Inputs
from models.prematch.learners.lesson import Lesson, centre_and_scale

RIDGE: Final = 100.0


class Logistic(Struct, frozen=True, tag="logistic"):
    weights: list[list[float]]  # [features, outcomes]
    bias: list[float]

    def logits(self, inputs: Inputs) -> Array:
        logits: Array = inputs.table @ np.array(self.weights) + np.array(self.bias)
        return logits


def train(lesson: Lesson) -> Logistic:
    centre, scale = centre_and_scale(lesson.inputs.table)
    design = np.column_stack(((lesson.inputs.table - centre) / scale, np.ones(len(lesson.weight))))
    # The loss flattens by 1 - γ, and the penalty with it, so that γ changes only the pull away from the market.
    ridge = np.append(np.full(len(centre), RIDGE * (1 - lesson.gamma)), 1e-6)[:, None]
    weights = np.zeros((design.shape[1], lesson.happened.shape[1]))
    weights[-1] = lesson.base_logits()
    value, gradient = objective(weights, design, ridge, lesson)
    for iteration in range(60):
        if iteration % 3 == 0:  # the curvature changes slowly, and costs more than all the rest
            inverse = np.linalg.inv(_curvature(weights, design, ridge, lesson))
        step = (inverse @ gradient.T.ravel()).reshape(weights.T.shape).T
        if float((step * gradient).sum()) < 1e-4:
            break
        for size in 0.5 ** np.arange(12):
            new_value, new_gradient = objective(weights - size * step, design, ridge, lesson)
            if new_value < value:
                weights, value, gradient = weights - size * step, new_value, new_gradient
                break
    slopes = weights[:-1] / scale[:, None]
    return Logistic(slopes.tolist(), (weights[-1] - centre @ slopes).tolist())


def objective(weights: Array, design: Array, ridge: Array, lesson: Lesson) -> tuple[float, Array]:
    """The penalised loss and its gradient."""
    logits = _logits(weights, design)
    value = lesson.loss(logits) + float((ridge * weights**2).sum()) / 2
    return value, design.T @ lesson.derivatives(logits)[0] + ridge * weights


def _logits(weights: Array, design: Array) -> Array:
    """Laid out by column, which makes sums across two or three outcomes several times quicker."""
    return (weights.T @ design.T).T


def _curvature(weights: Array, design: Array, ridge: Array, lesson: Lesson) -> Array:
    chances = probabilities(lesson.inputs.shifted(_logits(weights, design)))
    outcomes, squares = chances.shape[1], (chances**2).sum(axis=1)
    bend = 2 * (1 - lesson.gamma) * lesson.weight
    blocks = np.empty((outcomes, len(weights), outcomes, len(weights)))
    for i, j in zip(*np.triu_indices(outcomes), strict=True):
        a, b = chances[:, i], chances[:, j]
        blocks[i, :, j] = blocks[j, :, i] = design.T @ (design * (bend * a * b * ((i == j) - a - b + squares))[:, None])
    curvature: Array = blocks.reshape(weights.size, -1) + np.diag(np.tile(ridge[:, 0], outcomes))
    return curvature
