"""How `factorize` sets up the KL updates."""

from dataclasses import replace

from nmfx.factor.kl import KL
from nmfx.factor.loop import iterate
from nmfx.factor.penalty import NO_PENALTY
from nmfx.factor.problem import Problem
from nmfx.factor.recipes_hals import as_matrix, cold_start, warmed_hals
from nmfx.factor.scaling import balanced
from nmfx.factor.settled import Settled
from nmfx.factor.starts import Start

_FROBENIUS_ITERATIONS = 15


def plain_kl(problem: Problem) -> KL:
    return _kl(problem, problem.start or cold_start(as_matrix(problem.data, problem.working_type), problem))


def warmed_kl(problem: Problem) -> KL:
    return _kl(problem, problem.start or _frobenius_fit(problem))


def _frobenius_fit(problem: Problem) -> Start:
    """HALS finds the parts in far fewer iterations than multiplicative updates, which then refine them."""
    solver = warmed_hals(replace(problem, on_W=NO_PENALTY, on_H=NO_PENALTY))
    fit = iterate(solver, Settled(), _FROBENIUS_ITERATIONS)
    Wt, H = balanced(fit.W.T, fit.H)
    return Start(Wt.T, H)


def _kl(problem: Problem, start: Start) -> KL:
    on_W, on_H = problem.penalties(degree=1)
    l1, l2 = zip(on_W, on_H, strict=True)
    return KL(problem.data.A, start, l1=l1, l2=l2, dtype=problem.working_type, scale=problem.data.scale)
