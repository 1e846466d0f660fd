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
    """The start and the penalties are those of A / data.scale, which is what a solver fits."""

    data: Data
    rank: int
    init: str
    start: Start | None
    on_W: Penalty
    on_H: Penalty
    image_shape: tuple[int, int] | None
    tol: float
    rng: np.random.Generator

    @property
    def working_type(self) -> np.dtype:
        """float32, which is twice as fast, wherever its round-off is far below what `tol` asks for."""
        m, n = self.data.A.shape
        coarse_will_do = m * n > _SMALL and self.tol >= _FINEST_TOL_IN_FLOAT32
        return np.dtype(np.float32) if coarse_will_do else self.data.result_type
