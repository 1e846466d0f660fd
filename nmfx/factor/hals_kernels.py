"""The loops of HALS that BLAS cannot do. A factor is held as k rows: H, or the transpose of W."""

import numpy as np

from nmfx.factor.jit import kernel
from nmfx.factor.loop import Array
from nmfx.factor.simd import add_scaled, load, positive_part, store

# This many columns of a factor stay in the L1 cache for all their sweeps, and one row of them in registers.
TILE = 64


@kernel
def descend(X: Array, G: Array, B: Array, sweeps: int) -> None:
    """Lower ½⟨X, GX⟩ − ⟨B, X⟩ over X ≥ 0, in place, by solving for one row at a time:

        X[j] ← max(0, (B[j] − Σ_{i≠j} G[j, i] X[i]) / G[j, j])

    A row with G[j, j] = 0 has no part in the fit, and is left as it is.
    """
    k, n = X.shape
    x, b = np.zeros((k, TILE), X.dtype), np.zeros((k, TILE), X.dtype)
    weights = np.empty((k, k), X.dtype)
    for j in range(k):
        for i in range(k):
            weights[j, i] = -G[j, i] / G[j, j] if i != j else 0
    for first in range(0, n, TILE):
        width = min(TILE, n - first)
        for j in range(k):
            X_j, B_j, inverse = X[j, first:], B[j, first:], np.reciprocal(G[j, j])
            for column in range(width):
                x[j, column], b[j, column] = X_j[column], B_j[column] * inverse
        for _ in range(sweeps):
            for j in range(k):
                if G[j, j] > 0:
                    row = load(b, j * TILE, TILE)
                    for i in range(k):
                        row = add_scaled(row, weights[j, i], load(x, i * TILE, TILE))
                    store(x, j * TILE, positive_part(row))
        for j in range(k):
            X_j = X[j, first:]
            for column in range(width):
                X_j[column] = x[j, column]


@kernel
def extrapolate(X: Array, old: Array, beta: float) -> None:
    """old ← max(0, X + beta (X − old))."""
    for j in range(X.shape[0]):
        for column in range(X.shape[1]):
            old[j, column] = max(X[j, column] + beta * (X[j, column] - old[j, column]), np.float32(0))


@kernel
def inner(X: Array, Y: Array) -> float:
    """⟨X, Y⟩, added up in float64."""
    total = 0.0
    for j in range(X.shape[0]):
        for column in range(X.shape[1]):
            total += np.float64(X[j, column]) * np.float64(Y[j, column])
    return total


@kernel
def fill(guess: Array, known: Array) -> float:
    """Overwrite `guess` wherever `known` is not NaN, and return the sum of the squared changes."""
    total = 0.0
    for row in range(guess.shape[0]):
        for column in range(guess.shape[1]):
            old, new = guess[row, column], known[row, column]
            new = new if new == new else old
            guess[row, column] = new
            total += np.float64(new - old) ** 2
    return total
