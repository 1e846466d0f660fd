"""How `factorize` sets up Brezeale's ALS."""

import numpy as np

from nmfx.errors import InputError
from nmfx.factor.als import ALS
from nmfx.factor.problem import Problem
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import PAPER_STARTS, random_start


def paper_als(problem: Problem) -> ALS:
    data = problem.data
    if data.is_sparse or data.has_missing or problem.is_penalized:
        raise InputError(
            "The paper's ALS takes no sparse matrix, missing value or penalty. Use solver 'auto'."
        )
    if data.is_mapped:
        _require_room(data.A.size)
    A, begin = data.scaled(np.float64), PAPER_STARTS.get(problem.init, random_start)
    return ALS(A, problem.start or begin(A, problem.rank, problem.rng), SpectralError(A))


def _require_room(entries: int) -> None:
    import psutil

    # A as float64, and as much again for its QR or its residual.
    needed, free = 2 * 8 * entries, psutil.virtual_memory().available
    if needed > free:
        raise InputError(
            f"The paper's ALS loads A whole, which takes {needed / 1e9:.3g} GB, and {free / 1e9:.3g} GB are "
            "free. Use solver 'auto', which reads A in blocks."
        )
