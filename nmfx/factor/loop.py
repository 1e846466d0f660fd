"""The one iteration loop. A solver takes the steps, and a stop rule ends them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Outcome(StrEnum):
    """Why the iterations ended."""

    CONVERGED = "converged"
    REACHED_TARGET = "reached_target"
    HIT_CAP = "hit_cap"
    NON_FINITE = "non_finite"


@dataclass(frozen=True)
class Fit:
    """A factorization A ≈ W @ H.

    Attributes
    ----------
    W : (m, k) array
    H : (k, n) array
    errors : (iterations,) array
        The monitored error after each iteration.
    outcome : Outcome
    """

    W: Array
    H: Array
    errors: Array
    outcome: Outcome

    @property
    def iterations(self) -> int:
        return len(self.errors)


class Solver(Protocol):
    """An object that is made from A and a start, and improves its factors a step at a time."""

    def step(self) -> float:
        """Take one iteration, and return the monitored error after it."""

    def factors(self) -> tuple[Array, Array]:
        """The W and H to return if the iterations end now."""


StopRule = Callable[[Sequence[float]], Outcome | None]


@dataclass(frozen=True)
class Converged:
    """Stop when |e − e_prev| ≤ tol × e_prev. With tol = 0, never."""

    tol: float

    def __call__(self, errors: Sequence[float]) -> Outcome | None:
        settled = self.tol > 0 and len(errors) >= 2 and abs(errors[-1] - errors[-2]) <= self.tol * errors[-2]
        return Outcome.CONVERGED if settled else None


@dataclass(frozen=True)
class Reached:
    """Stop when the error is down to `target`."""

    target: float

    def __call__(self, errors: Sequence[float]) -> Outcome | None:
        # The slack lets a repeat of the run that set the target reach it, whatever the round-off.
        return Outcome.REACHED_TARGET if errors[-1] <= self.target * (1 + 1e-10) else None


def never(errors: Sequence[float]) -> None:
    """The stop rule that leaves only the cap on iterations."""


def iterate(solver: Solver, stop: StopRule, max_iter: int) -> Fit:
    """Step `solver` until `stop` says so, at most `max_iter` times."""
    errors: list[float] = []
    outcome = None
    while outcome is None and len(errors) < max_iter:
        errors.append(solver.step())
        outcome = stop(errors) if math.isfinite(errors[-1]) else Outcome.NON_FINITE
    W, H = solver.factors()
    return Fit(W, H, np.array(errors), outcome or Outcome.HIT_CAP)
