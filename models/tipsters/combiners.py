"""Ways to make one pick out of many.

Each takes past picks ([games, tipsters] of +1 home, -1 away, 0 skipped), who won those games, and new picks. It scores
each new game: above 0 for home, below 0 for away.
"""

from collections.abc import Callable
from typing import Final

import numpy as np
from scipy.optimize import minimize

from models.outcomes import Array
from models.prematch.features import Inputs
from models.prematch.learners import logistic as learner
from models.prematch.learners.training import TrainingData

SHRINKAGE: Final = 0.1  # of LDA's covariance toward its mean variance, as tipsters often copy one another
SVM_COST: Final = 0.1  # low, as results are mostly luck and a close fit would learn it
LANDMARKS: Final = 300  # past games on which the Gaussian kernel is built (Nyström's method)
MEMORY: Final = 5000  # the latest games among which neighbours are sought


def majority(past: Array, winner: Array, new: Array) -> Array:
    return np.asarray(new.sum(axis=1))


def lda(past: Array, winner: Array, new: Array) -> Array:
    home, away = past[winner > 0].mean(axis=0), past[winner < 0].mean(axis=0)
    within = past - np.where(winner[:, None] > 0, home, away)
    covariance = within.T @ within / len(past)
    ridge = SHRINKAGE * np.trace(covariance) / len(covariance) + 1e-9
    weights = np.linalg.solve((1 - SHRINKAGE) * covariance + ridge * np.eye(len(covariance)), home - away)
    return np.asarray((new - (home + away) / 2) @ weights + _prior(winner))


def naive_bayes(past: Array, winner: Array, new: Array) -> Array:
    """A skipped game says nothing. Counts start at one (Laplace)."""
    score = np.full(len(new), _prior(winner))
    for side in (1, -1):
        games = past[winner == side]
        for pick in (1, -1):
            score += side * (new == pick) @ np.log(((games == pick).sum(axis=0) + 1) / ((games != 0).sum(axis=0) + 2))
    return score


def logistic(past: Array, winner: Array, new: Array) -> Array:
    happened = np.column_stack((winner > 0, winner < 0)).astype(np.float64)
    model = learner.train(
        TrainingData(inputs=Inputs(past), happened=happened, market=happened, weight=np.ones(len(past)))
    )
    return np.asarray(model.logits(Inputs(new)) @ np.array([1.0, -1.0]))


def weighted_knn(past: Array, winner: Array, new: Array) -> Array:
    """The √n nearest past games vote, with all that tie with them, and the nearer count for more."""
    past, winner = past[-MEMORY:], winner[-MEMORY:]
    k, scores = int(np.sqrt(len(past))) - 1, []
    for batch in np.array_split(new, 1 + len(new) // 500):
        distances = np.sqrt(_squared_distances(batch, past))
        near = distances <= np.partition(distances, k, axis=1)[:, k, None]
        scores.append(near / (1 + distances) @ winner)
    return np.concatenate(scores)


def linear_svm(past: Array, winner: Array, new: Array) -> Array:
    """Squared hinge loss, with a ridge penalty."""
    design = np.column_stack((past, np.ones(len(past)))) * winner[:, None]

    def loss(weights: Array) -> tuple[float, Array]:
        short = np.maximum(1 - design @ weights, 0)
        return SVM_COST * float(short @ short) + float(weights @ weights) / 2, weights - 2 * SVM_COST * short @ design

    weights = minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x
    return np.asarray(new @ weights[:-1] + weights[-1])


def gaussian_svm(past: Array, winner: Array, new: Array) -> Array:
    distinct = np.array(list({row.tobytes(): row for row in past + 0.0}.values()))  # adding 0 makes -0.0 equal 0.0
    landmarks = distinct[:: 1 + (len(distinct) - 1) // LANDMARKS]
    width = max(past.shape[1] * float(past.var()), 1e-9)
    among, before, after = (np.exp(-_squared_distances(rows, landmarks) / width) for rows in (landmarks, past, new))
    values, vectors = np.linalg.eigh(among)
    basis = vectors / np.sqrt(np.maximum(values, 1e-8))
    return linear_svm(before @ basis, winner, after @ basis)


def _prior(winner: Array) -> float:
    return float(np.log((winner > 0).sum() / (winner < 0).sum()))


def _squared_distances(these: Array, those: Array) -> Array:
    return np.asarray((these**2).sum(axis=1)[:, None] + (those**2).sum(axis=1) - 2 * these @ those.T)


COMBINERS: Final[dict[str, Callable[[Array, Array, Array], Array]]] = {
    "majority": majority,
    "lda": lda,
    "naive-bayes": naive_bayes,
    "logistic": logistic,
    "weighted-knn": weighted_knn,
    "linear-svm": linear_svm,
    "gaussian-svm": gaussian_svm,
}
