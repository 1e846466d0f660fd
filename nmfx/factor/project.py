"""The coefficients of new data on the parts of a fit."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nmfx.errors import InputError
from nmfx.factor import checks
from nmfx.factor.hals_kernels import descend
from nmfx.factor.loop import Array, Converged, Reached, iterate
from nmfx.factor.penalty import Penalty
from nmfx.factor.recipes_hals import as_matrix
from nmfx.factor.scaling import inverse
from nmfx.factor.starts import Start

_SWEEPS_A_STEP = 25
_MOST_STEPS = 1000


def project(A: Any, W: ArrayLike, *, loss: str = "frobenius", l1: float = 0.0, l2: float = 0.0) -> Array:
    """Find the nonnegative H that makes W @ H nearest to A, with W held as it is.

    Parameters
    ----------
    A : (m, n) array, sparse matrix or memory map
        New columns, with the rows of the matrix that was fitted. NaN marks a missing value.
    W : (m, k) array
    loss : {"frobenius", "kl"}
    l1, l2 : float
        The penalties on H, as `l1_H` and `l2_H` in `factorize`.

    Returns
    -------
    H : (k, n) array
        float32 if A is, and else float64.
    """
    solve, degree = _LOSSES[checks.checked_choice(loss, "loss", _LOSSES)]
    data, parts = checks.checked_matrix(A), checks.checked_factor(W, "W")
    if len(parts) != data.A.shape[0]:
        raise InputError(f"The new matrix has {data.A.shape[0]} rows, but the fit's W has {len(parts)}.")
    W_scale = checks.safe_scale(parts.max())
    penalty = Penalty(checks.checked_amount(l1, "l1"), checks.checked_amount(l2, "l2"))
    H = solve(data, parts / W_scale, penalty.scaled(data.scale, degree, partner=W_scale))
    return np.ascontiguousarray(H * (data.scale / W_scale), data.result_type)


class _LeastSquares:
    """Lowers ½⟨H, GH⟩ − ⟨B, H⟩ over H ≥ 0. The error is the largest relative move of a column in the step.

    A column is left alone once its move is below `tol`, so that it does not depend on the other columns.
    """

    def __init__(self, G: Array, B: Array, tol: float) -> None:
        self._G, self._B, self._tol = G, B, tol
        self._H, self._moving = np.zeros_like(B), np.arange(B.shape[1])

    def step(self) -> float:
        old = self._H.take(self._moving, axis=1)
        new = old.copy()
        descend(new, self._G, self._B.take(self._moving, axis=1), _SWEEPS_A_STEP)
        moves = np.abs(new - old).max(axis=0) * inverse(new.max(axis=0))
        self._H[:, self._moving] = new
        self._moving = self._moving[moves > self._tol]
        return float(moves.max())

    def factors(self) -> tuple[Array, Array]:
        return self._G, self._H


def _frobenius(data: checks.Data, W: Array, penalty: Penalty) -> Array:
    tol = np.finfo(data.result_type).resolution ** 0.75

    def solve(G: Array, B: Array) -> Array:
        return iterate(_LeastSquares(*penalty.applied(G, B), tol), Reached(tol), _MOST_STEPS).H

    return coefficients(data, W, solve)


def coefficients(data: checks.Data, W: Array, solve: Callable[[Array, Array], Array]) -> Array:
    """solve(WᵀW, WᵀA) for A / data.scale, where each column counts only the rows that it knows."""
    # Nothing has been imputed, so the product leaves the missing entries out.
    WtA = as_matrix(data, data.result_type).left(np.ascontiguousarray(W.T, data.result_type)).astype(float)
    H = solve(W.T @ W, WtA)
    for column, gaps in _columns_with_gaps(data):
        known = np.delete(W, gaps, axis=0)
        H[:, [column]] = solve(known.T @ known, WtA[:, [column]])
    return H


def _columns_with_gaps(data: checks.Data) -> Iterator[tuple[int, Array]]:
    """Each column that has missing values, and their rows."""
    if not data.has_missing:
        return
    A = data.A.tocsc() if data.is_sparse else data.A
    for column in range(A.shape[1]):
        if data.is_sparse:
            stored = slice(*A.indptr[column : column + 2])
            gaps = A.indices[stored][np.isnan(A.data[stored])]
        else:
            gaps = np.flatnonzero(np.isnan(A[:, column]))
        if len(gaps):
            yield column, gaps


def _kl(data: checks.Data, W: Array, penalty: Penalty) -> Array:
    from nmfx.factor.kl import KL

    solver = KL(data.scaled(data.result_type), Start(W=W), l1=(0, penalty.l1), l2=(0, penalty.l2), fixed="W")
    return iterate(solver, Converged(float(np.finfo(data.result_type).resolution ** 0.9)), _MOST_STEPS).H


# Each with the power of A's scale by which the loss grows.
_LOSSES = {"frobenius": (_frobenius, 2), "kl": (_kl, 1)}
