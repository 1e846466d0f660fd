"""The L1 and L2 penalties on one factor."""

from typing import NamedTuple

import numpy as np

from nmfx.factor.loop import Array


class Penalty(NamedTuple):
    """l1 ΣX + ½ l2 ‖X‖², for a factor X ≥ 0."""

    l1: float = 0.0
    l2: float = 0.0

    def cost(self, X: Array) -> float:
        if not any(self):
            return 0.0
        return float(self.l1 * X.sum(dtype=np.float64) + self.l2 / 2 * np.square(X).sum(dtype=np.float64))

    def applied(self, G: Array, B: Array) -> tuple[Array, Array]:
        """The G and B with which ½⟨X, GX⟩ − ⟨B, X⟩ includes the penalty."""
        return G + self.l2 * np.eye(len(G), dtype=G.dtype) if self.l2 else G, B - self.l1 if self.l1 else B

    def scaled(self, scale: float) -> "Penalty":
        """The same penalty for A / scale, whose factors are each divided by √scale."""
        return Penalty(self.l1 / scale / scale**0.5, self.l2 / scale)


NO_PENALTY = Penalty()
