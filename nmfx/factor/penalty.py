"""The L1 and L2 penalties on one factor."""

from typing import NamedTuple

import numpy as np

from nmfx.factor.loop import Array

# A weight above this clears a factor just as well, and would overflow float32.
_LARGEST = 1e30


class Penalty(NamedTuple):
    """l1 ΣX + ½ l2 ‖X‖², for a factor X ≥ 0."""

    l1: float = 0.0
    l2: float = 0.0

    def cost(self, X: Array) -> float:
        if not any(self):
            return 0.0
        square = np.einsum("ij,ij->", X, X, dtype=np.float64)
        return float(self.l1 * X.sum(dtype=np.float64) + self.l2 / 2 * square)

    def applied(self, G: Array, B: Array) -> tuple[Array, Array]:
        """The G and B with which ½⟨X, GX⟩ − ⟨B, X⟩ includes the penalty."""
        if not any(self):
            return G, B
        # A trace of L2 lets L1 clear a row of X whose partner in the other factor is zero.
        return G + max(self.l2, 1 / _LARGEST) * np.eye(len(G), dtype=G.dtype), B - self.l1

    def scaled(self, scale: float, degree: int, *, partner: float) -> "Penalty":
        """The same penalty once A is divided by `scale`, and the other factor by `partner`.

        The loss shrinks by scale^degree, and this factor by scale / partner.
        """
        l1 = self.l1 / partner / scale ** (degree - 1)
        l2 = self.l2 / partner * scale ** (2 - degree) / partner
        return Penalty(min(l1, _LARGEST), min(l2, _LARGEST))


NO_PENALTY = Penalty()
