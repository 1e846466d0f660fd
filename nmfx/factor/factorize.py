"""`factorize`: check the arguments, choose a start and a solver, and run the loop."""

import numpy as np
from numpy.typing import ArrayLike

from nmfx.errors import InputError, suggest
from nmfx.factor.als import ALS
from nmfx.factor.loop import Array, Converged, Fit, iterate
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import PAPER_STARTS, Start


def factorize(
    A: ArrayLike,
    rank: int,
    *,
    solver: str,
    init: str = "random",
    W0: Array | None = None,
    H0: Array | None = None,
    max_iter: int = 25,
    tol: float = 0.01,
    seed: int = 0,
) -> Fit:
    """Find nonnegative W (m, rank) and H (rank, n) with A ≈ W @ H."""
    if solver != "als":
        raise InputError(f"There is no solver {solver!r}. {suggest(solver, ['als'])}")
    matrix = np.ascontiguousarray(A, dtype=np.float64)
    given = W0 is not None or H0 is not None
    start = Start(W0, H0) if given else PAPER_STARTS[init](matrix, rank, np.random.default_rng(seed))
    return iterate(ALS(matrix, start, SpectralError(matrix)), Converged(tol), max_iter)
