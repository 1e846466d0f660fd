import numpy as np
import pytest

from nmfx.factor import robust
from nmfx.factor.order_statistics import median, spread


@pytest.mark.parametrize("rows", range(1, 42))
def test_median_is_the_lower_middle_of_a_sort(rows):
    A = np.random.default_rng(rows).normal(size=(rows, 300)).astype(np.float32)
    np.testing.assert_array_equal(median(A), np.sort(A, axis=0)[(rows - 1) // 2])


@pytest.mark.parametrize("sigma", [3, 20, 90])
def test_spread_is_the_two_thirds_quantile(sigma):
    residual = np.random.default_rng(0).normal(0, sigma, 3000).astype(np.float32)
    assert spread(residual) == pytest.approx(np.quantile(np.abs(residual), 2 / 3), abs=0.25)


def planted(rank):
    """Rows that are each one of `rank` pictures in some light, and the same with a tenth spoiled."""
    rng = np.random.default_rng(rank)
    L = rng.uniform(0.7, 1, (39, 1)) * rng.uniform(30, 220, (rank, 1500))[np.arange(39) % rank]
    A = np.where(rng.random(L.shape) < 0.1, rng.uniform(0, 255, L.shape), L + rng.normal(0, 2, L.shape))
    return L, A.astype(np.float32)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_planted_matrix_comes_back_at_its_own_rank(rank):
    L, A = planted(rank)
    weights = robust.learn_weights(A[:, :700].copy(), 4)
    assert weights.W.shape == (39, rank)
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    error = np.abs(weights.W @ robust.fit_columns(A, weights) - L).mean()
    assert error < 1.5 < np.abs(U[:, :rank] * s[:rank] @ Vt[:rank] - L).mean() / 2


def test_a_row_is_fitted_past_a_large_object():
    H = np.random.default_rng(0).uniform(20, 100, (2, 2000)).astype(np.float32)
    a = np.float32([0.9, 0.4]) @ H
    a[:500] = 255
    w = robust.fit_row(a, H, np.ascontiguousarray(np.linalg.pinv(H).T))
    np.testing.assert_allclose(w, [0.9, 0.4], atol=0.02)
