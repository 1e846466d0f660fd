"""A sparse A for the Frobenius solver. Its products touch only the stored entries."""

from typing import Any

import numpy as np

from nmfx.factor.aligned import aligned_empty
from nmfx.factor.hals_kernels import fill, inner
from nmfx.factor.jit import kernel
from nmfx.factor.loop import Array
from nmfx.factor.matrix import Matrix, tiling
from nmfx.factor.simd import add_scaled, load, store

# Components are multiplied this many at a time, laid out so that those of one column are adjacent.
PANEL = 32
# A stored entry costs about as much as this many entries of a dense product.
_ENTRY_COST = 6
_CALL_COST = 2**16


class Sparse(Matrix):
    """A is a CSR array of the working type. A stored NaN is missing, and what is not stored is zero."""

    def __init__(self, A: Any, *, has_missing: bool = False) -> None:
        self._A, self._values, self.has_missing = A, A.data, has_missing
        self.shape, self.dtype = A.shape, A.dtype
        self.work = min(A.shape[0] * A.shape[1], _ENTRY_COST * A.nnz + _CALL_COST)
        if has_missing:
            self._values = np.nan_to_num(A.data)
        self.square = inner(self._values[None], self._values[None])

    def left(self, Wt: Array) -> Array:
        B, panel = np.empty((len(Wt), self.shape[1]), self.dtype), self._panel()
        for first in range(0, len(Wt), PANEL):
            part = slice(first, first + PANEL)
            _scatter(self._A.indptr, self._A.indices, self._values, Wt[part], panel, B[part])
        return B

    def right(self, H: Array) -> Array:
        B, panel = np.empty((len(H), self.shape[0]), self.dtype), self._panel()
        for first in range(0, len(H), PANEL):
            part = slice(first, first + PANEL)
            _gather(self._A.indptr, self._A.indices, self._values, H[part], panel, B[part])
        return B

    def residual(self, Wt: Array, H: Array) -> float:
        if self.work == self.shape[0] * self.shape[1]:
            tiles = tiling(self.shape)
            return sum(fill(Wt[:, i].T @ H[:, j], self._A[i, j].toarray()) for i, j in tiles)
        # The zeros are too many to visit. Their part is all of ‖WH‖² less that of the stored entries.
        Wt, H = Wt.astype(np.float64), H.astype(np.float64)
        guess = self._at_stored(Wt, H)[None]
        zeros = max(inner(Wt @ Wt.T, H @ H.T) - inner(guess, guess), 0.0)
        return zeros + fill(guess, self._A.data[None])

    def impute(self, Wt: Array, H: Array) -> None:
        if self.has_missing:
            self._values = self._at_stored(Wt, H)
            fill(self._values[None], self._A.data[None])

    def _at_stored(self, Wt: Array, H: Array) -> Array:
        return _sample(self._A.indptr, self._A.indices, Wt.T.copy(), H.T.copy())

    def _panel(self) -> Array:
        """Zeros, with a row for each column of A."""
        panel = aligned_empty(self.shape[1], PANEL, dtype=self.dtype)
        panel.fill(0)
        return panel


@kernel
def _gather(starts: Array, columns: Array, values: Array, H: Array, panel: Array, B: Array) -> None:
    """B ← HAᵀ, for at most PANEL rows of H."""
    for column in range(len(panel)):
        for j in range(len(H)):
            panel[column, j] = H[j, column]
    zeros, sums = np.zeros(PANEL, H.dtype), np.empty(PANEL, H.dtype)
    for row in range(len(starts) - 1):
        total = load(zeros, 0, PANEL)
        for entry in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            total = add_scaled(total, values[entry], load(panel, columns[entry] * PANEL, PANEL))
        store(sums, 0, total)
        for j in range(len(H)):
            B[j, row] = sums[j]


@kernel
def _scatter(starts: Array, columns: Array, values: Array, Wt: Array, panel: Array, B: Array) -> None:
    """B ← WᵀA, for at most PANEL rows of Wt. `panel` is zero before and after."""
    weights = np.zeros(PANEL, Wt.dtype)
    for row in range(len(starts) - 1):
        for j in range(len(Wt)):
            weights[j] = Wt[j, row]
        w = load(weights, 0, PANEL)
        for entry in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            position = columns[entry] * PANEL
            store(panel, position, add_scaled(load(panel, position, PANEL), values[entry], w))
    for column in range(len(panel)):
        for j in range(len(Wt)):
            B[j, column], panel[column, j] = panel[column, j], 0


@kernel
def _sample(starts: Array, columns: Array, W: Array, Ht: Array) -> Array:
    """WH at the stored entries."""
    products = np.zeros(len(columns), W.dtype)
    for row in range(len(W)):
        for entry in range(starts[row], starts[row + 1]):
            total = products[entry]
            for j in range(W.shape[1]):
                total += W[row, j] * Ht[columns[entry], j]
            products[entry] = total
    return products
