"""A low-rank fit A ≈ W @ H that passes over gross errors, as long as they spoil under a third of a row.

The rows of A are a few long pictures, in grey levels. The fit alternates between setting aside the
entries that are further than a cutoff from W @ H, and fitting the rest. The cutoff narrows step by step.
W is learned on a sample of the columns, where steps are cheap. The same steps then give all of H.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nmfx.factor.jit import kernel
from nmfx.factor.order_statistics import LEAST_SPREAD, Floats, median, spread

_CUTOFF = 4.0  # In spreads.
_NARROWING = 0.6
_WORTH_A_COMPONENT = 1.6  # The factor by which each further component must shrink the spread.


@dataclass(frozen=True)
class Weights:
    """What a sample of the columns has taught about the rows."""

    W: Floats  # (m, rank), with orthonormal columns
    gains: Floats  # (m,): each row's brightness, relative to the others
    cutoffs: list[float]
    spread: float


def learn_weights(A: Floats, rank: int) -> Weights:
    """Fit A (m, n) with as many components as pay their way, up to `rank`."""
    gains = np.median((A + 1) / (median(A) + 1), axis=1)
    start = np.outer(gains, median(A / gains[:, None]))
    fits = [_alternate(A, start, gains, 1)]
    while len(fits) < min(rank, *A.shape) and fits[-1].spread > _WORTH_A_COMPONENT * LEAST_SPREAD:
        fits.append(_alternate(A, start, gains, len(fits) + 1))
    # A spare component would spend itself on the gross errors.
    return min(fits, key=lambda fit: fit.spread * _WORTH_A_COMPONENT ** fit.W.shape[1])


def fit_columns(A: Floats, weights: Weights) -> Floats:
    """H for any columns of the matrix on whose sample `weights` were learned."""
    H = np.outer(weights.gains @ weights.W, median(A / weights.gains[:, None]))
    for cutoff in weights.cutoffs:
        H = _refit(A, weights.W, H, np.float32(cutoff))
    return H


@kernel
def fit_row(a: Floats, H: Floats, inverse: Floats) -> Floats:
    """w such that w @ H fits most of `a`. `inverse` is pinv(H)ᵀ. It starts from least squares."""
    w, residual, cutoff = np.zeros(len(H), np.float32), a.copy(), np.float32(np.inf)
    for _ in range(12):
        for k in range(len(w)):
            change = np.float32(0)
            for j in range(len(a)):
                change += inverse[k, j] * residual[j] * (abs(residual[j]) < cutoff)
            w[k] += change
        subtract(a, w, H, residual)
        # A row has so many entries that it can spare all but the surest.
        last, cutoff = cutoff, np.float32(_CUTOFF / 2 * spread(residual))
        if cutoff == last:
            break
    return w


@kernel
def subtract(a: Floats, w: Floats, H: Floats, residual: Floats) -> None:
    """residual = a − w @ H"""
    for j in range(len(a)):
        residual[j] = a[j] - w[0] * H[0, j]
    for k in range(1, len(w)):
        for j in range(len(a)):
            residual[j] -= w[k] * H[k, j]


def top_vectors(gram: ArrayLike, rank: int) -> Floats:
    """The first `rank` left singular vectors of A, from `gram` = A Aᵀ."""
    return np.linalg.eigh(np.asarray(gram))[1][:, ::-1][:, :rank].astype(np.float32, order="C")


def _alternate(A: Floats, L: Floats, gains: Floats, rank: int) -> Weights:
    cutoffs = [2 * _CUTOFF * _worst_spread(A - L)]
    while True:
        cleaned = np.where(np.abs(A - L) < cutoffs[-1], A, L)
        W = top_vectors(np.matmul(cleaned, cleaned.T, dtype=np.float64), rank)
        L = np.dot(W, W.T @ cleaned)
        left = _worst_spread(A - L)
        if _CUTOFF * left > 0.8 * cutoffs[-1]:
            return Weights(W, gains, cutoffs, left)
        cutoffs.append(max(_NARROWING * cutoffs[-1], _CUTOFF * left))


def _worst_spread(R: Floats) -> float:
    """The spread that nine rows in ten stay under."""
    return sorted(map(spread, R))[9 * (len(R) - 1) // 10]


@kernel
def _refit(A: Floats, W: Floats, H: Floats, cutoff: np.float32) -> Floats:
    """H + Wᵀ R, where R is A − W @ H with zeros for the entries past `cutoff`."""
    fitted, residual = H.copy(), np.empty(A.shape[1], np.float32)
    for i in range(len(A)):
        subtract(A[i], W[i], H, residual)
        for k in range(len(H)):
            weight = W[i, k]
            for j in range(len(residual)):
                fitted[k, j] += weight * residual[j] * (abs(residual[j]) < cutoff)
    return fitted
