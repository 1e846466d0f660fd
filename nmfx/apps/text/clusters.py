"""The start of a topic model: groups of similar documents. It decides more than the iterations do."""

import numpy as np
from scipy.sparse import csr_array

from nmfx.apps.vectors import unit_rows
from nmfx.factor.loop import Array
from nmfx.factor.principal import principal_scores
from nmfx.factor.sparse_matrix import PANEL, Sparse
from nmfx.factor.starts import Start

# The singular values of text fall slowly, so it takes several powers of XXᵀ to part them.
_POWERS = 4
_TRIES, _ROUNDS, _CANDIDATES = 3, 12, 4
# Each topic begins with this share of the mean topic, so that it can take any word.
_SMOOTHING = 0.3


def cluster_start(X: csr_array, k: int, rng: np.random.Generator) -> Start:
    """H from the words of k groups of the rows of X, which spherical k-means finds in 2k dimensions."""
    points = unit_rows(_coordinates(X, 2 * k, rng))
    groups, _ = max((_k_means(points, k, rng) for _ in range(_TRIES)), key=lambda found: found[1])
    H = (_members(groups, k) @ X).toarray()
    H += _SMOOTHING * H.mean(axis=0)
    H /= H.sum(axis=1, keepdims=True)
    return Start(np.outer(X.sum(axis=1), np.full(k, 1 / k, X.dtype)), H)


def _coordinates(X: csr_array, dimensions: int, rng: np.random.Generator) -> Array:
    """The documents along the leading singular vectors, by subspace iteration."""
    # The commonest words would take the leading directions for matters of style. Dividing by the square
    # root of their weight, as correspondence analysis does, hands them to rare words; this goes halfway.
    A = Sparse(csr_array((X.data / (X.sum(axis=0) ** 0.25)[X.indices], X.indices, X.indptr), shape=X.shape))
    # Spare vectors make the leading ones accurate, and cost nothing up to a whole panel.
    U = rng.random((X.shape[0], (dimensions // PANEL + 1) * PANEL)) - 0.5
    for _ in range(_POWERS):
        product = A.right(A.left(np.ascontiguousarray(U.T, X.dtype)))
        U = principal_scores(product.T.astype(np.float64), len(product))
        squares = np.linalg.norm(U, axis=0)
        U /= squares
    return np.ascontiguousarray((U * np.sqrt(squares))[:, :dimensions], X.dtype)


def _k_means(points: Array, k: int, rng: np.random.Generator) -> tuple[Array, float]:
    """Each point's group, and the sum of the cosines to their centres."""
    centres = _spread_centres(points, k, rng)
    for _ in range(_ROUNDS):
        groups = (points @ centres.T).argmax(axis=1)
        sums = _members(groups, k) @ points
        centres = unit_rows(sums)
    return groups, float(np.linalg.norm(sums, axis=1).sum())


def _spread_centres(points: Array, k: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    centres, distances = [], np.full(len(points), 2, points.dtype)
    for _ in range(k):
        chances = np.maximum(distances, 1e-9, dtype=np.float64)
        candidates = points[rng.choice(len(points), _CANDIDATES, p=chances / chances.sum())]
        outcomes = np.minimum(distances, 1 - candidates @ points.T)
        best = outcomes.sum(axis=1).argmin()
        centres.append(candidates[best])
        distances = outcomes[best]
    return np.array(centres)


def _members(groups: Array, k: int) -> Array:
    """(k, points), with a 1 where the point is in the group."""
    ones, starts = np.ones(len(groups), np.float32), np.arange(len(groups) + 1)
    return csr_array((ones, groups, starts), shape=(len(groups), k)).T
