"""One call of `factorize`, after its checks: all that a solver is made from."""

from dataclasses import dataclass

import numpy as np

from nmfx.factor.checks import Data
from nmfx.factor.penalty import Penalty
from nmfx.factor.starts import Start

# Up to this many entries, float64 takes no longer than float32: the time goes to calls.
_SMALL = 2**16
_FINEST_TOL_IN_FLOAT32 = 1e-5


@dataclass(frozen=True)
class Problem:
    """A solver fits A / data.scale. The start is scaled to match, and `penalties` does the same for them."""

    data: Data
    rank: int
    init: str
    start: Start | None
    on_W: Penalty
    on_H: Penalty
    image_shape: tuple[int, int] | None
    tol: float | None
    rng: np.random.Generator

    @property
    def working_type(self) -> np.dtype:
        """float32, which is twice as fast, wherever its round-off is far below what `tol` asks for."""
        m, n = self.data.A.shape
        coarse_will_do = m * n > _SMALL and (self.tol is None or self.tol >= _FINEST_TOL_IN_FLOAT32)
        return np.dtype(np.float32) if coarse_will_do else self.data.result_type

    @property
    def is_penalized(self) -> bool:
        return any(self.on_W + self.on_H)

    @property
    def starts_rough(self) -> bool:
        """Only the default start is known to be near a good fit."""
        return self.start is not None or self.init != "auto"

    def penalties(self, degree: int) -> tuple[Penalty, Penalty]:
        """Those on W and on H, for a loss that grows with the scale of A to the power `degree`."""
        scale, root = self.data.scale, self.data.scale**0.5
        return self.on_W.scaled(scale, degree, partner=root), self.on_H.scaled(scale, degree, partner=root)
