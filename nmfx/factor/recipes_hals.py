"""How `factorize` sets up HALS: the form of A, the start, and a warm-up on smaller problems."""

import math

import numpy as np
from numpy.typing import DTypeLike

from nmfx.factor.checks import Data
from nmfx.factor.hals import HALS
from nmfx.factor.hals_kernels import inner
from nmfx.factor.known_hals import KnownHALS
from nmfx.factor.loop import Fit, iterate
from nmfx.factor.matrix import Dense, Matrix, Sketch, Tiled
from nmfx.factor.multiscale import Shape, coarse_shape, coarsen
from nmfx.factor.penalty import Penalty
from nmfx.factor.problem import Problem
from nmfx.factor.scaling import balanced
from nmfx.factor.settled import Settled
from nmfx.factor.sketch import sketch
from nmfx.factor.sparse_matrix import Sparse
from nmfx.factor.starts import Start
from nmfx.factor.svd_starts import STARTS

_WARM_UP_ITERATIONS, _WARM_UP_TOL = 50, 5e-5
# A sketch is worth iterating on if its products are this many times cheaper than A's.
_LEAST_GAIN = 3
_PIXELS_A_COMPONENT = 30
_FEW_KNOWN = 0.2
# L2 penalties, as shares of the weight that would clear both factors.
_EASING, _EASING_ITERATIONS = (0.05, 0.015, 0.005), 25


def as_matrix(data: Data, dtype: DTypeLike) -> Matrix:
    if data.is_sparse:
        return Sparse(data.scaled(dtype), has_missing=data.has_missing)
    if data.is_mapped:
        return Tiled(data.A, dtype, data.scale, has_missing=data.has_missing)
    A = data.scaled(dtype)
    return Tiled(A, dtype, has_missing=True) if data.has_missing else Dense(A)


def plain_hals(problem: Problem) -> HALS:
    A = as_matrix(problem.data, problem.working_type)
    return HALS(A, problem.start or cold_start(A, problem), *problem.penalties(degree=2), rough=True)


def warmed_hals(problem: Problem) -> HALS:
    return warmed_on(as_matrix(problem.data, problem.working_type), problem)


def warmed_on(A: Matrix, problem: Problem) -> HALS:
    """As `warmed_hals`, for an A that stands in for the problem's own."""
    if problem.start is None and isinstance(A, Tiled) and A.known_share < _FEW_KNOWN:
        return HALS(A, _eased_start(A, problem), *problem.penalties(degree=2))
    sketch_pays = _LEAST_GAIN * _sketch_size(problem.rank) * sum(A.shape) <= A.work
    if sketch_pays and problem.start is None:
        return HALS(A, _warm_start(A, problem), *problem.penalties(degree=2))
    start = problem.start or cold_start(A, problem)
    return HALS(A, start, *problem.penalties(degree=2), rough=problem.starts_rough)


def cold_start(A: Matrix, problem: Problem) -> Start:
    """The start that `problem.init` names."""
    return STARTS[problem.init](sketch(A, problem.rank + 10, problem.rng), problem.rank, problem.rng)


def _warm_start(A: Matrix, problem: Problem) -> Start:
    """The fit of a sketch of A. For images, that begins from the fit of a coarser sketch."""
    S = sketch(A, _sketch_size(problem.rank), problem.rng)
    start, rough = STARTS[problem.init](S, problem.rank, problem.rng), problem.starts_rough
    if problem.image_shape and start.W is None and (level := _level(problem.image_shape, problem.rank)):
        coarse = _warm_up(_coarsened(S, problem.image_shape, level), start, rough)
        start, rough = Start(H=coarse.H), False
    fit = _warm_up(S, start, rough)
    return Start(fit.W, fit.H)


def _eased_start(A: Tiled, problem: Problem) -> Start:
    """A fit under a falling L2 penalty, which keeps a row's few known entries from misleading it.

    Without the penalty, exact solves would predict wildly. So the iterations that follow impute instead.
    """
    start, clearing = cold_start(A, problem), math.sqrt(A.square * A.known_share)
    solver = HALS if problem.data.is_mapped else KnownHALS
    for share in _EASING:
        penalty = Penalty(l2=share * clearing)
        fit = iterate(solver(A, start, penalty, penalty), Settled(), _EASING_ITERATIONS)
        Wt, H = balanced(fit.W.T, fit.H)
        start = Start(Wt.T, H)
    return start


def _warm_up(S: Sketch, start: Start, rough: bool) -> Fit:
    return iterate(HALS(S, start, rough=rough), Settled(_WARM_UP_TOL), _WARM_UP_ITERATIONS)


def _sketch_size(rank: int) -> int:
    return 2 * rank + 4


def _level(shape: Shape, rank: int) -> int:
    """How often the images can be halved, with pixels enough left to tell the components apart."""
    return sum(math.prod(coarse_shape(shape, level)) >= _PIXELS_A_COMPONENT * rank for level in (1, 2, 3))


def _coarsened(S: Sketch, shape: Shape, level: int) -> Sketch:
    """Coarsening acts on rows, so only U needs it. The gain keeps the size of A, and so of the error."""
    U = np.ascontiguousarray(coarsen(S.U.T, shape, level).T) * 2**level
    return Sketch(U, S.V, S.square - inner(S.U, S.U) + inner(U, U))
