"""The core of every KL solver: Lee and Seung's update of one factor, from the quotient V / WH.

Both factors are held with a component in each column, as the pair (W, Hᵀ). That makes the two updates one:
for the factor X and the other factor Y, X ← X ⊙ (V / XYᵀ) Y ⊘ 1 Y.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nmfx.factor.kl_terms import divide, divide_and_measure
from nmfx.factor.loop import Array

W_SIDE, H_SIDE = 0, 1

# A block of the quotient should stay in the cache, and its products should be small enough for the
# kernels with which BLAS skips packing its operands.
_BLOCK_VALUES = 2**15
_BLOCK_MULTIPLIES = 10**6
_LEAST_BLOCK_ROWS = 128


class Update(NamedTuple):
    """X ← X ⊙ numerator ⊘ denominator. The divergence is that before it, or 0 if it was not measured."""

    numerator: Array
    denominator: Array
    divergence: float


def column_sums(X: Array) -> Array:
    # BLAS is several times faster at this than `sum`, whose inner loop would run along the short side.
    return np.ones(len(X), X.dtype) @ X


class DenseQuotient:
    """V / WH for a dense V, formed a block at a time along the long side. NaN is a missing value.

    The factors have V's type, and are positive. `total` is ΣV.
    """

    def __init__(self, V: Array, rank: int) -> None:
        self._long = W_SIDE if V.shape[0] >= V.shape[1] else H_SIDE
        # Read-only in every case, so that one compiled kernel serves writable and read-only inputs.
        self._V = np.ascontiguousarray(V if self._long == W_SIDE else V.T).view(np.ndarray)
        self._V.flags.writeable = False
        length, width = self._V.shape
        rows = max(min(_BLOCK_VALUES, _BLOCK_MULTIPLIES // rank) // width // 16 * 16, _LEAST_BLOCK_ROWS)
        self._blocks = [slice(first, first + rows) for first in range(0, length, rows)]
        self._scratch = np.empty((min(rows, length), width), V.dtype)
        self.total = float(column_sums(self._V).sum(dtype=np.float64))
        self._has_gaps = bool(np.isnan(self.total))
        if self._has_gaps:
            self.total = sum(float(np.nansum(self._V[rows], dtype=np.float64)) for rows in self._blocks)

    def divergence(self, factors: Sequence[Array]) -> float:
        """D(V ‖ WH)."""
        return sum(part for _, _, part in self._quotients(factors, measure=True))

    def update(self, side: int, factors: Sequence[Array], *, measure: bool = False) -> Update:
        """The terms of the update of `factors[side]`."""
        numerator, divergence = np.zeros_like(factors[side]), 0.0
        for rows, Q, part in self._quotients(factors, measure):
            self._add_product(numerator, side, rows, Q, factors[1 - side])
            divergence += part
        return Update(numerator, self._denominator(side, factors), divergence)

    def _quotients(self, factors: Sequence[Array], measure: bool) -> Iterator[tuple[slice, Array, float]]:
        long, short = factors[self._long], np.ascontiguousarray(factors[1 - self._long].T)
        for rows in self._blocks:
            V = self._V[rows]
            Q = np.matmul(long[rows], short, out=self._scratch[: len(V)])
            yield rows, Q, (divide_and_measure if measure else divide)(V.ravel(), Q.ravel()) or 0.0

    def _denominator(self, side: int, factors: Sequence[Array]) -> Array:
        if not self._has_gaps:
            return column_sums(factors[1 - side])
        denominator = np.zeros_like(factors[side])
        for rows in self._blocks:
            V = self._V[rows]
            seen = np.equal(V, V, out=self._scratch[: len(V)])
            self._add_product(denominator, side, rows, seen, factors[1 - side])
        return denominator

    def _add_product(self, total: Array, side: int, rows: slice, block: Array, Y: Array) -> None:
        if side == self._long:
            np.matmul(block, Y, out=total[rows])
        else:
            total += (Y[rows].T @ block).T
