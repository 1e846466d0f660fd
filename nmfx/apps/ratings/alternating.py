"""Rating models by alternating least squares: PMF, biased ALS and NMF.

Each takes ratings R (users, items) of mean 0 and variance 1, and returns P and Q with R ≈ P @ Qᵀ.
"""

from typing import Any

import numpy as np

from nmfx.apps.ratings.rows import Prior, exactly, folded, regress
from nmfx.factor.loop import Array

_SWEEPS = 8
# A bias is trusted half-way after this many ratings.
BIAS_PENALTY = 4.0


def noise_level(R: Any) -> float:
    """The spectral norm that noise alone would have on R's pattern, if it were 2/3 of the variance.

    As a ridge penalty on both factors, this removes the directions that are no stronger than noise.
    """
    return float(np.sqrt(2 / 3) * sum(np.sqrt(R.nnz / side) for side in R.shape))


def pmf(R: Any, rank: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Probabilistic matrix factorization (Salakhutdinov and Mnih 2007): ALS without biases."""
    Rt, prior = R.T.tocsr(), Prior(noise_level(R) * np.eye(rank))
    P = rng.normal(0, 0.3, (R.shape[0], rank))
    for _ in range(_SWEEPS):
        Q = regress(Rt, P, prior)
        P = regress(R, Q, prior)
    return P, Q


def biased_als(R: Any, rank: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """A bias for each user and each item, and factors for what is left (Koren, Bell and Volinsky 2009)."""
    Rt, prior = R.T.tocsr(), Prior(np.diag([*[noise_level(R)] * rank, BIAS_PENALTY]))
    users = np.column_stack([rng.normal(0, 0.3, (R.shape[0], rank)), row_biases(R)])
    for _ in range(_SWEEPS):
        items = regress(Rt, users, prior, biased=True)
        users = regress(R, items, prior, biased=True)
    return folded(users, items)


def nmf(R: Any, rank: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Nonnegative factors of each rating's height above the lowest. A last column takes that off again."""
    lowest, heights = R.data.min(), R.copy()
    heights.data -= lowest
    transposed, precision = heights.T.tocsr(), noise_level(R) * np.eye(rank)
    P, Q = (np.sqrt(-lowest / rank) * rng.uniform(0.5, 1.5, (side, rank)) for side in R.shape)
    for _ in range(2 * _SWEEPS):
        # The penalty pulls toward the average row. Toward zero, it would pull every prediction down.
        Q = regress(transposed, P, Prior(precision, Q.mean(axis=0)), solve=nonnegatively)
        P = regress(heights, Q, Prior(precision, P.mean(axis=0)), solve=nonnegatively)
    return np.insert(P, rank, lowest, axis=1), np.insert(Q, rank, 1, axis=1)


def nonnegatively(A: Array, b: Array) -> Array:
    """Coordinate descent on ½xᵀAx − bᵀx with x ≥ 0, from the clipped free solution."""
    x = np.maximum(exactly(A.copy(), b.copy()), 0)
    for _ in range(5):
        for j in range(len(x)):
            x[j] = np.maximum(x[j] + (b[j] - np.einsum("ir,ir->r", A[j], x)) / A[j, j], 0)
    return x


def row_biases(R: Any) -> Array:
    return R.sum(axis=1) / (np.diff(R.indptr) + BIAS_PENALTY)
