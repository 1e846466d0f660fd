"""The core of every KL solver: Lee and Seung's update of one factor, from the quotient V / WH.

Both factors are held with a component in each column, as the pair (W, Hᵀ). That makes the two updates one:
for the factor X and the other factor Y, X ← X ⊙ (V / XYᵀ) Y ⊘ 1 Y.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nmfx.factor.checks import converted
from nmfx.factor.kl_terms import divide, divide_and_measure
from nmfx.factor.loop import Array

W_SIDE, H_SIDE = 0, 1

# A block of the quotient should stay in the cache, and its products should be small enough for the
# kernels with which BLAS skips packing its operands.
_BLOCK_VALUES = 2**15
_BLOCK_MULTIPLIES = 10**6
_LEAST_BLOCK_LENGTH = 128
_MOST_WIDE_ROWS = 256


class Update(NamedTuple):
    """X ← X ⊙ numerator ⊘ denominator. The divergence is that before it, or 0 if it was not measured."""

    numerator: Array
    denominator: Array
    divergence: float


def column_sums(X: Array) -> Array:
    # BLAS is several times faster at this than `sum`, whose inner loop would run along the short side.
    return np.ones(len(X), X.dtype) @ X


def read_only(values: Array) -> Array:
    """A view that cannot be written, so that one compiled kernel serves writable and read-only inputs."""
    view = values.view(np.ndarray)
    view.flags.writeable = False
    return view


class DenseQuotient:
    """V / WH for a dense V, formed a block at a time in the order of memory. NaN is a missing value.

    V may be on disk: each block is divided by `scale` and converted to `dtype` as it is read.
    The factors are positive and of `dtype`. `total` is ΣV / scale.
    """

    def __init__(self, V: Array, rank: int, dtype: DTypeLike, scale: float = 1.0) -> None:
        self._of_rows = H_SIDE if V.flags.f_contiguous and not V.flags.c_contiguous else W_SIDE
        self._V, self._scale = read_only(V if self._of_rows == W_SIDE else V.T), scale
        m, n = self._V.shape
        self._is_tall = m >= n
        across = n if self._is_tall else min(m, _MOST_WIDE_ROWS)
        along = max(min(_BLOCK_VALUES, _BLOCK_MULTIPLIES // rank) // across // 16 * 16, _LEAST_BLOCK_LENGTH)
        height, width = (along, across) if self._is_tall else (across, along)
        self._bands = [slice(top, top + height) for top in range(0, m, height)]
        self._strips = [slice(left, left + width) for left in range(0, n, width)]
        self._scratch = np.empty(min(height, m) * min(width, n), dtype)
        self.total = sum(float(column_sums(block).sum(dtype=np.float64)) for *_, block, _ in self._blocks())
        self._has_gaps = bool(np.isnan(self.total))
        if self._has_gaps:
            self.total = sum(float(np.nansum(block, dtype=np.float64)) for *_, block, _ in self._blocks())

    def divergence(self, factors: Sequence[Array]) -> float:
        """D(V ‖ WH)."""
        return sum(part for *_, part in self._quotients(factors, measure=True))

    def update(self, side: int, factors: Sequence[Array], *, measure: bool = False) -> Update:
        """The terms of the update of `factors[side]`."""
        numerator, divergence = np.zeros_like(factors[side]), 0.0
        for rows, columns, Q, part in self._quotients(factors, measure):
            self._add_product(numerator, side, rows, columns, Q, factors[1 - side])
            divergence += part
        return Update(numerator, self._denominator(side, factors), divergence)

    def _blocks(self) -> Iterator[tuple[slice, slice, Array, Array]]:
        """The rows, columns and values of each block, and scratch space of its shape."""
        for rows in self._bands:
            for columns in self._strips:
                V = converted(self._V[rows, columns], self._scratch.dtype, self._scale)
                yield rows, columns, read_only(V), self._scratch[: V.size].reshape(V.shape)

    def _quotients(
        self, factors: Sequence[Array], measure: bool
    ) -> Iterator[tuple[slice, slice, Array, float]]:
        left, right = factors[self._of_rows], factors[1 - self._of_rows].T
        right = np.ascontiguousarray(right) if self._is_tall else right
        for rows, columns, V, Q in self._blocks():
            np.matmul(left[rows], right[:, columns], out=Q)
            yield rows, columns, Q, (divide_and_measure if measure else divide)(V.ravel(), Q.ravel()) or 0.0

    def _denominator(self, side: int, factors: Sequence[Array]) -> Array:
        if not self._has_gaps:
            return column_sums(factors[1 - side])
        denominator = np.zeros_like(factors[side])
        for rows, columns, V, seen in self._blocks():
            self._add_product(denominator, side, rows, columns, np.equal(V, V, out=seen), factors[1 - side])
        return denominator

    def _add_product(
        self, total: Array, side: int, rows: slice, columns: slice, block: Array, Y: Array
    ) -> None:
        if side == self._of_rows and self._is_tall:
            np.matmul(block, Y, out=total[rows])
        elif side == self._of_rows:
            total[rows] += block @ Y[columns]
        elif self._is_tall or len(self._bands) > 1:
            total[columns] += (Y[rows].T @ block).T
        else:
            np.matmul(block.T, Y, out=total[columns])
