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
    A, begin = data.scaled(np.float64), PAPER_STARTS.get(problem.init, random_start)
    return ALS(A, problem.start or begin(A, problem.rank, problem.rng), SpectralError(A))
