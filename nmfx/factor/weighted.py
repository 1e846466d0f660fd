"""A with its heavy rows and columns toned down, so that least squares on it resembles KL on A.

Near a fit, a term of the divergence is (a − m)² / 2m, and m is roughly its row's sum times its column's.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nmfx.factor.checks import Data
from nmfx.factor.loop import Array
from nmfx.factor.matrix import Dense, Matrix, Tiled
from nmfx.factor.sparse_matrix import Sparse

# Where nearly all entries are zero, as in text, no model is near them, and weights make a worse start.
_LEAST_NONZERO = 0.1


def weights_pay(data: Data) -> bool:
    m, n = data.A.shape
    return np.count_nonzero(data.A.data if data.is_sparse else data.A) >= _LEAST_NONZERO * m * n


def weighted(data: Data, dtype: np.dtype) -> tuple[Matrix, Array, Array]:
    """A / data.scale with its rows and columns multiplied by weights, and those weights."""
    if data.is_sparse:
        return _weighted_sparse(data.scaled(dtype), data.has_missing)
    if data.is_mapped:
        rows, columns = weights(Tiled(data.A, dtype, data.scale, has_missing=data.has_missing))
        return _WeightedTiles(data, dtype, rows, columns), rows, columns
    values = data.scaled(dtype)
    values = values.copy() if np.may_share_memory(values, data.A) else values
    rows, columns = weights(Tiled(values, dtype, has_missing=data.has_missing))
    values *= rows
    values *= columns
    return Tiled(values, dtype, has_missing=True) if data.has_missing else Dense(values), rows, columns


def _weighted_sparse(A: Any, has_missing: bool) -> tuple[Matrix, Array, Array]:
    rows, columns = weights(Sparse(A, has_missing=has_missing))
    A.data = A.data * columns[A.indices]
    A.data *= rows.repeat(np.diff(A.indptr))
    return Sparse(A, has_missing=has_missing), rows, columns


def weights(A: Matrix) -> tuple[Array, Array]:
    """Those of the rows, (m, 1), and of the columns, (n,)."""
    ones_m, ones_n = (np.ones((1, side), A.dtype) for side in A.shape)
    return _damping(A.right(ones_n)[0])[:, None], _damping(A.left(ones_m)[0])


def _damping(sums: Array) -> Array:
    """1 / √sums for the heavy, but at most 1, so that the noise of the light is not blown up."""
    typical = np.median(sums[sums > 0]) if sums.any() else 1
    return np.sqrt(typical / (typical + sums))


class _WeightedTiles(Tiled):
    def __init__(self, data: Data, dtype: np.dtype, rows: Array, columns: Array) -> None:
        super().__init__(data.A, dtype, data.scale, has_missing=data.has_missing)
        self._rows, self._columns = rows, columns

    def _tiles(self) -> Iterator[tuple[slice, slice, Array]]:
        for rows, columns, tile in super()._tiles():
            product = tile * self._rows[rows]
            product *= self._columns[columns]
            yield rows, columns, product
