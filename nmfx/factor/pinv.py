"""The pseudo-inverse as MATLAB defines it, by the normal equations wherever they are accurate."""

import numpy as np

from nmfx.factor.loop import Array

# The normal equations lose about log10(cond) digits, so this leaves eight or more.
_WORST_CONDITION = 1e8


def whitener(gram: Array, length: int) -> Array | None:
    """T such that X @ T is an orthonormal basis of X's range, from `gram` = XᵀX alone.

    Then pinv(X) = T Tᵀ Xᵀ. X has `length` rows, and may have zero columns. The result is None where
    the other columns are so near to dependence that only an SVD of X can tell its range.
    """
    norms = np.sqrt(gram.diagonal())
    alive = np.flatnonzero(norms)
    T = np.zeros((len(gram), len(alive)))
    if len(alive) == 0:
        return T
    norms = norms[alive]
    values, vectors = np.linalg.eigh(gram[alive][:, alive] / np.outer(norms, norms))
    if not values[0] * _WORST_CONDITION > values[-1]:
        return None
    least, most = norms.min() * np.sqrt(values[0]), norms.max() * np.sqrt(values[-1])
    if least <= _cutoff(max(length, len(gram)), most):
        return None
    T[alive] = vectors / np.sqrt(values) / norms[:, None]
    return T


def pinv(X: Array) -> Array:
    """The pseudo-inverse by SVD. A zero column of X gives a row that is exactly zero."""
    U, s, Vt = _truncated_svd(X)
    Vt[:, ~X.any(axis=0)] = 0
    return (Vt.T / s) @ U.T


def range_basis(X: Array) -> Array:
    """Orthonormal columns that span the range of X, as many as its rank."""
    T = whitener(X.T @ X, len(X))
    return _truncated_svd(X)[0] if T is None else X @ T


def _truncated_svd(X: Array) -> tuple[Array, Array, Array]:
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    kept = s > _cutoff(max(X.shape), s[0])
    return U[:, kept], s[kept], Vt[kept]


def _cutoff(longer_side: int, largest: float) -> float:
    """Singular values at or below this count as zero. NumPy's default is far smaller."""
    return longer_side * float(np.spacing(largest))
