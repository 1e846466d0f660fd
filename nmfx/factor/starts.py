"""Where the iterations begin, and the two starts of Brezeale (2012), section 4.2."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, qr

from nmfx.factor.loop import Array


class Start(NamedTuple):
    """The first W, the first H, or both. A solver that is given one solves for the other."""

    W: Array | None = None
    H: Array | None = None


def random_start(A: Array, rank: int, rng: np.random.Generator) -> Start:
    """W uniform on 0-255, the range of the pixels."""
    W = rng.random((A.shape[0], rank))
    W *= 255
    return Start(W=W)


def qr_start(A: Array, rank: int, rng: np.random.Generator) -> Start:
    """W is the `rank` columns of A that QR with column pivoting picks first."""
    return Start(W=A.take(_pivots(A, rank), axis=1))


def _pivots(A: Array, count: int) -> Array:
    if A.shape[0] >= A.shape[1]:
        # Pivoted Cholesky of AᵀA makes QR's choices at a fraction of its cost, for as long as the
        # columns' remainders stand above the round-off of their squares.
        gram = A.T @ A
        _, order, found, _ = lapack.dpstrf(gram, tol=1e-10 * gram.diagonal().max())
        if found >= count:
            return order[:count] - 1
    return qr(A, mode="r", pivoting=True, check_finite=False)[1][:count]


StartRule = Callable[[Array, int, np.random.Generator], Start]
PAPER_STARTS: dict[str, StartRule] = {"random": random_start, "QRColPivot": qr_start}
