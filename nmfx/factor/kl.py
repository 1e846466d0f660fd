"""Lee and Seung's multiplicative updates for the Kullback-Leibler divergence, with momentum.

As in Ang and Gillis (2019), each factor is extrapolated along its last move, by a share that grows while the
objective falls. Here the move is a ratio, not a difference, so that every entry stays positive.
"""

from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array, issparse

from nmfx.factor.jit import kernel
from nmfx.factor.loop import Array
from nmfx.factor.penalty import Penalty
from nmfx.factor.quotient import H_SIDE, W_SIDE, DenseQuotient, Update, column_sums
from nmfx.factor.sparse_quotient import SparseQuotient
from nmfx.factor.starts import Start

_FIRST_BETA, _MOST_BETA = 0.7, 0.99
# The distance from beta to 1 is multiplied by these after a success and after a failure.
_BOLDER, _WARIER = 0.85, 2.5
# An update cannot move a zero, so those of a start become this share of their component's mean.
_LIFT = 0.1


class KL:
    """Lowers D(A ‖ WH) plus the penalties. The error is that objective over ΣA, and rises only by round-off.

    Parameters
    ----------
    A : (m, n) array or sparse array, float32 or float64
        NaN is a missing value. The entries should be within a few orders of magnitude of 1.
    start : Start
        A factor that it lacks begins flat.
    l1, l2 : (on W, on H)
    fixed : "W", "H" or None
        The factor that stays as the start gives it.
    """

    def __init__(
        self,
        A: Any,
        start: Start,
        *,
        l1: tuple[float, float] = (0.0, 0.0),
        l2: tuple[float, float] = (0.0, 0.0),
        fixed: Literal["W", "H"] | None = None,
    ) -> None:
        self._sides = [side for side, name in ((H_SIDE, "H"), (W_SIDE, "W")) if name != fixed]
        self._penalties = [Penalty(*weights) for weights in zip(l1, l2, strict=True)]
        # A product of three entries at this floor is still a normal number. Denormal ones are slow.
        self._floor = np.finfo(A.dtype).eps ** A.dtype.type(1.5)
        self._given = _both_factors(A, start)
        lifted = [_lifted(X) if side in self._sides else X for side, X in enumerate(self._given)]
        self._best = self._plain = [np.maximum(X, self._floor) for X in lifted]

        rank = self._best[W_SIDE].shape[1]
        A = csr_array(A) if issparse(A) else A
        self._quotient = SparseQuotient(A, rank) if issparse(A) else DenseQuotient(A, rank)
        self._total = self._quotient.total or 1.0
        self._next, self._objective = self._measure(self._best)
        self._beta, self._is_first = _FIRST_BETA, True

    def step(self) -> float:
        if self._is_first:
            # The first move mostly puts the start's scale right, and must not be repeated.
            self._is_first = False
            self._advance(0.0)
        elif self._advance(self._beta):
            self._beta = min(1 - _BOLDER * (1 - self._beta), _MOST_BETA)
        else:
            self._beta = max(1 - _WARIER * (1 - self._beta), 0)
            self._advance(0.0)
        return self._objective / self._total

    def factors(self) -> tuple[Array, Array]:
        factors = list(self._given)
        for side in self._sides:
            factors[side] = self._best[side] * (self._best[side] > 2 * self._floor)
        # A component that is zero in the other factor has fitted nothing but the floor.
        for side in self._sides:
            factors[side] *= column_sums(factors[1 - side]) > 0
        return factors[W_SIDE], factors[H_SIDE].T

    def _advance(self, beta: float) -> bool:
        """Update each free factor, with momentum `beta`. Return whether that is kept."""
        factors, plain = list(self._best), list(self._plain)
        for side in self._sides:
            update = self._next if side == self._sides[0] else self._quotient.update(side, factors)
            factors[side], plain[side] = self._moved(side, update, beta)
        update, objective = self._measure(factors)
        # Without momentum only round-off can raise it, and small entries may still be on their way up.
        if beta and not objective <= self._objective:
            return False
        self._best, self._plain, self._next, self._objective = factors, plain, update, objective
        return True

    def _moved(self, side: int, update: Update, beta: float) -> tuple[Array, Array]:
        """The factor after its update, with momentum and without."""
        X, (l1, l2) = self._best[side], self._penalties[side]
        denominator = update.denominator + l1 if l1 else update.denominator
        if l2:
            # The bound that the update minimizes is now least at the positive root of a quadratic.
            denominator = (denominator + np.sqrt(denominator**2 + 4 * l2 * X * update.numerator)) / 2
        gain = update.numerator / np.maximum(denominator, self._floor, dtype=X.dtype)
        ahead = np.empty_like(X)
        _move(
            X.ravel(), gain.ravel(), self._plain[side].ravel(), X.dtype.type(beta), self._floor, ahead.ravel()
        )
        return ahead, gain

    def _measure(self, factors: list[Array]) -> tuple[Update, float]:
        """The objective at `factors`, which comes almost free with the first update from them."""
        update = self._quotient.update(self._sides[0], factors, measure=True)
        return update, update.divergence + sum(self._penalties[s].cost(factors[s]) for s in self._sides)


@kernel
def _move(X: Array, gain: Array, last: Array, beta: float, floor: float, ahead: Array) -> None:
    """`gain` becomes the updated X, and `ahead` about X (X / last)^beta, by a Padé approximant."""
    more, less = np.float32(1) + beta, np.float32(1) - beta
    for i in range(len(X)):
        x = max(X[i] * gain[i], floor)
        gain[i] = x
        ahead[i] = max(x * ((more * x + less * last[i]) / (less * x + more * last[i])), floor)


def _both_factors(A: Any, start: Start) -> list[Array]:
    """W and Hᵀ, C-ordered and of A's type."""
    given = [start.W, None if start.H is None else start.H.T]
    rank = next(X.shape[1] for X in given if X is not None)
    return [
        np.ones((length, rank), A.dtype) if X is None else np.ascontiguousarray(X, A.dtype)
        for X, length in zip(given, A.shape, strict=True)
    ]


def _lifted(X: Array) -> Array:
    return np.where(X > 0, X, _LIFT / len(X) * column_sums(X))
