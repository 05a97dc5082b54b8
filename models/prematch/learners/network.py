"""Hubáček and Šír's convolutional network.

One filter of ten weights slides across each side's box-score columns and sums its top ten players into a team. Dense
layers turn the two teams, and the table of other features, into the outcome.
"""

from itertools import pairwise
from typing import Final

import numpy as np
from msgspec import Struct

from models.errors import InputError
from models.outcomes import Array
from models.prematch.features import TOP_PLAYERS, Inputs
from models.prematch.games import Whole
from models.prematch.learners.training import TrainingData, centre_and_scale

HIDDEN: Final = (32, 16)
STEPS: Final = 600
BATCH: Final = 256
RATE: Final = 0.01
RIDGE: Final = 8.0


class Network(Struct, frozen=True, tag="network"):
    filter: list[float]
    layers: list[list[list[float]]]  # each [inputs and a last row of biases, outputs]
    scaling: list[list[float]]  # centre and scale of the table, then of the players' columns

    def logits(self, inputs: Inputs) -> Array:
        parameters = [np.array(self.filter), *map(np.array, self.layers)]
        return _forward(parameters, *_scaled(inputs, [np.array(row) for row in self.scaling]))[-1]


def train(training: TrainingData) -> Network:
    """Adam on mini-batches, with a rate that falls to zero."""
    rows = _players(training.inputs)
    scaling = [*centre_and_scale(training.inputs.table), *centre_and_scale(rows.reshape(-1, rows.shape[-1]))]
    table, players = _scaled(training.inputs, scaling)
    random = np.random.default_rng(training.seed)
    sizes = (2 * players.shape[-1] + table.shape[1], *HIDDEN, training.happened.shape[1])
    parameters = [np.full(TOP_PLAYERS, 0.2)] + [random.normal(0, 0.5 / a**0.5, (a + 1, b)) for a, b in pairwise(sizes)]
    means, squares = [np.zeros_like(p) for p in parameters], [np.zeros_like(p) for p in parameters]
    ridge = RIDGE * training.flattening * BATCH / len(table)
    for step in range(1, STEPS + 1):
        batch = random.integers(len(table), size=BATCH)
        rate = RATE * (1 - step / STEPS) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        slopes = gradients(parameters, table[batch], players[batch], training, batch)
        for number, (values, slope, mean, square) in enumerate(zip(parameters, slopes, means, squares, strict=True)):
            if number:
                slope[:-1] += ridge * values[:-1]
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            values -= rate * mean / (np.sqrt(square) + 1e-8)
        parameters[0] *= 0.6 / np.linalg.norm(parameters[0])  # or the filter would grow to undo the penalty
    return Network(parameters[0].tolist(), [p.tolist() for p in parameters[1:]], [row.tolist() for row in scaling])


def gradients(
    parameters: list[Array], table: Array, players: Array, training: TrainingData, rows: Whole
) -> list[Array]:
    """The gradient of the training loss on these rows, in the filter and then in each layer."""
    *signals, logits = _forward(parameters, table, players)
    back, slopes = training.derivatives(logits, rows)[0], []
    for depth in reversed(range(len(signals))):
        slopes.append(np.vstack((signals[depth].T @ back, back.sum(axis=0))))
        back = back @ parameters[depth + 1][:-1].T
        if depth:
            back *= 1 - signals[depth] ** 2
    to_teams = back[:, : 2 * players.shape[-1]].reshape(len(table), 2, -1, 1)
    return [(players @ to_teams).sum(axis=(0, 1, 3)), *reversed(slopes)]


def _forward(parameters: list[Array], table: Array, players: Array) -> list[Array]:
    """What enters each layer, and then the logits."""
    signals = [np.hstack(((parameters[0] @ players).reshape(len(table), -1), table))]
    for layer in parameters[1:]:
        summed = signals[-1] @ layer[:-1] + layer[-1]
        signals.append(summed if layer is parameters[-1] else np.tanh(summed))
    return signals


def _scaled(inputs: Inputs, scaling: list[Array]) -> tuple[Array, Array]:
    return (inputs.table - scaling[0]) / scaling[1], (_players(inputs) - scaling[2]) / scaling[3]


def _players(inputs: Inputs) -> Array:
    if inputs.players is None:
        raise InputError("the network learner needs players' box scores")
    return inputs.players
