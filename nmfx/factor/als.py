"""Alternating least squares as Brezeale (2012) runs it: Algorithm 1, solved by pseudo-inverses."""

from collections.abc import Iterator

import numpy as np

from nmfx.factor.aligned import aligned_copy, aligned_empty
from nmfx.factor.loop import Array
from nmfx.factor.pinv import pinv, whitener
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import Start

# A block of A should stay in the L2 cache between its two products, and each product should be small
# enough for the kernels with which BLAS skips packing its operands.
_BLOCK_VALUES = 2**16
_BLOCK_MULTIPLIES = 10**6
_LEAST_BLOCK_ROWS = 64


class ALS:
    """H ← max(0, pinv(W) A), then W ← max(0, A pinv(H)), monitored by the spectral error.

    The error can rise from one iteration to the next. A start that has only H makes the first
    iteration solve only for W. A component whose row of H is zero stays exactly zero.

    An iteration reads A once: each block of rows gives its part of the new W, and adds to WᵀA and WᵀW.
    Those two give both the error and the next H. A may be bytes, an eighth as much to read: each block is
    then widened in the cache. `error.A` is the same matrix in float64.
    """

    def __init__(self, A: Array, start: Start, error: SpectralError) -> None:
        self._A, self._error = A, error
        self._has_W = start.W is not None
        if start.W is not None:
            self._W = start.W
            self._WtA, self._WtW = start.W.T @ error.A, start.W.T @ start.W
        elif start.H is not None:
            self._H = start.H
        self._new_W = aligned_empty(len(A), self._W.shape[1] if self._has_W else len(self._H))

    def step(self) -> float:
        if self._has_W:
            self._solve_H()
        self._solve_W()
        return self._error(self._W, self._H, self._WtA, self._WtW)

    def factors(self) -> tuple[Array, Array]:
        return self._W, self._H

    def _solve_H(self) -> None:
        T = whitener(self._WtW, len(self._W))
        H = pinv(self._W) @ self._error.A if T is None else T @ (T.T @ self._WtA)
        self._H = np.maximum(H, 0)

    def _solve_W(self) -> None:
        A, H, W = self._A, self._H, self._new_W
        k, n = H.shape
        T = whitener(H @ H.T, n)
        pinv_H = aligned_copy(pinv(H.T).T if T is None else H.T @ T @ T.T)

        rows = min(_BLOCK_VALUES // n, _BLOCK_MULTIPLIES // (n * k)) // 16 * 16
        rows = min(len(A), max(rows, _LEAST_BLOCK_ROWS))
        WtA, WtW = np.zeros((k, n)), np.zeros((k, k))
        # NumPy takes the maximum with an array several times faster than with a scalar.
        zeros, scratch = np.zeros((rows, k)), aligned_empty(rows, k)
        for first, a in _blocks(A, rows):
            w = np.matmul(a, pinv_H, out=scratch[: len(a)])
            np.maximum(w, zeros[: len(a)], out=w)
            # A second copy also makes WᵀW a general product, which at this size beats the symmetric one.
            kept = W[first : first + rows]
            kept[:] = w
            WtA += w.T @ a
            WtW += kept.T @ w
        self._W, self._WtA, self._WtW, self._has_W = W, WtA, WtW, True


def _blocks(A: Array, rows: int) -> Iterator[tuple[int, Array]]:
    """Each block of rows in float64, and where it begins. A block lasts until the next is taken."""
    widened = aligned_empty(rows, A.shape[1])
    for first in range(0, len(A), rows):
        block = A[first : first + rows]
        if block.dtype != np.float64:
            widened[: len(block)] = block
            block = widened[: len(block)]
        yield first, block
