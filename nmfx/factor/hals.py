"""Hierarchical alternating least squares (Cichocki and Phan 2009), for the Frobenius loss.

Each product with A serves several sweeps (Gillis and Glineur 2012), and each factor is extrapolated along
its last move (Ang and Gillis 2019).
"""

import math

import numpy as np

from nmfx.factor.hals_kernels import descend, extrapolate
from nmfx.factor.loop import Array
from nmfx.factor.matrix import Dense, Matrix, residual_by_grams
from nmfx.factor.penalty import NO_PENALTY, Penalty
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import Start

# Repeated sweeps from a rough start drive whole components to zero.
_GENTLE_STEPS = 3
_MOST_SWEEPS = 8
_SWEEP_SHARE = 0.5
_LEAST_SWEEPS = 2
# Below this squared relative error, the formula by Gram matrices is too coarse to steer by.
_LEAST_BY_GRAMS = {"float32": 2e-4, "float64": 1e-6}
_B0, _GROW, _GROWMAX, _SHRINK = 0.5, 1.05, 1.01, 1.5


class HALS:
    """Lowers ½‖A − WH‖² plus the penalties. The monitored error is √(twice that) / ‖A‖, and never rises.

    Missing entries take their values from WH before each update, which cannot raise the loss on the others.
    """

    def __init__(
        self,
        A: Matrix,
        start: Start,
        on_W: Penalty = NO_PENALTY,
        on_H: Penalty = NO_PENALTY,
        *,
        warm: bool = False,
    ) -> None:
        self._A, self._on_W, self._on_H = A, on_W, on_H
        self._Wt, self._H = _both_factors(A, start)
        self._last_Wt, self._last_H = self._Wt.copy(), self._H.copy()
        self._objective, self._steps = math.inf, _GENTLE_STEPS if warm else 0
        self._beta, self._most_beta = _B0, 1.0
        self._least_by_grams = _LEAST_BY_GRAMS[A.dtype.name] * A.square

    def step(self) -> float:
        self._steps += 1
        if self._steps == 1:
            self._advance(0.0)
        elif self._advance(self._beta):
            self._beta, self._most_beta = (
                min(_GROW * self._beta, self._most_beta),
                min(_GROWMAX * self._most_beta, 1),
            )
        else:
            self._beta, self._most_beta = self._beta / _SHRINK, self._beta
            self._advance(0.0)
        return math.sqrt(self._objective / (self._A.square or 1))

    def factors(self) -> tuple[Array, Array]:
        return self._Wt.T, self._H

    def _advance(self, beta: float) -> bool:
        """Update W, then H, with momentum `beta`. They are kept only if they are no worse."""
        A, Wt, H = self._A, self._last_Wt, self._last_H
        momentum = A.dtype.type(beta)

        extrapolate(self._H, H, momentum)
        A.impute(self._Wt, H)
        plain_Wt = self._Wt.copy()
        HHt = H @ H.T
        descend(plain_Wt, *self._on_W.applied(HHt, A.right(H)), self._sweeps(Wt))

        extrapolate(plain_Wt, Wt, momentum)
        A.impute(Wt, H)
        WtW, WtA = Wt @ Wt.T, A.left(Wt)
        descend(H, *self._on_H.applied(WtW, WtA), self._sweeps(H))

        objective = self._residual(Wt, H, WtA, WtW) + 2 * (self._on_W.cost(Wt) + self._on_H.cost(H))
        if objective > self._objective:
            return False
        self._Wt, self._last_Wt, self._H, self._last_H = Wt, plain_Wt, H, self._H
        self._objective = objective
        self._kept(WtA, WtW)
        return True

    def _kept(self, WtA: Array, WtW: Array) -> None:
        pass

    def _residual(self, Wt: Array, H: Array, WtA: Array, WtW: Array) -> float:
        if not self._A.has_missing:
            residual = residual_by_grams(self._A.square, WtA, WtW, H)
            if residual > self._least_by_grams:
                return residual
        return self._A.residual(Wt, H)

    def _sweeps(self, X: Array) -> int:
        """As many sweeps over X as cost a share of the product that they reuse."""
        if self._steps <= _GENTLE_STEPS:
            return 1
        return min(_LEAST_SWEEPS + int(_SWEEP_SHARE * self._A.work / X.size), _MOST_SWEEPS)


class SpectralHALS(HALS):
    """HALS as a study runs it: it lowers the same loss, but reports the paper's spectral error."""

    def __init__(self, A: Array, start: Start, error: SpectralError) -> None:
        super().__init__(Dense(np.ascontiguousarray(A)), start, warm=start.W is None)
        self._error = error

    def step(self) -> float:
        super().step()
        return self._error(*self.factors(), *self._products)

    def _kept(self, WtA: Array, WtW: Array) -> None:
        self._products = WtA, WtW


def _both_factors(A: Matrix, start: Start) -> tuple[Array, Array]:
    """Copies of the start, as rows. A factor that it lacks is fitted to the other."""
    Wt, H = (
        None if X is None else np.array(X, A.dtype, order="C")
        for X in (start.W if start.W is None else start.W.T, start.H)
    )
    if H is None:
        H = _fitted(Wt @ Wt.T, A.left(Wt))
    if Wt is None:
        Wt = _fitted(H @ H.T, A.right(H))
    return Wt, H


def _fitted(G: Array, B: Array) -> Array:
    """A rough X ≥ 0 for GX = B. Every row starts with a share, so that the first does not take all."""
    X = B / np.maximum(G.sum(axis=1, keepdims=True), np.finfo(G.dtype).tiny)
    descend(X, G, B, _MOST_SWEEPS)
    return X
