import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nmfx
from nmfx.factor.loop import Converged, Reached, iterate, never
from nmfx.factor.multiscale import coarsen, multiscale
from nmfx.factor.subspace import residuals
from tests.oracles import brezeale


def test_an_odd_side_keeps_its_last_row_and_column():
    image = np.array([[1.0, 3, 10], [5, 7, 20], [2, 4, 9]])
    small = coarsen(image.reshape(9, 1, order="F"), (3, 3), 1)
    np.testing.assert_array_equal(small.reshape(2, 2, order="F"), [[4, 15], [3, 9]])


@given(st.integers(1, 21), st.integers(1, 21), st.integers(0, 4))
def test_coarsening_is_repeated_averaging(height, width, level):
    A = np.random.default_rng(0).random((height * width, 2))
    np.testing.assert_allclose(
        coarsen(A, (height, width), level), brezeale.coarsen(A, (height, width), level)
    )


def test_both_phases_agree_with_the_paper():
    rng = np.random.default_rng(0)
    A, W0 = 255 * rng.random((18 * 22, 12)), 255 * rng.random((5 * 6, 3))
    options = {"solver": "als", "max_iter": 6, "tol": 0}
    small, full = multiscale(
        A,
        (18, 22),
        2,
        small=lambda coarse: nmfx.factorize(coarse, 3, W0=W0, **options),
        full=lambda start: nmfx.factorize(A, 3, H0=start.H, **options),
    )
    _, H, errors = brezeale.als(brezeale.coarsen(A, (18, 22), 2), 6, W=W0)
    np.testing.assert_allclose(small.errors, errors, rtol=1e-6)
    np.testing.assert_allclose(full.errors, brezeale.als(A, 6, H=H)[2], rtol=1e-6)


class Scripted:
    def __init__(self, *errors):
        self.step = iter(errors).__next__

    def factors(self):
        return None, None


@pytest.mark.parametrize(
    ("stop", "iterations", "outcome"),
    [
        (Converged(0.01), 4, "converged"),
        (Converged(0), 6, "non_finite"),
        (Reached(0.05), 2, "reached_target"),
        (never, 6, "non_finite"),
    ],
)
def test_stop_rules(stop, iterations, outcome):
    fit = iterate(Scripted(0.1, 0.05, 0.045, 0.0452, 0.0452, np.nan, 0), stop, 7)
    assert (fit.iterations, fit.outcome) == (iterations, outcome)


@pytest.mark.parametrize("flaw", ["none", "dead", "dependent", "all zero"])
def test_residuals_are_those_of_least_squares(flaw):
    rng = np.random.default_rng(0)
    W, queries = rng.random((9000, 4)), rng.integers(0, 256, (9000, 11), dtype=np.uint8)
    W[:, 0] = {"none": W[:, 0], "dependent": W[:, 1] + W[:, 2]}.get(flaw, 0)
    W *= flaw != "all zero"
    expected = np.linalg.norm(queries - W @ np.linalg.lstsq(W, queries)[0], axis=0)
    np.testing.assert_allclose(residuals(W, queries), expected, rtol=1e-9)
