"""A low-rank fit that passes over gross errors, as long as they spoil under a third of a column.

It alternates, as GoDec (Zhou and Tao 2011) does, between setting aside the entries that are further
than a cutoff from W @ H and fitting the rest. The cutoff narrows step by step. H is learned on a sample
of the rows, where steps are cheap, and the same steps then give W for every row.

The entries are grey levels, 0-255.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]

_CUTOFF = 4.0  # In spreads.
_LEAST_SPREAD = 1.5  # Rounding and compression leave about this much in the cleanest video.
_NARROWING = 0.6
_WORTH_A_COMPONENT = 1.3  # The factor by which more components must shrink the spread.


@dataclass(frozen=True)
class Weights:
    """What a sample of the rows has taught about the columns."""

    H: Floats  # (rank, n), with orthonormal rows
    gains: Floats  # (n,): each column's brightness, relative to the others
    cutoffs: list[float]
    spread: float


def learn_weights(A: Floats, rank: int) -> Weights:
    """The fit of the least rank that explains A (m, n) about as well as `rank` does."""
    gains = _gains(A)
    start = np.outer(median(A / gains), gains)
    fits = [_alternate(A, start, gains, 1)]
    while len(fits) < min(rank, *A.shape) and fits[-1].spread > _WORTH_A_COMPONENT * _LEAST_SPREAD:
        fits.append(_alternate(A, start, gains, len(fits) + 1))
    # A spare component would spend itself on the gross errors.
    best = min(fit.spread for fit in fits)
    return next(fit for fit in fits if fit.spread <= _WORTH_A_COMPONENT * best)


def fit_rows(A: Floats, weights: Weights) -> Floats:
    """W for any rows of the matrix on whose sample `weights` were learned."""
    H = weights.H
    W = np.outer(median(A / weights.gains), H @ weights.gains)
    for cutoff in weights.cutoffs:
        W += _within(A - np.dot(W, H), cutoff) @ H.T
    return W


def fit_column(a: Floats, W: Floats, inverse: Floats) -> Floats:
    """h such that W @ h fits most of `a`. `inverse` is pinv(W)."""
    h = inverse @ a
    for _ in range(12):
        residual = a - np.dot(W, h)
        change = inverse @ _within(residual, 0.5 * _CUTOFF * float(spread(residual)))
        h += change
        if np.abs(np.dot(W, change)).max() < 0.5:
            break
    return h


def spread(R: Floats) -> Floats:
    """The size that two thirds of a column's entries stay under. For Gaussian noise it is about σ."""
    place = 2 * len(R) // 3
    return np.maximum(np.partition(np.abs(R), place, axis=0)[place], _LEAST_SPREAD)


def median(A: Floats) -> Floats:
    """The lower median of each row. On short rows, NumPy's vectorized sort is far quicker than its median."""
    return np.sort(np.ascontiguousarray(A), axis=1)[:, (A.shape[1] - 1) // 2]


def _gains(A: Floats) -> Floats:
    ratios = (A + 1) / (median(A)[:, None] + 1)
    return median(ratios.T)


def _alternate(A: Floats, L: Floats, gains: Floats, rank: int) -> Weights:
    cutoffs = [2 * _CUTOFF * _worst_spread(A - L)]
    while True:
        cleaned = L + _within(A - L, cutoffs[-1])
        H = top_vectors(np.matmul(cleaned.T, cleaned, dtype=np.float64), rank)
        L = cleaned @ H.T @ H
        left = _worst_spread(A - L)
        if _CUTOFF * left > 0.8 * cutoffs[-1]:
            return Weights(H, gains, cutoffs, left)
        cutoffs.append(max(_NARROWING * cutoffs[-1], _CUTOFF * left))


def top_vectors(gram: ArrayLike, rank: int) -> Floats:
    """The first `rank` right singular vectors of A as rows, from `gram` = AᵀA."""
    return np.linalg.eigh(np.asarray(gram))[1].T[::-1][:rank].astype(np.float32, order="C")


def _worst_spread(R: Floats) -> float:
    """The spread that nine columns in ten stay under."""
    return float(np.sort(spread(R))[9 * (R.shape[1] - 1) // 10])


def _within(R: Floats, cutoff: float) -> Floats:
    return R * (np.abs(R) < cutoff)
