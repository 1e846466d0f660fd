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
from nmfx.factor.scaling import balanced
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import Start

# Repeated sweeps from a rough start drive whole components to zero.
_GENTLE_STEPS = 3
_LEAST_SWEEPS, _MOST_SWEEPS = 2, 20
# Below this squared relative error, the formula by Gram matrices is too coarse to steer by.
_LEAST_BY_GRAMS = {"float32": 2e-4, "float64": 1e-6}
# The least squared length of a row of a factor, by the bytes of its type.
_FAINTEST = {4: 1e-19, 8: 1e-150}


class HALS:
    """Lowers ½‖A − WH‖² plus the penalties. The error is √(twice that) / ‖A‖, and never rises.

    Missing entries take their values from WH before each update, so that only the known ones pull on it.

    Parameters
    ----------
    A : Matrix
    start : Start
        A factor that it lacks is fitted to the other.
    on_W, on_H : Penalty
    rough : bool
        Whether the start may be far from any good fit.
    """

    def __init__(
        self,
        A: Matrix,
        start: Start,
        on_W: Penalty = NO_PENALTY,
        on_H: Penalty = NO_PENALTY,
        *,
        rough: bool = False,
    ) -> None:
        self._A, self._on_W, self._on_H = A, on_W, on_H
        self._Wt, self._H = _both_factors(A, start)
        self._last_Wt, self._last_H = self._Wt.copy(), self._H.copy()
        self._objective = self._least = math.inf
        self._steps, self._gentle_steps = 0, _GENTLE_STEPS if rough else 0
        self._beta, self._most_beta = 0.5, 1.0
        self._least_by_grams = _LEAST_BY_GRAMS[A.dtype.name] * A.square

    def step(self) -> float:
        self._steps += 1
        if self._steps == 1:
            self._advance(0.0)
        elif self._advance(self._beta):
            self._beta = min(1.05 * self._beta, self._most_beta)
            self._most_beta = min(1.01 * self._most_beta, 1.0)
        else:
            self._beta, self._most_beta = self._beta / 1.5, self._beta
            self._advance(0.0)
        # A step without momentum cannot do harm. Where it seems to, that is the measurement's round-off.
        self._least = min(self._objective, self._least)
        return math.sqrt(self._least / (self._A.square or 1))

    def factors(self) -> tuple[Array, Array]:
        return self._Wt.T, self._H

    def _advance(self, beta: float) -> bool:
        """Update W, then H, with momentum `beta`. Return whether they are kept."""
        A, Wt, H, momentum = self._A, self._last_Wt, self._last_H, self._A.dtype.type(beta)

        extrapolate(self._H, H, momentum)
        A.impute(self._Wt, H)
        HHt, plain_Wt = _gram(H), self._Wt.copy()
        descend(plain_Wt, *self._on_W.applied(HHt, A.right(H)), self._sweeps(Wt))

        extrapolate(plain_Wt, Wt, momentum)
        A.impute(Wt, H)
        WtW = _gram(Wt)
        strengths = WtW.diagonal() * HHt.diagonal()
        if np.count_nonzero(strengths) < len(H) and not any(self._on_W + self._on_H):
            plain_Wt[strengths == 0] = self._revive(Wt, H, strengths == 0)
            WtW = Wt @ Wt.T
        WtA = A.left(Wt)
        descend(H, *self._on_H.applied(WtW, WtA), self._sweeps(H))
        return self._keep(beta, self._residual(Wt, H, WtA, WtW), plain_Wt)

    def _keep(self, beta: float, residual: float, plain_Wt: Array) -> bool:
        """Adopt the new factors, which are in the space of the last, unless momentum made them worse."""
        Wt, H = self._last_Wt, self._last_H
        objective = residual + 2 * (self._on_W.cost(Wt) + self._on_H.cost(H))
        if beta and not objective <= self._objective:
            return False
        self._Wt, self._last_Wt, self._H, self._last_H = Wt, plain_Wt, H, self._H
        self._objective = objective
        return True

    def _revive(self, Wt: Array, H: Array, dead: Array) -> Array:
        """Aim the `dead` columns of W at what is still unexplained, and return them. WH does not change."""
        H[dead] = 0
        # The power leaves each mix to a few columns of the residual, so that the mixes differ.
        mixes = np.random.default_rng(self._steps).random((dead.sum(), H.shape[1]), H.dtype) ** 4
        aims = np.maximum(self._A.right(mixes) - (mixes @ H.T) @ Wt, 0)
        peaks = aims.max(axis=1, keepdims=True)
        Wt[dead] = aims / np.where(peaks > 0, peaks, 1)
        return Wt[dead]

    def _residual(self, Wt: Array, H: Array, WtA: Array, WtW: Array) -> float:
        if not self._A.has_missing:
            residual = residual_by_grams(self._A.square, WtA, WtW, H)
            if residual > self._least_by_grams:
                return residual
        return self._A.residual(Wt, H)

    def _sweeps(self, X: Array) -> int:
        """As many sweeps over X as cost about a quarter of the product that they reuse."""
        if self._steps <= self._gentle_steps:
            return 1
        return min(_LEAST_SWEEPS + self._A.work // (4 * X.size), _MOST_SWEEPS)


class SpectralHALS(HALS):
    """HALS as a study runs it: it lowers the same loss, but reports the paper's spectral error."""

    def __init__(self, A: Array, start: Start, error: SpectralError) -> None:
        super().__init__(Dense(np.ascontiguousarray(error.A)), start, rough=start.W is not None)
        self._error = error

    def step(self) -> float:
        super().step()
        return self._error(*self.factors(), *self._grams)

    def _residual(self, Wt: Array, H: Array, WtA: Array, WtW: Array) -> float:
        self._grams = WtA, WtW
        return super()._residual(Wt, H, WtA, WtW)


def _gram(X: Array) -> Array:
    """XXᵀ. Rows so faint that their partners would overflow are first cleared, in place."""
    G, faintest = X @ X.T, _FAINTEST[X.itemsize]
    if min(G.diagonal().tolist()) < faintest:
        faint = G.diagonal() < faintest
        X[faint] = G[faint] = G[:, faint] = 0
    return G


def _both_factors(A: Matrix, start: Start) -> tuple[Array, Array]:
    """Wᵀ and H, as copies of A's type."""
    W, H = start
    if W is not None and H is not None:
        return np.array(W.T, A.dtype, order="C"), np.array(H, A.dtype, order="C")
    if W is not None:
        Wt = np.array(W.T, A.dtype, order="C")
        return balanced(Wt, _fitted(Wt @ Wt.T, A.left(Wt)))
    H = np.array(H, A.dtype, order="C")
    return balanced(_fitted(H @ H.T, A.right(H)), H)


def _fitted(G: Array, B: Array) -> Array:
    """A rough X ≥ 0 for GX = B. Every row begins with a share, so that the first does not take all."""
    X = B / np.maximum(G.sum(axis=1, keepdims=True), np.finfo(G.dtype).tiny)
    descend(X, G, B, 8)
    return X
