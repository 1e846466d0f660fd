"""The leading singular vectors of a matrix, from its smaller Gram matrix."""

import numpy as np

from nmfx.factor.loop import Array

# A Gram matrix keeps half the digits, so smaller singular values than this share are rounding.
_NEGLIGIBLE = 1e-6


def principal_scores(X: Array, count: int) -> Array:
    """The first `count` columns of U S, where X = U S Vᵀ, or fewer if X has a lower rank."""
    is_wide = len(X) < X.shape[1]
    squares, vectors = _top_eigenpairs(X @ X.T if is_wide else X.T @ X, count)
    kept = squares > _NEGLIGIBLE**2 * squares.max(initial=0)
    return vectors[:, kept] * np.sqrt(squares[kept]) if is_wide else X @ vectors[:, kept]


def principal_axes(X: Array, scores: Array) -> Array:
    """The columns of V that go with these columns of U S."""
    return X.T @ (scores / (scores**2).sum(axis=0))


def _top_eigenpairs(gram: Array, count: int) -> tuple[Array, Array]:
    size = len(gram)
    if size > max(8 * count, 200):
        from scipy.linalg import eigh

        values, vectors = eigh(gram, subset_by_index=(size - count, size - 1), check_finite=False)
    else:
        values, vectors = np.linalg.eigh(gram)
    return values[::-1][:count], vectors[:, ::-1][:, :count]
