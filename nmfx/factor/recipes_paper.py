"""How `factorize` sets up Brezeale's ALS."""

import numpy as np

from nmfx.errors import InputError
from nmfx.factor.als import ALS
from nmfx.factor.checks import checked_choice
from nmfx.factor.problem import Problem
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import PAPER_STARTS

_STARTS = {"auto": PAPER_STARTS["random"], **PAPER_STARTS}


def paper_als(problem: Problem) -> ALS:
    data, penalized = problem.data, any(problem.on_W + problem.on_H)
    lacks = {"sparse matrices": data.is_sparse, "missing values": data.has_missing, "penalties": penalized}
    for what, asked in lacks.items():
        if asked:
            raise InputError(f"The paper's ALS does not take {what}. Use the solver 'auto'.")
    begin = _STARTS[checked_choice(problem.init, "start of ALS called", _STARTS)]
    A = data.scaled(np.float64)
    return ALS(A, problem.start or begin(A, problem.rank, problem.rng), SpectralError(A))
