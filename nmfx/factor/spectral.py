"""Brezeale's measure of a factorization: the spectral relative error ‖A − WH‖₂ / ‖A‖₂."""

import math

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.linalg import eigsh

from nmfx.factor.loop import Array

# The error is found from a difference of squares, which keeps too few digits below this.
_LEAST_FROM_GRAM = 1e-4
# Above this order, Lanczos finds the top eigenvalue sooner than a full reduction does.
_LARGEST_DIRECT = 160


class SpectralError:
    """Measures factorizations of one matrix A, without forming their residuals.

    The residual's Gram matrix on the short side is AᵀA − BᵀH − HᵀB + HᵀCH, with B = WᵀA and C = WᵀW.
    Its top eigenvalue is ‖A − WH‖₂². AᵀA and ‖A‖₂ are computed here, once.
    """

    def __init__(self, A: Array) -> None:
        self.A = A
        self._tall = A.shape[0] >= A.shape[1]
        self._gram = A.T @ A if self._tall else A @ A.T
        self.norm = _root_of_top_eigenvalue(self._gram) or 1.0

    def __call__(self, W: Array, H: Array, WtA: Array | None = None, WtW: Array | None = None) -> float:
        """The error of W @ H. A solver that has WᵀA and WᵀW at hand passes them, to save a pass over A."""
        if self._tall:
            short = H
            B = W.T @ self.A if WtA is None else WtA
            C = W.T @ W if WtW is None else WtW
        else:
            short, B, C = W.T, H @ self.A.T, H @ H.T
        cross = (B - 0.5 * C @ short).T @ short
        error = _root_of_top_eigenvalue(self._gram - cross - cross.T) / self.norm
        return self._from_residual(W, H) if error < _LEAST_FROM_GRAM else error

    def _from_residual(self, W: Array, H: Array) -> float:
        R = self.A - W @ H
        return _root_of_top_eigenvalue(R.T @ R if self._tall else R @ R.T) / self.norm


def _root_of_top_eigenvalue(S: Array) -> float:
    size = float(np.abs(S.diagonal()).max())
    if size == 0 or not math.isfinite(size):
        return size
    n = len(S)
    if n <= _LARGEST_DIRECT:
        top = lapack.dsyevr(S, compute_v=0, range="I", il=n, iu=n)[0][0]
    else:
        # Any generic vector will do as the start, and a fixed one keeps the result repeatable.
        start = np.random.default_rng(0).random(n)
        top = size * eigsh(S / size, 1, which="LA", v0=start, ncv=10, tol=1e-8, return_eigenvectors=False)[0]
    return math.sqrt(max(top, 0.0))
