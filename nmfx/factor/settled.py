"""The stop rule for solvers with momentum, whose progress comes in waves."""

from collections.abc import Sequence
from dataclasses import dataclass

from nmfx.factor.loop import Outcome

_WINDOW = 5


@dataclass(frozen=True)
class Settled:
    """Stop when |e − e_prev| ≤ tol × e_prev has held for several iterations in a row. With tol = 0, never.

    One small change proves little: momentum starts again from rest whenever it overshoots.
    """

    tol: float

    def __call__(self, errors: Sequence[float]) -> Outcome | None:
        if self.tol == 0 or len(errors) <= _WINDOW:
            return None
        settled = all(
            abs(errors[-i] - errors[-i - 1]) <= self.tol * errors[-i - 1] for i in range(1, _WINDOW + 1)
        )
        return Outcome.CONVERGED if settled else None
