"""Real factors into integers, with steps at which every entry adds the same error to the product."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from nmfx.codec.goal import Draft, Target, tune
from nmfx.codec.steps import Integers, on_ladder
from nmfx.factor.loop import Array

# A stored fit's component stays within this share of its length of the real one: a cosine above 0.968.
BLUR = 0.25

Drafter = Callable[[Integers], Draft]


def round_factors(
    W: Array, H: Array, drafter: Drafter, target: Target, *, most: int, faithful: bool
) -> Draft:
    """The integer factors that best meet `target`. If `faithful`, each component keeps its look."""
    Wt, H = np.array(W.T, np.float64, order="C"), np.array(H, np.float64, order="C")
    w_length, h_length = np.linalg.norm(Wt, axis=1), np.linalg.norm(H, axis=1)
    strongest = float((w_length * h_length).max()) or 1.0
    typical = 0.3 * strongest / math.sqrt(max(len(W), H.shape[1]))

    def make(x: float) -> Draft:
        # An error in a column of W is multiplied by the matching row of H, and the other way round.
        grain = typical * math.exp(x)
        Wt_hat, w_step = _round(Wt, grain / h_length.clip(1e-120), most, faithful)
        H_hat, h_step = _round(H, grain / w_length.clip(1e-120), most, faithful)
        if not faithful:
            _descend(Wt_hat, w_step, H_hat * h_step[:, None], Wt, H, most)
            _descend(H_hat, h_step, Wt_hat * w_step[:, None], H, Wt, most)
        return drafter(Integers(Wt_hat.T.astype(np.int32), H_hat.astype(np.int32), w_step, h_step))

    return tune(make, target, stride=0.5, reach=(-20, 10))


def round_whole(A: Any, drafter: Drafter, target: Target, *, most: int, finest: float = 0) -> Draft:
    """The factorization I @ A or A @ I, whichever is smaller. It can be as exact as is wanted."""
    values = A if isinstance(A, np.ndarray) else A.toarray()
    if np.isnan(values).any():
        values = np.where(np.isnan(values), np.nanmean(values), values)
    rank, peak = min(A.shape), float(values.max()) or 1.0
    finest, identity = max(finest, peak / most), np.eye(rank, dtype=np.int32)

    def make(x: float) -> Draft:
        step = on_ladder(np.full(rank, finest * math.exp(x)))
        rounded = np.rint(values / step[0]).astype(np.int32)
        W, H = (identity, rounded) if rank == len(values) else (rounded, identity)
        return drafter(Integers(W, H, np.ones(rank), step))

    return tune(make, target, stride=1, reach=(0, max(math.log(3 * peak / finest), 0)))


def _round(X: Array, steps: Array, most: int, faithful: bool) -> tuple[Array, Array]:
    """Each row as multiples of its step, and the steps that it took."""
    peaks = X.max(axis=1)
    finest = on_ladder(np.where(peaks > 0, peaks / most, 1))
    steps = np.maximum(on_ladder(np.minimum(steps, (1 if faithful else 3) * peaks)), finest)
    steps[peaks == 0] = 1
    for j, x in enumerate(X if faithful else ()):
        while steps[j] > finest[j] and _blur(x, steps[j]) > BLUR:
            steps[j] = max(on_ladder(0.9 * steps[j]), finest[j])
    return np.rint(X / steps[:, None]), steps


def _blur(x: Array, step: float) -> float:
    return float(np.linalg.norm(np.rint(x / step) * step - x) / np.linalg.norm(x))


def _descend(X_hat: Array, steps: Array, Y_now: Array, X: Array, Y: Array, most: int) -> None:
    """Integer coordinate descent on ‖XᵀY − (steps X̂)ᵀ Y_now‖: components make up for each other's rounding."""
    gram, wanted = (Y_now @ Y_now.T) * steps, (Y_now @ Y.T) @ X
    for _ in range(SW[0]):
        for j in np.flatnonzero(gram.diagonal()):
            X_hat[j] = np.rint(X_hat[j] + (wanted[j] - gram[j] @ X_hat) / gram[j, j]).clip(0, most)


SW = [2]
