"""The coefficients of new data on the parts of a fit."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nmfx.errors import InputError
from nmfx.factor import checks
from nmfx.factor.hals_kernels import descend
from nmfx.factor.loop import Array, Converged, Reached, iterate
from nmfx.factor.matrix import Tiled
from nmfx.factor.penalty import Penalty
from nmfx.factor.recipes_hals import as_matrix
from nmfx.factor.scaling import inverse
from nmfx.factor.starts import Start

_SWEEPS_A_STEP = 25
_MOST_DESCENT_STEPS, _MOST_KL_STEPS = 8, 1000
# Relative to the largest: a move that counts as none, and the least eigenvalue that float64 resolves.
_LEAST_MOVE, _LEAST_EIGENVALUE = 1e-11, 1e-15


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

    A column is left alone once it has stopped moving, so that it does not depend on the other columns.
    """

    def __init__(self, G: Array, B: Array) -> None:
        self._G, self._B = G, B
        self._H, self.moving = np.zeros_like(B), np.arange(B.shape[1])

    def step(self) -> float:
        old = self._H.take(self.moving, axis=1)
        new = old.copy()
        descend(new, self._G, self._B.take(self.moving, axis=1), _SWEEPS_A_STEP)
        moves = np.abs(new - old).max(axis=0) * inverse(new.max(axis=0))
        self._H[:, self.moving] = new
        self.moving = self.moving[moves > _LEAST_MOVE]
        return float(moves.max())

    def factors(self) -> tuple[Array, Array]:
        return self._G, self._H


def _frobenius(data: checks.Data, W: Array, penalty: Penalty) -> Array:
    return coefficients(data, W, lambda G, B: _nonnegative(*penalty.applied(G, B)))


def _nonnegative(G: Array, B: Array) -> Array:
    """The H ≥ 0 that minimizes ½⟨H, GH⟩ − ⟨B, H⟩."""
    solver = _LeastSquares(G, B)
    H = iterate(solver, Reached(_LEAST_MOVE), _MOST_DESCENT_STEPS).H
    if len(solver.moving):
        H[:, solver.moving] = _by_active_sets(G, B[:, solver.moving])
    return H


def _by_active_sets(G: Array, B: Array) -> Array:
    """Lawson and Hanson's method is exact where the parts are so alike that coordinate descent crawls."""
    from scipy.optimize import nnls

    unit = inverse(np.sqrt(G.diagonal()))[:, None]
    values, vectors = np.linalg.eigh(unit * G * unit.T)
    roots = np.sqrt(np.maximum(values, _LEAST_EIGENVALUE * values[-1]))
    R, targets = np.ascontiguousarray((vectors * roots).T), (unit * B).T @ (vectors / roots)
    return unit * np.transpose([nnls(R, target, maxiter=100 * len(G))[0] for target in targets])


def coefficients(data: checks.Data, W: Array, solve: Callable[[Array, Array], Array]) -> Array:
    """solve(WᵀW, WᵀA) for A / data.scale, where each column counts only the rows that it knows."""
    # Parts that are alike would magnify the round-off of float32.
    A = (
        as_matrix(data, float)
        if data.is_sparse
        else Tiled(data.A, float, data.scale, has_missing=data.has_missing)
    )
    # Nothing has been imputed, so the product leaves the missing entries out.
    WtA = A.left(np.ascontiguousarray(W.T))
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

    (l1, l2), dtype = penalty, data.result_type
    solver = KL(data.A, Start(W=W), l1=(0, l1), l2=(0, l2), fixed="W", dtype=dtype, scale=data.scale)
    return iterate(solver, Converged(float(np.finfo(dtype).resolution ** 0.9)), _MOST_KL_STEPS).H


# Each with the power of A's scale by which the loss grows.
_LOSSES = {"frobenius": (_frobenius, 2), "kl": (_kl, 1)}
