"""Real factors into integers, with steps at which every entry adds the same error to the product."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nmfx.codec.goal import Draft, Target, tune
from nmfx.codec.steps import Integers, on_ladder
from nmfx.factor.loop import Array

# A stored fit's component stays within this share of its length of the real one: a cosine above 0.968.
BLUR = 0.25

Drafter = Callable[[Integers], Draft]


def round_factors(
    W: Array, H: Array, drafter: Drafter, target: Target, *, most: int, faithful: bool
) -> Draft:
    """The integer factors that best meet `target`. If `faithful`, each component keeps its look."""
    left, right = _Factor(W.T, most, faithful), _Factor(H, most, faithful)
    strongest = float((left.lengths * right.lengths).max()) or 1.0
    typical = 0.3 * strongest / math.sqrt(max(len(W), H.shape[1]))

    def make(x: float) -> Draft:
        # An error in a column of W is multiplied by the matching row of H, and the other way round.
        for one, other in ((left, right), (right, left)):
            one.round(typical * math.exp(x) / other.lengths.clip(1e-120))
        # Descent roughens the factors, which costs more bits than it saves unless the alphabet is the limit.
        for _ in range(4 if not faithful and (left.is_capped or right.is_capped) else 0):
            left.descend(right)
            right.descend(left)
        W_hat, H_hat = left.integers.T.astype(np.int32), right.integers.astype(np.int32)
        return drafter(Integers(W_hat, H_hat, left.steps, right.steps))

    return tune(make, target, stride=0.5, reach=(-20, 10))


def round_whole(A: Any, drafter: Drafter, target: Target, *, most: int, finest: float = 0) -> Draft:
    """The factorization I @ A or A @ I, whichever is smaller. It can be as exact as is wanted."""
    values = A if isinstance(A, np.ndarray) else A.toarray()
    if np.isnan(values).any():
        values = np.where(np.isnan(values), np.nanmean(values), values)
    rank, peak = min(A.shape), float(values.max()) or 1.0
    finest, identity = max(finest, peak / most), np.eye(rank, dtype=np.int32)

    def make(x: float) -> Draft:
        step = on_ladder(np.full(rank, finest * math.exp(x)))
        rounded = np.rint(values / step[0]).astype(np.int32)
        W, H = (identity, rounded) if rank == len(values) else (rounded, identity)
        return drafter(Integers(W, H, np.ones(rank), step))

    return tune(make, target, stride=1, reach=(0, max(math.log(3 * peak / finest), 0)))


class _Factor:
    """Wᵀ or H, with a component in each row, and its latest rounding."""

    def __init__(self, X: Array, most: int, faithful: bool) -> None:
        self.X, self.most, self.faithful = np.array(X, np.float64, order="C"), most, faithful
        self.lengths, self.peaks = np.linalg.norm(self.X, axis=1), self.X.max(axis=1)
        self.finest = np.array([self._finest(j) for j in range(len(X))])

    def round(self, wanted: Array) -> None:
        steps = on_ladder(np.minimum(wanted, (1 if self.faithful else 3) * self.peaks))
        self.is_capped = bool(np.any((steps < self.finest) & (self.peaks > 0)))
        self.steps = steps = np.where(self.peaks > 0, np.maximum(steps, self.finest), 1)
        for j in np.flatnonzero(self.peaks).tolist() if self.faithful else ():
            while steps[j] > self.finest[j] and self._miss(j, steps[j]) > BLUR * self.lengths[j]:
                steps[j] = max(on_ladder(0.9 * steps[j]), self.finest[j])
        self.integers = np.rint(self.X / steps[:, None]).clip(max=self.most)

    def descend(self, other: "_Factor") -> None:
        """Integer coordinate descent on the error of the product: components make up for each other."""
        Y, X_hat = other.integers * other.steps[:, None], self.integers
        gram, wanted = (Y @ Y.T) * self.steps, (Y @ other.X.T) @ self.X
        for j in np.flatnonzero(gram.diagonal()):
            X_hat[j] = np.rint(X_hat[j] + (wanted[j] - gram[j] @ X_hat) / gram[j, j]).clip(0, self.most)

    def _finest(self, j: int) -> float:
        """The best step that the alphabet allows. With few symbols it pays to cut off the highest values."""
        steps = on_ladder(self.peaks[j] / self.most * 0.85 ** np.arange(8 if self.most < 256 else 1))
        return float(min(steps, key=lambda step: self._miss(j, step)))

    def _miss(self, j: int, step: float) -> float:
        return float(np.linalg.norm(np.rint(self.X[j] / step).clip(max=self.most) * step - self.X[j]))
