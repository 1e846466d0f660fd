"""The stop rule for solvers with momentum, whose progress comes in waves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from nmfx.factor.loop import Outcome

_WINDOW = 4
_FINEST_TOL = 1e-4


@dataclass(frozen=True)
class Settled:
    """Stop when |e − e_prev| ≤ tol × e_prev has held for several iterations in a row. With tol = 0, never.

    One small change proves little: momentum builds up again from rest whenever it overshoots.

    With tol = None it is 1e-4 / √min(e, 1). Where most of A stays unexplained, as in text, all that can be
    won is a small share of the error. Where the fit is close, that share is no longer worth an iteration,
    unless progress is speeding up, as it does on the way off a plateau.
    """

    tol: float | None = None

    def __call__(self, errors: Sequence[float]) -> Outcome | None:
        if self.tol == 0 or len(errors) <= _WINDOW:
            return None
        window = errors[-_WINDOW - 1 :]
        changes = [abs(e - last) for last, e in pairwise(window)]
        tol = self._default_tol(window[0], changes[-1] > changes[-2]) if self.tol is None else self.tol
        settled = all(change <= tol * last for change, last in zip(changes, window, strict=False))
        return Outcome.CONVERGED if settled else None

    @staticmethod
    def _default_tol(error: float, speeding_up: bool) -> float:
        return _FINEST_TOL / (1 if speeding_up else math.sqrt(min(error, 1)) or 1)
