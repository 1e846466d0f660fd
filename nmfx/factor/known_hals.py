"""HALS for a matrix that is mostly missing.

Imputed entries hold a factor back in proportion to their number, so that it stays near a poor start.
Here each row and column is solved from its known entries alone.
"""

from typing import NamedTuple

import numpy as np

from nmfx.factor.hals import HALS
from nmfx.factor.hals_kernels import extrapolate
from nmfx.factor.jit import kernel
from nmfx.factor.loop import Array
from nmfx.factor.matrix import Tiled
from nmfx.factor.penalty import Penalty
from nmfx.factor.starts import Start

_SWEEPS = 2


class _Known(NamedTuple):
    """The entries that are not NaN, by rows, as in a CSR matrix."""

    starts: Array
    columns: Array
    values: Array


class KnownHALS(HALS):
    """A is in memory, of the working type. Only the L2 part of a penalty is applied."""

    def __init__(self, A: Tiled, start: Start, on_W: Penalty, on_H: Penalty) -> None:
        super().__init__(A, start, on_W, on_H)
        self._by_rows, self._by_columns = _known(A.A), _known(A.A.T)

    def _advance(self, beta: float) -> bool:
        Wt, H, momentum = self._last_Wt, self._last_H, self._A.dtype.type(beta)
        extrapolate(self._H, H, momentum)
        plain_Wt = self._Wt.copy()
        _descend(*self._by_rows, plain_Wt, H.T.copy(), self._on_W.l2)
        extrapolate(plain_Wt, Wt, momentum)
        residual = _descend(*self._by_columns, H, Wt.T.copy(), self._on_H.l2)
        return self._keep(beta, residual, plain_Wt)


def _known(A: Array) -> _Known:
    mask = A == A
    columns = np.broadcast_to(np.arange(A.shape[1], dtype=np.int32), A.shape)
    return _Known(np.append(0, mask.sum(axis=1).cumsum()), columns[mask], A[mask])


@kernel
def _descend(starts: Array, columns: Array, values: Array, X: Array, Y: Array, l2: float) -> float:
    """Improve each column x of X, so that Y[columns] x nears its values. Return the squared residual."""
    k, total = len(X), 0.0
    parts, rest = np.empty((k, len(Y)), X.dtype), np.empty(len(Y), X.dtype)
    for i in range(X.shape[1]):
        count = starts[i + 1] - starts[i]
        for entry in range(count):
            left = values[starts[i] + entry]
            for j in range(k):
                parts[j, entry] = Y[columns[starts[i] + entry], j]
                left -= parts[j, entry] * X[j, i]
            rest[entry] = left
        for _ in range(_SWEEPS):
            for j in range(k):
                slope = curvature = X.dtype.type(0)
                for entry in range(count):
                    slope += parts[j, entry] * rest[entry]
                    curvature += parts[j, entry] * parts[j, entry]
                old = X[j, i]
                X[j, i] = max((curvature * old + slope) / (curvature + l2), 0) if curvature else 0
                move = X[j, i] - old
                for entry in range(count):
                    rest[entry] -= move * parts[j, entry]
        for entry in range(count):
            total += np.float64(rest[entry]) ** 2
    return total
