import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InputError, NoEstimate
from models.prices.batch import remove_overrounds
from models.prices.overround import METHODS, remove_overround

books = st.lists(st.floats(1.001, 1000) | st.floats(1.01, 5), min_size=2, max_size=25)


@pytest.mark.parametrize(
    ("odds", "method", "expected"),
    [
        ([1.5, 4.2, 7.0], "proportional", [0.63636, 0.22727, 0.13636]),
        ([1.5, 4.2, 7.0], "additive", [0.65079, 0.22222, 0.12698]),
        ([1.5, 4.2, 7.0], "power", [0.65185, 0.21989, 0.12825]),
        ([1.5, 4.2, 7.0], "shin", [0.64710, 0.22344, 0.12946]),
        ([1.5, 4.2, 7.0], "odds-ratio", [0.64606, 0.22191, 0.13203]),
        ([1.04, 12, 101], "proportional", [0.911607, 0.079006, 0.009387]),
        ([1.04, 12, 101], "power", [0.952144, 0.044737, 0.003118]),
        ([2.10, 3.80, 4.20], "proportional", [0.487179, 0.269231, 0.243590]),
        ([1.01, 1000, 1000], "proportional", [0.997984, 0.001008, 0.001008]),
    ],
)
def test_known_values(odds, method, expected):
    assert remove_overround(odds, method).probabilities == pytest.approx(expected, abs=6e-6)


@pytest.mark.parametrize(
    ("odds", "margin"),
    [([2.55, 11 / 7], 0.0285), ([1.04, 12, 101], 0.0548), ([2.10, 3.80, 4.20], -0.0226), ([1.01, 1000, 1000], -0.0079)],
)
def test_the_default_is_power_and_reports_the_margin(odds, margin):
    book = remove_overround(odds)
    assert (book.method, book.margin) == ("power", pytest.approx(margin, abs=5e-5))


def test_additive_refuses_a_negative_probability():
    with pytest.raises(NoEstimate, match=r"101.*-0\.008357"):
        remove_overround([1.04, 12, 101], "additive")


def test_shin_does_not_apply_to_an_underround_book():
    with pytest.raises(NoEstimate, match=r"does not apply.*-2\.26%"):
        remove_overround([2.10, 3.80, 4.20], "shin")


@pytest.mark.parametrize("odds", [[2.0], [1.0, 3.0], [float("nan"), 2.0], [float("inf"), 2.0]])
def test_bad_books_are_refused(odds):
    with pytest.raises(InputError):
        remove_overround(odds)


@given(books, st.sampled_from(list(METHODS)))
def test_every_method_gives_ordered_probabilities_or_a_reason(odds, method):
    try:
        p = remove_overround(sorted(odds), method).probabilities
    except NoEstimate:
        assert method in ("additive", "shin")
    else:
        assert sum(p) == pytest.approx(1)
        assert p[-1] >= 0
        assert (np.diff(p) <= 1e-12).all()


@given(books)
def test_each_solver_meets_its_defining_equation(odds):
    q = 1 / np.array(odds)
    p = np.array(remove_overround(odds, "odds-ratio").probabilities)
    assert p / (1 - p) * (1 - q) / q == pytest.approx(p[0] / (1 - p[0]) * (1 - q[0]) / q[0], rel=1e-4)
    p = np.array(remove_overround(odds, "power").probabilities)
    assert p == pytest.approx(q ** (np.log(p.max()) / np.log(q.max())), abs=1e-5)
    if q.sum() > 1.001:
        p = np.array(remove_overround(odds, "shin").probabilities)
        z = (q[0] ** 2 / q.sum() - p[0] ** 2) / (p[0] - p[0] ** 2)
        assert z * p + (1 - z) * p**2 == pytest.approx(q**2 / q.sum(), abs=1e-5)


def test_a_batch_leaves_missing_and_refused_books_empty():
    p = remove_overrounds([[1.5, 4.2, 7.0], [1.04, 12, 101], [2, np.nan, 3], [1.5, 4.2, 7.0]], "additive")
    assert p[0] == pytest.approx([0.65079, 0.22222, 0.12698], abs=1e-5)
    assert np.isnan(p[1:3]).all()
    assert (p[3] == p[0]).all()
    assert np.isnan(remove_overrounds([[np.nan, 2.0]])).all()
