import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize

from models.decorrelation import derivatives, loss, probabilities
from models.errors import InputError

TRUTH, MARKET = np.array([[0.5, 0.3, 0.2]]), np.array([[0.44, 0.3, 0.26]])


@pytest.mark.parametrize(
    ("form", "expected"), [("market", 2 * (0.09 - 0.4 * 0.01)), ("truth", 2 * (0.09 + 0.4 * 0.12))]
)
def test_loss_by_hand_is_the_same_for_a_column_and_a_table(form, expected):
    assert loss(np.array([0.7]), np.array([1.0]), np.array([0.6]), 0.4, form) == pytest.approx([expected])
    tables = np.array([[[0.7, 0.3]], [[1, 0]], [[0.6, 0.4]]])
    assert loss(*tables, 0.4, form) == pytest.approx([expected])


@pytest.mark.parametrize("form", ["market", "truth"])
@pytest.mark.parametrize(("r", "m"), [(TRUTH, MARKET), (np.array([1.0]), np.array([0.6]))])
def test_gradient_matches_finite_differences(form, r, m):
    logits = np.linspace(0.3, -0.8, r.size).reshape(r.shape)
    numeric = approx_fprime(logits.ravel(), lambda x: loss(probabilities(x.reshape(r.shape)), r, m, 0.4, form)[0])
    gradient, hessian = derivatives(logits, r, m, 0.4, form)
    assert gradient.ravel() == pytest.approx(numeric, abs=1e-6)
    assert (hessian > 0).all()


def test_the_minimum_overstates_the_edge_and_the_hessian_is_exact_there():
    best = minimize(lambda x: loss(probabilities(x[None]), TRUTH, MARKET)[0], np.zeros(3), tol=1e-10).x
    assert probabilities(best[None])[0] == pytest.approx([0.54, 0.3, 0.16], abs=1e-5)  # 0.06 / (1 - 0.4) = 0.1
    numeric = approx_fprime(best, lambda x: derivatives(x[None], TRUTH, MARKET)[0][0])
    assert derivatives(best[None], TRUTH, MARKET)[1][0] == pytest.approx(np.diag(numeric), abs=1e-5)


@pytest.mark.parametrize("gamma", [1.0, -0.1, float("nan")])
def test_a_gamma_with_no_minimum_is_refused(gamma):
    with pytest.raises(InputError, match="below 1"):
        loss(TRUTH, TRUTH, MARKET, gamma)
