"""Bayesian PMF by Gibbs sampling (Salakhutdinov and Mnih 2008), with biases and informed prior means.

Who rated what says much about taste, whatever the ratings were. So each user's and each item's prior mean
is a regression on the singular vectors of that pattern, as in Macau (Simm et al. 2017). The penalties and
the noise are sampled with the factors, which leaves nothing to tune.
"""

from typing import Any

import numpy as np

from nmfx.apps.ratings.kernels import cholesky_solve
from nmfx.apps.ratings.rows import Prior, folded, products, regress
from nmfx.apps.ratings.spectral import singular_triplets
from nmfx.factor.loop import Array

_BURN_IN, _FEWEST_SAMPLES, _MOST_SAMPLES = 20, 30, 80
_PATTERN_RANK = 30
_SWEEPS_A_NOISE_DRAW = 4
# A user's or an item's own noise level is trusted half-way after this many ratings.
_NOISE_DOUBT = 12


class _Side:
    """The users, or the items: their factors X, last column the bias, and the prior that they share."""

    def __init__(self, R: Any, pattern: Array, rank: int, rng: np.random.Generator) -> None:
        self.R, self.rng = R, rng
        # At the start the factors make up a quarter of the variance. From a smaller one, the prior
        # narrows around them before they have found anything, and on large data they never get out.
        self.X = rng.normal(0, (0.25 / rank) ** 0.25, (R.shape[0], rank + 1)).astype(np.float32)
        activity = np.log(np.diff(R.indptr))
        self.weights = np.ones(R.shape[0])
        self.S = np.column_stack(
            [
                pattern * np.sqrt(len(pattern) / np.vdot(pattern, pattern)),
                activity - activity.mean(),
                np.ones(len(pattern)),
            ]
        )
        self.StS, self.ridge = self.S.T @ self.S, 5.0

    def draw(self, other: "_Side", variance: float) -> None:
        """X given the other side's factors and the variance of the noise."""

        def sample(A: Array, b: Array) -> Array:
            cholesky_solve(A, b, self.rng.normal(0, np.sqrt(variance), b.shape))
            return b

        precision, means = self._draw_prior()
        prior, weights = Prior(variance * precision, means), (self.weights, other.weights)
        self.X = regress(self.R, other.X, prior, biased=True, weights=weights, solve=sample)

    def draw_weights(self, owners: Array, squares: Array) -> None:
        """How precise each one's ratings are, given each rating's owner and its squared, scaled error."""
        counts, sums = np.diff(self.R.indptr), np.bincount(owners, squares)
        self.weights = self.rng.chisquare(_NOISE_DOUBT + counts) / (_NOISE_DOUBT + sums)

    def _draw_prior(self) -> tuple[Array, Array]:
        """Λ and S @ B, where a row of X ~ N(row of S @ B, Λ⁻¹) and a row of B ~ N(0, (ridge Λ)⁻¹)."""
        X, S, rng = self.X.astype(np.float64), self.S, self.rng
        (count, d), features = X.shape, S.shape[1]
        K, StX = self.StS + self.ridge * np.eye(features), S.T @ X
        B = np.linalg.solve(K, StX)
        precision = _wishart(count + d, np.eye(d) + X.T @ X - StX.T @ B, rng)
        B += _root_of_inverse(K) @ rng.normal(size=B.shape) @ _root_of_inverse(precision).T
        self.ridge = rng.gamma((B.size + 1) / 2, 2 / (np.vdot(B @ precision, B) + 1))
        return precision, S @ B


class _Mean:
    """The mean of many P @ Qᵀ, kept at a bounded rank. Averaging P and Q apart would blur it."""

    def __init__(self, rank: int) -> None:
        self.rank, self.count = rank, 0
        self._terms: list[tuple[Array, Array]] = []

    def add(self, P: Array, Q: Array) -> None:
        self._terms.append((P, Q))
        self.count += 1
        if sum(P.shape[1] for P, _ in self._terms) > 2 * self.rank:
            self._terms = [self._sum()]

    def factors(self) -> tuple[Array, Array]:
        P, Q = self._sum()
        return P / self.count, Q

    def _sum(self) -> tuple[Array, Array]:
        """The leading singular directions of the sum, from the factors' Gram matrices."""
        P, Q = (np.hstack(parts) for parts in zip(*self._terms, strict=True))
        values, vectors = np.linalg.eigh((Q.T @ Q).astype(np.float64))
        kept = values > 1e-6 * values[-1]
        root, inverse_root = vectors[:, kept] * values[kept] ** 0.5, vectors[:, kept] * values[kept] ** -0.5
        leading = np.linalg.eigh(root.T @ (P.T @ P) @ root)[1][:, -self.rank :]
        return P @ (root @ leading).astype(P.dtype), Q @ (inverse_root @ leading).astype(Q.dtype)


def bayesian_pmf(R: Any, rank: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """The posterior mean of the table, for ratings R of mean 0 and variance 1."""
    (U, V), (u, i) = _pattern(R, rng), R.tocoo().coords
    users, items = _Side(R, U, rank, rng), _Side(R.T.tocsr(), V, rank, rng)
    mean, variance = _Mean(3 * (rank + 2)), 0.5
    # The later samples gain about 0.3% of RMSE, which is worth their time up to a million ratings.
    samples = int(np.clip(_MOST_SAMPLES * 1e6 / R.nnz, _FEWEST_SAMPLES, _MOST_SAMPLES))
    for sweep in range(_BURN_IN + samples):
        items.draw(users, variance)
        users.draw(items, variance)
        P, Q = folded(users.X, items.X)
        if sweep % _SWEEPS_A_NOISE_DRAW == 0:
            squares = (R.data - products(P, Q, u, i)) ** 2
            variance = (squares @ (users.weights[u] * items.weights[i]) + 1) / rng.chisquare(R.nnz + 1)
            users.draw_weights(u, squares * items.weights[i] / variance)
            items.draw_weights(i, squares * users.weights[u] / variance)
        if sweep >= _BURN_IN:
            mean.add(P, Q)
    return mean.factors()


def _pattern(R: Any, rng: np.random.Generator) -> tuple[Array, Array]:
    """Coordinates of the users and the items, from who rated what."""
    users, items = R.tocoo().coords
    rated = R.copy()
    rated.data = ((np.bincount(users)[users] * np.bincount(items)[items]) ** -0.25).astype(np.float32)
    U, s, V = singular_triplets(rated, _PATTERN_RANK, rng)
    return U * np.sqrt(s), V * np.sqrt(s)


def _wishart(degrees: int, inverse_scale: Array, rng: np.random.Generator) -> Array:
    """By Bartlett's decomposition."""
    d = len(inverse_scale)
    T = np.tril(rng.normal(size=(d, d)), -1) + np.diag(np.sqrt(rng.chisquare(degrees - np.arange(d))))
    L = _root_of_inverse(inverse_scale) @ T
    return L @ L.T


def _root_of_inverse(A: Array) -> Array:
    """C with CCᵀ = A⁻¹."""
    return np.linalg.inv(np.linalg.cholesky(A)).T
