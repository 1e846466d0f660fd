"""Lee and Seung's multiplicative updates for the Kullback-Leibler divergence, with momentum.

As in Ang and Gillis (2019), each factor is extrapolated along its last move, by a share that grows while the
objective falls. Here the move is a ratio, not a difference, so that every entry stays positive.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, issparse

from nmfx.factor.checks import scaled
from nmfx.factor.jit import kernel
from nmfx.factor.loop import Array
from nmfx.factor.penalty import Penalty
from nmfx.factor.quotient import H_SIDE, W_SIDE, DenseQuotient, Update, column_sums
from nmfx.factor.sparse_quotient import SparseQuotient
from nmfx.factor.starts import Start

_FIRST_BETA, _MOST_BETA = 0.7, 0.99
# The distance from beta to 1 is multiplied by these after a success and after a failure.
_BOLDER, _WARIER = 0.85, 2.5
LIFT = 0.1


class KL:
    """Lowers D(A ‖ WH) plus the penalties. The error is that objective over ΣA, and rises only by round-off.

    Parameters
    ----------
    A : (m, n) array, memory map or sparse array
        NaN is a missing value.
    start : Start
        A factor that it lacks begins flat.
    l1, l2 : (on W, on H)
    fixed : "W", "H" or None
        The factor that stays as the start gives it.
    dtype : float32 or float64, optional
        The type to work in. By default it is A's.
    scale : float
        What is fitted is A / scale, which should be within a few orders of magnitude of 1.
    lift : float
        An update cannot move a zero, so those of the start become this share of their component's mean.
    """

    def __init__(
        self,
        A: Any,
        start: Start,
        *,
        l1: tuple[float, float] = (0.0, 0.0),
        l2: tuple[float, float] = (0.0, 0.0),
        fixed: Literal["W", "H"] | None = None,
        dtype: DTypeLike | None = None,
        scale: float = 1.0,
        lift: float = LIFT,
    ) -> None:
        real: np.dtype[Any] = np.dtype(dtype or A.dtype)
        self._sides = [side for side, name in ((H_SIDE, "H"), (W_SIDE, "W")) if name != fixed]
        self._penalties = [Penalty(*weights) for weights in zip(l1, l2, strict=True)]
        # A product of three entries at this floor is still a normal number. Denormal ones are slow.
        self._floor = np.finfo(real).eps ** real.type(1.5)
        given = _both_factors(A.shape, real, start)
        self._fixed = {side: X for side, X in enumerate(given) if side not in self._sides}
        self._best = [
            np.maximum(X if s in self._fixed else _lifted(X, lift), self._floor) for s, X in enumerate(given)
        ]
        del given
        self._plain = {side: self._best[side].copy() for side in self._sides}

        self._quotient = _quotient(A, self._best[W_SIDE].shape[1], real, scale)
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
            self._next = self._quotient.update(self._sides[0], self._best)
            self._advance(0.0)
        return self._objective / self._total

    def factors(self) -> tuple[Array, Array]:
        factors = dict(self._fixed)
        for side in self._sides:
            factors[side] = self._best[side] * (self._best[side] > 2 * self._floor)
        # A component that is zero in the other factor has fitted nothing but the floor.
        for side in self._sides:
            factors[side] *= column_sums(factors[1 - side]) > 0
        return factors[W_SIDE], factors[H_SIDE].T

    def _advance(self, beta: float) -> bool:
        """Update each free factor, with momentum `beta`. Return whether that is kept.

        To save memory this overwrites `_next` and `_plain`. A step without momentum needs only the first.
        """
        factors = list(self._best)
        for side in self._sides:
            update = self._next if side == self._sides[0] else self._quotient.update(side, factors)
            factors[side], self._plain[side] = self._moved(side, update, beta)
        update, objective = self._measure(factors)
        # Without momentum only round-off can raise it, and small entries may still be on their way up.
        if beta and not objective <= self._objective:
            return False
        self._best, self._next, self._objective = factors, update, objective
        return True

    def _moved(self, side: int, update: Update, beta: float) -> tuple[Array, Array]:
        """The factor after its update, with momentum and without, in the space of `_plain` and `update`."""
        X, (l1, l2) = self._best[side], self._penalties[side]
        denominator = update.denominator + l1 if l1 else update.denominator
        if l2:
            # The bound that the update minimizes is now least at the positive root of a quadratic.
            denominator = (denominator + np.sqrt(denominator**2 + 4 * l2 * X * update.numerator)) / 2
        gain, last = update.numerator, self._plain[side]
        gain /= np.maximum(denominator, self._floor, dtype=X.dtype)
        _move(X.ravel(), gain.ravel(), last.ravel(), X.dtype.type(beta), self._floor)
        return last, gain

    def _measure(self, factors: list[Array]) -> tuple[Update, float]:
        """The objective at `factors`, which comes almost free with the first update from them."""
        update = self._quotient.update(self._sides[0], factors, measure=True)
        return update, update.divergence + sum(self._penalties[s].cost(factors[s]) for s in self._sides)


@kernel
def _move(X: Array, gain: Array, last: Array, beta: float, floor: float) -> None:
    """`gain` becomes the updated X, and `last` about X (X / last)^beta, by a Padé approximant."""
    more, less = np.float32(1) + beta, np.float32(1) - beta
    for i in range(len(X)):
        x = max(X[i] * gain[i], floor)
        gain[i] = x
        last[i] = max(x * ((more * x + less * last[i]) / (less * x + more * last[i])), floor)


def _quotient(A: Any, rank: int, dtype: np.dtype, scale: float) -> DenseQuotient | SparseQuotient:
    if isinstance(A, np.memmap):
        return DenseQuotient(A, rank, dtype, scale)
    V = scaled(csr_array(A) if issparse(A) else A, dtype, scale)
    return SparseQuotient(V) if issparse(V) else DenseQuotient(V, rank, dtype)


def _both_factors(shape: tuple[int, int], dtype: np.dtype, start: Start) -> list[Array]:
    """W and Hᵀ, C-ordered."""
    given = [start.W, None if start.H is None else start.H.T]
    rank = next(X.shape[1] for X in given if X is not None)
    return [
        np.ones((length, rank), dtype) if X is None else np.ascontiguousarray(X, dtype)
        for X, length in zip(given, shape, strict=True)
    ]


def _lifted(X: Array, lift: float) -> Array:
    return np.where(X > 0, X, lift / len(X) * column_sums(X))
