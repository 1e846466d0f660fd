import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import nnls

import nmfx
from tests.oracles.planted import planted, with_gaps

A, W, _ = planted(50, 30, 4, noise=0.3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("gaps", [0, 0.7])
def test_each_column_is_the_nonnegative_least_squares_of_its_known_rows(form, gaps):
    X = with_gaps(A, gaps)
    expected = np.array([nnls(W[~np.isnan(x)], x[~np.isnan(x)])[0] for x in X.T]).T
    np.testing.assert_allclose(nmfx.project(form(X), W), expected, atol=1e-8)


@pytest.mark.parametrize(("of_A", "of_W"), [(1, 1), (1e18, 1), (1e-18, 1e9)])
@pytest.mark.parametrize("loss", ["frobenius", "kl"])
def test_a_penalized_projection_meets_the_conditions_for_a_minimum(loss, of_A, of_W):
    X, parts = of_A * A, of_W * (W + 0.01)
    unit = of_W * (of_A if loss == "frobenius" else 1)
    l1, l2 = 2 * unit, 0.5 * unit * of_W / of_A
    H = nmfx.project(X, parts, loss=loss, l1=l1, l2=l2)
    slope = parts.T @ (parts @ H - X if loss == "frobenius" else 1 - X / (parts @ H)) + l1 + l2 * H
    assert np.abs(slope * H).max() < 1e-4 * unit * H.max()
    assert slope.min() > -1e-3 * unit


def test_a_zero_part_and_a_wholly_missing_column_get_zeros():
    X = A.copy()
    X[:, 2] = np.nan
    H = nmfx.project(X, W * [1, 0, 1, 1])
    assert not H[1].any()
    assert not H[:, 2].any()
    assert H[0].any()


def test_other_rows_than_the_fits_are_refused():
    with pytest.raises(nmfx.InputError, match="has 30 rows, but the fit's W has 50"):
        nmfx.project(A.T, W)
