"""`factorize`: check the arguments, run the solver that they name, and put its factors in order."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nmfx.factor import checks
from nmfx.factor.loop import Fit, iterate
from nmfx.factor.penalty import Penalty
from nmfx.factor.problem import Problem
from nmfx.factor.scaling import tidied
from nmfx.factor.solvers import SOLVERS
from nmfx.factor.starts import Start


def factorize(
    A: Any,
    rank: int,
    *,
    solver: str = "auto",
    loss: str = "frobenius",
    init: str = "auto",
    W0: ArrayLike | None = None,
    H0: ArrayLike | None = None,
    max_iter: int | None = None,
    tol: float | None = None,
    l1_W: float = 0.0,
    l1_H: float = 0.0,
    l2_W: float = 0.0,
    l2_H: float = 0.0,
    image_shape: tuple[int, int] | None = None,
    seed: int = 0,
) -> Fit:
    """Find nonnegative W and H with A ≈ W @ H.

    Parameters
    ----------
    A : (m, n) array, sparse matrix or memory map
        Nonnegative. NaN marks a missing value, which is left out of the loss. A is never changed.
    rank : int
        The number of components, at most min(m, n).
    solver : {"auto", "hals", "mu", "als"}
        "hals" (Frobenius) and "mu" (KL) run from the start as it is, and "auto" runs them after a warm-up.
        "als" is the algorithm of Brezeale (2012), for replication.
    loss : {"frobenius", "kl"}
    init : {"auto", "nndsvd", "random", "QRColPivot"}
        The start, if neither W0 nor H0 is given. "auto" is a rotated SVD, and for "als" it is "random".
    W0 : (m, rank) array, optional
    H0 : (rank, n) array, optional
        Your own start. Either will do alone.
    max_iter : int, optional
        At most this many iterations: 500, or 25 for "als".
    tol : float, optional
        Stop when iterations change the error e by no more than this share of it. The default is
        1e-4 / √e, or 0.01 for "als". With 0, all `max_iter` iterations are run.
    l1_W, l1_H, l2_W, l2_H : float
        Add l1_W ΣW + ½ l2_W ‖W‖², and the same for H, to the loss ½‖A − WH‖² or D(A ‖ WH).
    image_shape : (height, width), optional
        Says that each column of A is an image with its columns stacked, so "auto" can begin on small copies.
    seed : int

    Returns
    -------
    Fit
        W (m, rank) has columns of length 1, H (rank, n) carries the scale, and the strongest component is
        first. With penalties they are only ordered, and "als" leaves them as they come. They are float32
        if A is, and else float64. `errors` holds ‖A − WH‖ / ‖A‖ in the Frobenius norm, or for "als" in the
        spectral norm, or for "kl" D(A ‖ WH) / ΣA, with any penalties included.
    """
    loss = checks.checked_choice(loss, "loss", SOLVERS)
    method = SOLVERS[loss][checks.checked_choice(solver, f"{loss} solver", SOLVERS[loss])]
    max_iter = method.max_iter if max_iter is None else checks.checked_count(max_iter, "max_iter")
    data = checks.checked_matrix(A)
    rank = checks.checked_rank(rank, data.A.shape)
    problem = Problem(
        data,
        rank,
        checks.checked_choice(init, f"{solver} start", method.starts),
        _given_start(W0, H0, data, rank),
        on_W=Penalty(checks.checked_amount(l1_W, "l1_W"), checks.checked_amount(l2_W, "l2_W")),
        on_H=Penalty(checks.checked_amount(l1_H, "l1_H"), checks.checked_amount(l2_H, "l2_H")),
        image_shape=None if image_shape is None else checks.checked_image_shape(image_shape, data.A.shape[0]),
        tol=method.tol if tol is None else checks.checked_amount(tol, "tol"),
        rng=np.random.default_rng(checks.checked_count(seed, "seed", least=0)),
    )
    fit = iterate(method.make(problem), method.stop(problem.tol), max_iter)
    W, H = fit.W.astype(data.result_type, copy=False), fit.H.astype(data.result_type, copy=False)
    rescale = method.tidy and not problem.is_penalized
    Wt, H = tidied(W.T, H, rescale=rescale) if method.tidy else (W.T, H)
    W_scale = 1.0 if rescale else math.sqrt(data.scale)
    H *= data.scale / W_scale
    return replace(fit, W=np.multiply(Wt.T, W_scale, order="C"), H=np.ascontiguousarray(H))


def _given_start(W0: ArrayLike | None, H0: ArrayLike | None, data: checks.Data, rank: int) -> Start | None:
    """The caller's start, for A / data.scale."""
    if W0 is None and H0 is None:
        return None
    (m, n), root = data.A.shape, math.sqrt(data.scale)
    W = None if W0 is None else checks.checked_factor(W0, "W0", (m, rank)) / root
    H = None if H0 is None else checks.checked_factor(H0, "H0", (rank, n)) / root
    if W is None or H is None:
        return Start(*(X if X is None else X / checks.safe_scale(X.max()) for X in (W, H)))
    # The product keeps its size, unless that is so far from A's that it could overflow.
    shift = checks.safe_scale(W.max())
    W, H = W / shift, H * shift
    return Start(W, H / checks.safe_scale(H.max()))
