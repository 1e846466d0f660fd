"""Predicting ratings. Every method ends in the same two factors, so what follows is shared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nmfx.apps.ratings.alternating import biased_als, nmf, pmf
from nmfx.apps.ratings.bayes import bayesian_pmf
from nmfx.apps.ratings.rows import products, with_values
from nmfx.apps.ratings.spectral import pca, svd
from nmfx.factor.loop import Array

UNKNOWN = -1  # The index of a user or an item that was not in the training ratings.
MAX_RANK = 200
_LARGEST_DEFAULT_RANK = 20
_NOISE_OF_NEW_RATINGS = 0.6  # As a share of the ratings' variance.


class Method(NamedTuple):
    fit: Callable[[Any, int, np.random.Generator], tuple[Array, Array]]
    # The default rank over √(ratings / (users + items)). A method without a penalty can afford fewer.
    rank_scale: float


METHODS = {
    "bpmf": Method(bayesian_pmf, 4),
    "als": Method(biased_als, 4),
    "pmf": Method(pmf, 4),
    "nmf": Method(nmf, 3),
    "pca": Method(pca, 1),
    "svd": Method(svd, 1),
}


@dataclass(frozen=True)
class Predictor:
    """rating ≈ mean + spread × P[user] · Q[item], within the range of the training ratings.

    The last row of P stands for an unknown user, and that of Q for an unknown item.
    """

    P: Array
    Q: Array
    mean: float
    spread: float
    lowest: float
    highest: float

    def predict(self, users: Array, items: Array) -> Array:
        return self._as_ratings(products(self.P, self.Q, users, items))

    def predict_for_new(self, rated: Array, values: Array, items: Array) -> Array:
        """The ratings of `items` by a user who gave `values` to the items `rated`.

        The user's factors are taken to be drawn from the normal distribution of the others'.
        """
        usual, F = self.P.mean(axis=0, dtype=np.float64), self.Q[rated]
        covariance = np.cov(self.P.T).reshape(len(usual), len(usual))
        surprise = (values - self.mean) / self.spread - F @ usual
        A = covariance @ (F.T @ F) + _NOISE_OF_NEW_RATINGS * np.eye(len(usual))
        return self._as_ratings(self.Q[items] @ (usual + np.linalg.solve(A, covariance @ (F.T @ surprise))))

    def _as_ratings(self, standard: Array) -> Array:
        return np.clip(self.mean + self.spread * standard.astype(np.float64), self.lowest, self.highest)


def fit_predictor(R: Any, method: str, rank: int | None, rng: np.random.Generator) -> Predictor:
    """R is a (users, items) CSR array whose stored entries, zeros too, are the ratings."""
    mean, spread = float(R.data.mean()), float(R.data.std())
    standard = with_values(R, (R.data - mean) / spread)
    fit, rank_scale = METHODS[method]
    rank = rank or int(np.clip(rank_scale * np.sqrt(R.nnz / sum(R.shape)), 1, _LARGEST_DEFAULT_RANK))
    P, Q = fit(standard, min(rank, *R.shape), rng)
    P, Q = _with_stranger(P, np.diff(R.indptr)), _with_stranger(Q, np.bincount(R.indices))
    return Predictor(P, Q, mean, spread, float(R.data.min()), float(R.data.max()))


def _with_stranger(X: Array, counts: Array) -> Array:
    """One with no ratings at all is most like those with the fewest."""
    stranger = X[counts <= np.quantile(counts, 0.25)].mean(axis=0)
    return np.vstack([X, stranger], dtype=np.float32)
