"""The five methods that de Fréin (2014) compares: four variants of IMF, and Lee and Seung's NMF."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nmfx.errors import InputError, suggest
from nmfx.factor.loop import Array, iterate, never

METHODS = ("roundrand", "roundadapt", "floorrand", "flooradapt", "nmf")


@dataclass(frozen=True)
class ImfFit:
    """V ≈ W diag(w_steps) diag(h_steps) H, equation 6.

    Attributes
    ----------
    W : (M, R) array
    H : (R, N) array
        Integers. For "nmf" they are real, and V ≈ W @ H.
    w_steps, h_steps : (R,) arrays
        Empty for "nmf".
    divergences : (iterations,) array
        D(V ‖ Ṽ) after each iteration.
    trials : (iterations, 2) array
        How many trials the quantization of H took, and that of W. Zeros for "nmf".
    """

    W: Array
    H: Array
    w_steps: Array
    h_steps: Array
    divergences: Array
    trials: Array


def fit_imf(
    V: Array,
    rank: int,
    method: str,
    rng: np.random.Generator,
    *,
    iterations: int = 500,
    probabilities: Sequence[float] = (0.9, 0.8, 0.7),
    trials: int = 2,
) -> ImfFit:
    """One run of one of the paper's methods, from its random start.

    Parameters
    ----------
    V : (M, N) array
        Grey values, 0-255.
    method : one of METHODS
    probabilities, trials
        Table 1's Bₚ and No_ptrials: a quantization is tried `trials` times with each probability of going up.
    """
    from nmfx.factor.imf_solvers import IMF, LeeSeung

    if method not in METHODS:
        raise InputError(f"There is no IMF method {method!r}. {suggest(method, METHODS)}")
    V = V.astype(np.float32)
    W, H = 10 * rng.random((V.shape[0], rank)), 10 * rng.random((rank, V.shape[1]))
    if method == "nmf":
        fit = iterate(LeeSeung(V, W, H), never, iterations)
        return ImfFit(fit.W, fit.H, np.empty(0), np.empty(0), fit.errors, np.zeros((fit.iterations, 2), int))
    schedule = [p for p in probabilities for _ in range(trials)]
    solver = IMF(V, W, H, rng, schedule, rounding=method.startswith("round"), adapt=method.endswith("adapt"))
    fit = iterate(solver, never, iterations)
    return ImfFit(fit.W, fit.H, *solver.steps(), fit.errors, np.array(solver.trials))
