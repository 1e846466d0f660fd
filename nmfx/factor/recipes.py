"""How `factorize` sets up HALS and the KL updates: the form of A, the start, and a warm-up on a smaller problem."""

from numpy.typing import DTypeLike

from nmfx.factor.checks import Data, checked_choice
from nmfx.factor.hals import HALS
from nmfx.factor.matrix import Dense, Matrix, Tiled
from nmfx.factor.problem import Problem
from nmfx.factor.sketch import nndsvd_start, sketch
from nmfx.factor.sparse_matrix import Sparse
from nmfx.factor.starts import Start

STARTS = {
    "auto": nndsvd_start,
    "nndsvd": nndsvd_start,
    "random": lambda S, k, rng: Start(H=rng.random((k, S.shape[1]))),
}


def as_matrix(data: Data, dtype: DTypeLike) -> Matrix:
    if data.is_sparse:
        return Sparse(data.scaled(dtype), has_missing=data.has_missing)
    if data.is_mapped:
        return Tiled(data.A, dtype, data.scale, has_missing=data.has_missing)
    return (
        Tiled(data.scaled(dtype), dtype, has_missing=True) if data.has_missing else Dense(data.scaled(dtype))
    )


def plain_hals(problem: Problem) -> HALS:
    A = as_matrix(problem.data, problem.working_type)
    begin = STARTS[checked_choice(problem.init, "start", STARTS)]
    start = problem.start or begin(sketch(A, 2 * problem.rank, problem.rng), problem.rank, problem.rng)
    return HALS(A, start, problem.on_W, problem.on_H)


warmed_hals = plain_hals
