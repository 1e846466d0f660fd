"""The leading singular vectors of a matrix, from its smaller Gram matrix."""

import numpy as np

from nmfx.factor.loop import Array

# A Gram matrix keeps half the digits, so smaller singular values than this share are rounding.
_NEGLIGIBLE = 1e-6


def principal_axes(X: Array, count: int) -> tuple[Array, Array]:
    """Up to `count` right singular vectors of X (n, d) as columns (d, r), and their singular values (r,).

    There are fewer where X has a lower rank. Each one's largest entry is positive.
    """
    is_wide = len(X) < X.shape[1]
    squares, vectors = _top_eigenpairs(X @ X.T if is_wide else X.T @ X, count)
    kept = squares > _NEGLIGIBLE**2 * squares.max(initial=0)
    values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    axes = (vectors.T @ X).T / values if is_wide else vectors
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(values))]), values


def _top_eigenpairs(gram: Array, count: int) -> tuple[Array, Array]:
    size = len(gram)
    if size > max(8 * count, 200):
        from scipy.linalg import eigh

        values, vectors = eigh(gram, subset_by_index=(size - count, size - 1), check_finite=False)
    else:
        values, vectors = np.linalg.eigh(gram)
    return values[::-1][:count], vectors[:, ::-1][:, :count]
