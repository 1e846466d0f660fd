"""Rating models by alternating least squares: PMF, biased ALS and NMF.

Each takes ratings R (users, items) of mean 0 and variance 1, and returns P and Q with R ≈ P @ Qᵀ.
"""

from typing import Any

import numpy as np

from nmfx.apps.ratings.rows import Prior, exactly, folded, products, regress, with_values
from nmfx.factor.loop import Array

_SWEEPS = 7
_OPTIMISM = 1.2  # About how much larger the errors are on new ratings than on those that were fitted.
_PROBES = 4000  # This many ratings show the size of the errors as well as all do.
# A bias is trusted half-way after this many ratings.
BIAS_PENALTY = 4.0


class _Penalty:
    """The ridge penalty on both factors: the spectral norm that the present errors would have as pure noise.

    That removes the directions which are no stronger than noise, and it falls as the fit explains more.
    """

    def __init__(self, R: Any, rng: np.random.Generator) -> None:
        entries = np.sort(rng.integers(R.nnz, size=_PROBES))
        self._probes = np.searchsorted(R.indptr, entries, side="right") - 1, R.indices[entries]
        self._ratings = R.data[entries]
        self._unit = sum(np.sqrt(R.nnz / side) for side in R.shape)
        self.value = 0.7 * self._unit

    def update(self, P: Array, Q: Array) -> None:
        errors = self._ratings - products(P, Q, *self._probes)
        self.value = _OPTIMISM * self._unit * max(float(np.sqrt(np.mean(errors**2))), 0.01)


def pmf(R: Any, rank: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Probabilistic matrix factorization (Salakhutdinov and Mnih 2007): ALS without biases."""
    Rt, penalty = R.T.tocsr(), _Penalty(R, rng)
    P = rng.normal(0, 0.3, (R.shape[0], rank))
    for _ in range(_SWEEPS):
        prior = Prior(penalty.value * np.eye(rank))
        Q = regress(Rt, P, prior)
        P = regress(R, Q, prior)
        penalty.update(P, Q)
    return P, Q


def biased_als(R: Any, rank: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """A bias for each user and each item, and factors for what is left (Koren, Bell and Volinsky 2009)."""
    Rt, penalty = R.T.tocsr(), _Penalty(R, rng)
    users = np.column_stack([rng.normal(0, 0.3, (R.shape[0], rank)), row_biases(R)])
    for _ in range(_SWEEPS):
        prior = Prior(np.diag([*[penalty.value] * rank, BIAS_PENALTY]))
        items = regress(Rt, users, prior, biased=True)
        users = regress(R, items, prior, biased=True)
        P, Q = folded(users, items)
        penalty.update(P, Q)
    return P, Q


def nmf(R: Any, rank: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Nonnegative factors of each rating's height above the lowest. A last column takes that off again."""
    lowest = R.data.min()
    heights = with_values(R, R.data - lowest)
    transposed, penalty = heights.T.tocsr(), _Penalty(heights, rng)
    P, Q = (np.sqrt(-lowest / rank) * rng.uniform(0.5, 1.5, (side, rank)) for side in R.shape)
    for _ in range(2 * _SWEEPS):
        # The penalty pulls toward the average row. Toward zero, it would pull every prediction down.
        precision = penalty.value * np.eye(rank)
        Q = regress(transposed, P, Prior(precision, Q.mean(axis=0)), solve=nonnegatively)
        P = regress(heights, Q, Prior(precision, P.mean(axis=0)), solve=nonnegatively)
        penalty.update(P, Q)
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
