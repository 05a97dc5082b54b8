"""Maximum likelihood for the coefficients of `tilt`."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from models.forecast.parameters import Terms
from models.forecast.tilt import Piece
from models.outcomes import Array

_BLOCK: Final = 1000  # states held in one padded array
_NEGLIGIBLE: Final = 1e-8  # an outcome this unlikely is left out; if it happened, the state was a data fault
_RIDGE: Final = 0.25  # each coefficient's prior has a standard deviation of 2


class _Block(NamedTuple):
    base: NDArray[np.float32]  # [states, outcomes], the one that happened first
    shapes: NDArray[np.float32]  # [states, shapes, outcomes], less each shape's value at what happened
    features: Array  # [states, terms]


def fit_coefficients(seen: Iterable[tuple[Piece, int]], games: int, start: Terms, start_games: float = 0) -> Terms:
    """Fit one kind of piece to the outcomes that followed. `start` counts as `start_games` games of evidence.

    The states of a game share its result, so all of them together count as about two observations.
    """
    possible = ((piece, outcome) for piece, outcome in seen if piece.base[outcome] > _NEGLIGIBLE)
    first = next(possible, None)
    if first is None:
        return {}
    layout = first[0].features
    names = [(shape, name) for shape, features in layout.items() for name in features]
    owner = np.array([list(layout).index(shape) for shape, _ in names])
    blocks = [_block([first]), *_blocks(possible)]
    scale = min(2 * games / sum(len(block.base) for block in blocks), 1.0)

    centre = np.array([start.get(shape, {}).get(name, 0.0) for shape, name in names])
    at_centre = _derivatives(blocks, owner, centre, scale)
    _, _, hessian = at_centre
    precision = hessian * start_games / games + _RIDGE * np.eye(len(names))
    errors = np.linalg.inv(np.linalg.cholesky(hessian + precision)).T  # the search is in units of standard errors

    @lru_cache(maxsize=1)  # the optimiser asks for the three separately
    def penalised(step: tuple[float, ...]) -> tuple[float, Array, Array]:
        moved = errors @ step
        loss, gradient, hessian = _derivatives(blocks, owner, centre + moved, scale) if any(step) else at_centre
        pull = precision @ moved
        return loss + float(moved @ pull) / 2, (gradient + pull) @ errors, errors.T @ (hessian + precision) @ errors

    found = minimize(  # type: ignore[call-overload]  # the stubs lack this method's options
        lambda step: penalised(tuple(step))[:2],
        np.zeros(len(names)),
        jac=True,
        hess=lambda step: penalised(tuple(step))[2],
        method="trust-exact",
        options={"gtol": 0.1, "initial_trust_radius": 100.0, "maxiter": 40},
    )
    theta = centre + errors @ found.x
    fitted: Terms = {shape: {} for shape in layout}
    for (shape, name), value in zip(names, theta, strict=True):
        fitted[shape][name] = round(float(value), 4)
    return fitted


def _blocks(seen: Iterator[tuple[Piece, int]]) -> Iterator[_Block]:
    while rows := list(islice(seen, _BLOCK)):
        yield _block(rows)


def _block(rows: list[tuple[Piece, int]]) -> _Block:
    bases = np.array([piece.base for piece, _ in rows])
    ranks = bases.copy()
    ranks[np.arange(len(rows)), [outcome for _, outcome in rows]] = np.inf
    kept = np.argsort(-ranks, axis=1)[:, : (bases > _NEGLIGIBLE).sum(axis=1).max()]
    shapes = np.array([piece.shapes[:, columns] for (piece, _), columns in zip(rows, kept, strict=True)], np.float32)
    features = [[value for terms in piece.features.values() for value in terms.values()] for piece, _ in rows]
    base = np.take_along_axis(bases * (bases > _NEGLIGIBLE), kept, axis=1).astype(np.float32)
    return _Block(base, shapes - shapes[:, :, :1], np.array(features, dtype=np.float64))


def _derivatives(
    blocks: list[_Block], owner: NDArray[np.intp], theta: Array, scale: float
) -> tuple[float, Array, Array]:
    """The negative log likelihood, its gradient (the shapes' means) and its Hessian (their covariances)."""
    loss, gradient, hessian = 0.0, np.zeros(len(theta)), np.zeros((len(theta), len(theta)))
    spread = np.eye(owner.max() + 1)[owner]
    for base, shapes, features in blocks:
        dials = ((features * theta) @ spread).astype(np.float32)
        chances = base * np.exp((dials[:, None, :] @ shapes)[:, 0].clip(-60, 60))
        chances /= chances.sum(axis=1, keepdims=True)
        weighted = shapes * chances[:, None, :]
        means = weighted.sum(axis=2, dtype=np.float64)
        covariances = weighted @ shapes.transpose(0, 2, 1) - means[:, :, None] * means[:, None, :]
        loss -= float(np.log(np.maximum(chances[:, 0], 1e-37), dtype=np.float64).sum())
        gradient += (features * means[:, owner]).sum(axis=0)
        for shape in range(spread.shape[1]):
            hessian[owner == shape] += features[:, owner == shape].T @ (features * covariances[:, shape, owner])
    return loss * scale, gradient * scale, hessian * scale
