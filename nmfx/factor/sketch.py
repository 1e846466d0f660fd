"""A truncated SVD by a randomized range finder (Halko, Martinsson and Tropp 2011), and starts made from it."""

import numpy as np

from nmfx.factor.loop import Array
from nmfx.factor.matrix import Matrix, Sketch
from nmfx.factor.starts import Start


def sketch(A: Matrix, size: int, rng: np.random.Generator, powers: int = 1) -> Sketch:
    """A ≈ UᵀV, whose rows are the leading singular vectors. One of each pair carries the singular value."""
    m, n = A.shape
    to_long, to_short = (A.left, A.right) if m <= n else (A.right, A.left)
    Q = rng.random((min(size, m, n), min(m, n)), np.float32).astype(A.dtype, copy=False) - 0.5
    for _ in range(powers):
        Q = _orthonormal(to_short(to_long(Q)))
    Y = to_long(Q)
    rotation = np.linalg.eigh(Y @ Y.T)[1].T[::-1].copy()
    Q, Y = rotation @ Q, rotation @ Y
    return Sketch(Q, Y, A.square) if m <= n else Sketch(Y, Q, A.square)


def _orthonormal(X: Array) -> Array:
    """Orthonormal rows with the span of X's. Those beyond its rank are zero."""
    wide = X.astype(np.float64)
    values, vectors = np.linalg.eigh(wide @ wide.T)
    lengths = np.sqrt(np.where(values > 1e-14 * values[-1], values, np.inf))
    return ((vectors / lengths).T @ wide).astype(X.dtype, copy=False)


def nndsvd_start(A: Sketch, rank: int, rng: np.random.Generator) -> Start:
    """The stronger sign of each pair of singular vectors (Boutsidis and Gallopoulos 2008)."""
    U, V = A.U[:rank], A.V[:rank]
    plus, minus = (_lengths(np.maximum(sign * U, 0)) * _lengths(np.maximum(sign * V, 0)) for sign in (1, -1))
    signs = np.where(plus >= minus, 1, -1).astype(A.dtype)[:, None]
    return Start(np.maximum(signs * U, 0).T, np.maximum(signs * V, 0))


def _lengths(X: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", X, X))
