"""Several runs from different starts: the best of them, and how far the others bear out its components."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from nmfx.errors import InputError
from nmfx.factor.checks import checked_count
from nmfx.factor.factorize import factorize
from nmfx.factor.loop import Array, Fit
from nmfx.factor.scaling import unit


@dataclass(frozen=True)
class StableFit(Fit):
    """The best of several runs.

    Attributes
    ----------
    stability : (k,) array
        For each component, its mean cosine with its match in each other run. 1 means that all found it.
    final_errors : (restarts,) array
        The last error of each run.
    """

    stability: Array
    final_errors: Array


def best_of(A: Any, rank: int, restarts: int = 10, *, seed: int = 0, **options: Any) -> StableFit:
    """Run `factorize` several times, and keep the run with the least error.

    Parameters
    ----------
    A : (m, n) array, sparse matrix or memory map
    rank : int
    restarts : int
        The number of runs, at least 2. The first is the one that `factorize` would make with these options.
        The others start at random, because runs that share a start would agree whatever the data.
    seed : int
    **options
        As for `factorize`.
    """
    if checked_count(restarts, "restarts") < 2:
        raise InputError("Stability compares runs, so restarts must be at least 2.")
    fits = [factorize(A, rank, seed=seed, **options)]
    at_random: dict[str, Any] = options | {"init": "random", "W0": None, "H0": None}
    for other_seed in np.random.SeedSequence(seed).generate_state(restarts - 1):
        fits.append(factorize(A, rank, seed=other_seed, **at_random))
    errors = np.array([fit.errors[-1] for fit in fits])
    best = fits.pop(np.argsort(errors)[0])
    stability = np.mean([_matched_cosines(best, other) for other in fits], axis=0)
    return StableFit(best.W, best.H, best.errors, best.outcome, stability, errors)


def _matched_cosines(fit: Fit, other: Fit) -> Array:
    """Components are compared whole, as matrices of rank one, and paired one to one."""
    cosines = (unit(fit.W.T) @ unit(other.W.T).T) * (unit(fit.H) @ unit(other.H).T)
    return np.minimum(cosines[linear_sum_assignment(cosines, maximize=True)], 1)
