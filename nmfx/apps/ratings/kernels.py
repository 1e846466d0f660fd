"""The loops over each user's ratings that BLAS cannot do."""

import numpy as np

from nmfx.factor.jit import kernel
from nmfx.factor.loop import Array

_CHUNK = 256


@kernel
def moments(starts: Array, columns: Array, values: Array, F: Array, scales: Array, G: Array) -> None:
    """G[row] ← Σ z zᵀ over the row's entries, where z is F[column] with the scaled value added to its end."""
    d = F.shape[1] - 1
    Z, part = np.empty((_CHUNK, d + 1), F.dtype), np.empty((d + 1, d + 1), F.dtype)
    for row in range(len(G)):
        total, added = G[row].reshape(-1), part.reshape(-1)
        for first in range(starts[row], starts[row + 1], _CHUNK):
            count = min(_CHUNK, starts[row + 1] - first)
            for entry in range(count):
                column = columns[first + entry]
                for j in range(d):
                    Z[entry, j] = F[column, j]
                Z[entry, d] = F[column, d] + scales[column] * values[first + entry]
            np.dot(Z[:count].T, Z[:count], part)
            for j in range(len(total)):
                total[j] += added[j]


@kernel
def cholesky_solve(A: Array, x: Array, noise: Array) -> None:
    """x ← A⁻¹x + L⁻ᵀnoise, where A = LLᵀ is overwritten. The last axis runs over many systems at once."""
    d, count = x.shape
    for j in range(d):
        for row in range(count):
            A[j, j, row] = np.sqrt(A[j, j, row])
            x[j, row] /= A[j, j, row]
        for i in range(j + 1, d):
            _divide(A[i, j], A[j, j])
            _subtract_product(x[i], A[i, j], x[j])
            for p in range(j + 1, i + 1):
                _subtract_product(A[i, p], A[i, j], A[p, j])
    for j in range(d - 1, -1, -1):
        for row in range(count):
            x[j, row] += noise[j, row]
        for i in range(j + 1, d):
            _subtract_product(x[j], A[i, j], x[i])
        _divide(x[j], A[j, j])


@kernel
def _subtract_product(y: Array, a: Array, b: Array) -> None:
    for row in range(len(y)):
        y[row] -= a[row] * b[row]


@kernel
def _divide(y: Array, a: Array) -> None:
    for row in range(len(y)):
        y[row] /= a[row]


@kernel
def keep_best(
    S: Array, users: Array, items: Array, starts: Array, seen: Array, top: Array, best: Array
) -> None:
    """Merge the scores S (users, items) into each user's sorted `top` items and their `best` scores."""
    last = top.shape[1] - 1
    for row, user in enumerate(users):
        for column in range(len(items)):
            score = S[row, column]
            if score > best[user, last] and not _holds(seen, starts[user], starts[user + 1], items[column]):
                place = last
                while place > 0 and best[user, place - 1] < score:
                    top[user, place], best[user, place] = top[user, place - 1], best[user, place - 1]
                    place -= 1
                top[user, place], best[user, place] = items[column], score


@kernel
def _holds(rising: Array, low: int, high: int, value: int) -> bool:
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if rising[middle] <= value else (low, middle)
    return low < high and rising[low] == value
