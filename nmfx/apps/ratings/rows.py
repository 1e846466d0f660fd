"""Half a sweep of every alternating method: a regression for each user on the items rated, or the reverse."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nmfx.apps.ratings.kernels import cholesky_solve, moments
from nmfx.factor.loop import Array

_BLOCK_VALUES = 2**17  # The equations of a block of rows stay in the L2 cache.

# From the matrices (d, d, rows) and right-hand sides (d, rows) of a block, to its solutions (d, rows).
Solve = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Prior:
    """The penalty (x − mean)ᵀ precision (x − mean). `mean` is one row, or has a row for each x."""

    precision: Array
    mean: Array | float = 0.0


def exactly(A: Array, b: Array) -> Array:
    cholesky_solve(A, b, np.zeros_like(b))
    return b


def regress(
    R: Any,
    F: Array,
    prior: Prior,
    *,
    biased: bool = False,
    weights: tuple[Array, Array] | None = None,
    solve: Solve = exactly,
) -> Array:
    """For each row i of R, the x that minimizes Σ (R[i, j] − F[j] · x)² plus the prior.

    The sum is over the row's stored entries only: an item that was not rated is missing, not zero.
    If `biased`, the last of F[j] and the last of x are added, not multiplied. `weights` are one for each
    row and one for each column, and their product weighs an entry's square.
    """
    count, d = R.shape[0], F.shape[1]
    by_row, by_column = weights or (np.ones(count), np.ones(len(F)))
    scales = np.sqrt(by_column, dtype=np.float32)
    # The last column is added to the rating, so the other side's bias is taken off there.
    parts = [F[:, :-1], np.ones(len(F)), -F[:, -1]] if biased else [F, np.zeros(len(F))]
    Z = np.ascontiguousarray(np.column_stack(parts), np.float32) * scales[:, None]
    X, pull = np.empty((count, d), np.float32), np.broadcast_to(prior.mean, (count, d)) @ prior.precision
    step = max(32, _BLOCK_VALUES // (d + 1) ** 2)
    for top in range(0, count, step):
        rows = slice(top, top + step)
        G = np.zeros((len(X[rows]), d + 1, d + 1), np.float32)
        moments(R.indptr[top:], R.indices, R.data, Z, scales, G)
        system = np.multiply(G[:, :, :d].transpose(1, 2, 0), by_row[rows], order="C")
        system[:d] += prior.precision[:, :, None]
        system[d] += pull[rows].T
        X[rows] = solve(system[:d], system[d]).T
    return X


def folded(users: Array, items: Array) -> tuple[Array, Array]:
    """P and Q whose plain product includes the biases in the last columns of `users` and `items`."""
    k = users.shape[1] - 1
    return np.insert(users, k + 1, 1, axis=1), np.insert(items, k, 1, axis=1)


def products(P: Array, Q: Array, users: Array, items: Array) -> Array:
    """(P @ Qᵀ)[users, items]."""
    result, step = np.empty(len(users), np.float32), max(1, _BLOCK_VALUES // (P.shape[1] + 1))
    for first in range(0, len(users), step):
        part = slice(first, first + step)
        result[part] = np.einsum("ij,ij->i", P.take(users[part], 0), Q.take(items[part], 0))
    return result


def with_values(R: Any, values: Array) -> Any:
    """A float32 CSR array that shares R's pattern."""
    return type(R)((values.astype(np.float32), R.indices, R.indptr), shape=R.shape)
