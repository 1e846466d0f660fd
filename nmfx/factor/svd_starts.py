"""The starts of `factorize`, each made from the truncated SVD of A."""

import math
from collections.abc import Callable

import numpy as np

from nmfx.factor.loop import Array
from nmfx.factor.matrix import Sketch
from nmfx.factor.scaling import balanced, inverse, lengths
from nmfx.factor.starts import Start

# A share of ‖A‖², or of a column, that is lost in the round-off of a float32 sketch.
_EXACT = 1e-5


def auto_start(A: Sketch, rank: int, rng: np.random.Generator) -> Start:
    """The exact factors, if A is made of `rank` of its own columns or rows. Otherwise the rotated SVD."""
    explained = np.square(lengths(A.U[:rank]) * lengths(A.V[:rank])).sum()
    if rank < min(A.shape) and explained > (1 - _EXACT) * A.square:
        if factors := _separable(A.U[:rank], A.V[:rank]):
            return Start(factors[0].T, factors[1])
        if factors := _separable(A.V[:rank], A.U[:rank]):
            return Start(factors[1].T, factors[0])
    return rotated_start(A, rank, rng)


def _separable(U: Array, V: Array) -> tuple[Array, Array] | None:
    """Wᵀ and H for UᵀV, if some of its columns are the pure parts.

    Successive projection (Araújo et al. 2001) finds those. Iterations would close in on them only slowly.
    """
    U, V = U * lengths(V), V * inverse(lengths(V))
    sums = U.sum(axis=1) @ V
    pure = _pivot_columns(V * inverse(np.where(sums > _EXACT * sums.max(), sums, 0)), len(V))
    H = np.linalg.pinv(pure) @ V
    if H.min() < -1e-3 * H.max():
        return None
    return balanced(np.maximum(pure.T @ U, 0), np.maximum(H, 0))


def rotated_start(A: Sketch, rank: int, rng: np.random.Generator) -> Start:
    """The short side's singular vectors, turned as a whole until they are nearly nonnegative.

    Pivoted QR picks the most distinct of their columns, and the nearest rotation takes those to the axes
    (Damle, Minden and Ying 2019). What is clipped then is little, so the start keeps most of the SVD's fit.
    """
    wide = A.shape[0] <= A.shape[1]
    Q = (A.U if wide else A.V)[:rank]
    left, _, right = np.linalg.svd(_pivot_columns(Q, rank))
    X = np.maximum((left @ right).T @ Q, 0)
    return Start(W=X.T) if wide else Start(H=X)


def nndsvd_start(A: Sketch, rank: int, rng: np.random.Generator) -> Start:
    """The stronger sign of each pair of singular vectors (Boutsidis and Gallopoulos 2008)."""
    U, V = A.U[:rank], A.V[:rank]
    plus, minus = (lengths(np.maximum(s * U, 0)) * lengths(np.maximum(s * V, 0)) for s in (1, -1))
    signs = np.where(plus >= minus, 1, -1).astype(A.dtype)
    Wt, H = balanced(np.maximum(signs * U, 0), np.maximum(signs * V, 0))
    return Start(Wt.T, H)


def pivot_start(A: Sketch, rank: int, rng: np.random.Generator) -> Start:
    """W is the columns of the sketch that QR with column pivoting picks first."""
    of_U = lengths(A.U)
    picked = _pivot_columns(of_U * A.V, rank)
    return Start(W=np.maximum(A.U.T @ (picked * inverse(of_U)), 0))


def uniform_start(A: Sketch, rank: int, rng: np.random.Generator) -> Start:
    """H is uniform on 0-1."""
    return Start(H=rng.random((rank, A.shape[1]), np.float32))


def _pivot_columns(X: Array, count: int) -> Array:
    """The columns that QR with pivoting picks: each the farthest from the span of those before it.

    SciPy has this, but in a second BLAS, whose idle threads would then spin against NumPy's.
    """
    precise, directions, picked = X.astype(np.float64), np.zeros((count, len(X))), []
    remainders = np.einsum("ij,ij->j", precise, precise)
    for direction in directions:
        picked.append(remainders.argmax())
        column = precise[:, picked[-1]]
        rest = column - directions @ column @ directions
        direction[:] = rest / (math.sqrt(rest @ rest) or 1)
        remainders -= (direction @ precise) ** 2
    return X[:, picked]


STARTS: dict[str, Callable[[Sketch, int, np.random.Generator], Start]] = {
    "auto": auto_start,
    "nndsvd": nndsvd_start,
    "random": uniform_start,
    "QRColPivot": pivot_start,
}
