"""A truncated SVD by a randomized range finder (Halko, Martinsson and Tropp 2011)."""

import numpy as np

from nmfx.factor.loop import Array
from nmfx.factor.matrix import Matrix, Sketch

_POWER_ITERATIONS = 2


def sketch(A: Matrix, size: int, rng: np.random.Generator) -> Sketch:
    """A ≈ UᵀV, whose rows are the leading singular vectors. Those of the long side carry the values."""
    m, n = A.shape
    to_long, to_short = (A.left, A.right) if m <= n else (A.right, A.left)
    if A.has_missing:
        _impute_means(A)
    Q = rng.random((min(size, m, n), min(m, n)), np.float32).astype(A.dtype, copy=False) - 0.5
    for _ in range(_POWER_ITERATIONS):
        Q = _orthonormal(to_short(to_long(Q)))
    # Going by the Gram matrix loses digits, which a second pass wins back.
    Q = _orthonormal(Q)
    Y = to_long(Q)
    rotation = np.linalg.eigh(Y @ Y.T)[1].T[::-1].copy()
    Q, Y = rotation @ Q, rotation @ Y
    return Sketch(Q, Y, A.square) if m <= n else Sketch(Y, Q, A.square)


def _orthonormal(X: Array) -> Array:
    """Orthonormal rows with the span of X's. Those beyond its rank are zero."""
    precise = X.astype(np.float64, copy=False)
    values, vectors = np.linalg.eigh(precise @ precise.T)
    lengths = np.sqrt(np.where(values > 1e-14 * values[-1], values, np.inf))
    return ((vectors / lengths).T @ precise).astype(X.dtype, copy=False)


def _impute_means(A: Matrix) -> None:
    """Let a missing entry be its row's mean × its column's mean / the mean of all."""
    ones_m, ones_n = (np.ones((1, side), A.dtype) for side in A.shape)
    A.impute(ones_m, 0 * ones_n)
    row_sums, column_sums = A.right(ones_n), A.left(ones_m)
    # With 1 in every gap, the sums grow by the number of gaps.
    A.impute(ones_m, ones_n)
    row_counts = np.maximum(A.shape[1] - (A.right(ones_n) - row_sums), 1)
    column_counts = np.maximum(A.shape[0] - (A.left(ones_m) - column_sums), 1)
    mean = row_sums.sum() / row_counts.sum()
    A.impute(row_sums / row_counts, column_sums / column_counts / (mean or 1))
