"""How `factorize` sets up the KL updates."""

from dataclasses import replace

from nmfx.factor.kl import KL, LIFT
from nmfx.factor.loop import iterate
from nmfx.factor.penalty import NO_PENALTY
from nmfx.factor.problem import Problem
from nmfx.factor.recipes_hals import as_matrix, cold_start, warmed_on
from nmfx.factor.scaling import balanced, cheapest
from nmfx.factor.settled import Settled
from nmfx.factor.starts import Start
from nmfx.factor.weighted import weighted, weights_pay

_FROBENIUS_ITERATIONS = 15
# Below this error the two losses agree, and HALS goes on to its end. The zeros of so close a fit are
# right, and once lifted they would take thousands of steps to fade.
_CLOSE, _CLOSE_ITERATIONS = 0.02, 200


def plain_kl(problem: Problem) -> KL:
    return _kl(problem, problem.start or cold_start(as_matrix(problem.data, problem.working_type), problem))


def warmed_kl(problem: Problem) -> KL:
    if problem.start:
        return _kl(problem, problem.start)
    start, error = _frobenius_fit(problem)
    return _kl(problem, start, LIFT * min(error / _CLOSE, 1) ** 2)


def _frobenius_fit(problem: Problem) -> tuple[Start, float]:
    """A start and its error. HALS finds the parts far sooner than multiplicative updates would."""
    data, dtype = problem.data, problem.working_type
    A, rows, columns = weighted(data, dtype) if weights_pay(data) else (as_matrix(data, dtype), 1, 1)
    solver = warmed_on(A, replace(problem, on_W=NO_PENALTY, on_H=NO_PENALTY))
    fit = iterate(solver, Settled(), _FROBENIUS_ITERATIONS)
    if fit.errors[-1] < _CLOSE:
        fit = iterate(solver, Settled(), _CLOSE_ITERATIONS)
    Wt, H = cheapest(*balanced((fit.W / rows).T, fit.H / columns), *problem.penalties(degree=1))
    return Start(Wt.T, H), float(fit.errors[-1])


def _kl(problem: Problem, start: Start, lift: float = LIFT) -> KL:
    on_W, on_H = problem.penalties(degree=1)
    l1, l2 = zip(on_W, on_H, strict=True)
    return KL(
        problem.data.A, start, l1=l1, l2=l2, dtype=problem.working_type, scale=problem.data.scale, lift=lift
    )
