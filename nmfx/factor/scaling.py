"""WH does not say how each component's scale is split between W and H, nor their order. These choose."""

import numpy as np

from nmfx.factor.loop import Array
from nmfx.factor.penalty import Penalty

_SPLITTING_STEPS = 10


def lengths(X: Array) -> Array:
    """The (k, 1) lengths of X's rows."""
    return np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]


def inverse(values: Array) -> Array:
    """1 / values, and 0 for 0."""
    return 1 / np.where(values > 0, values, np.inf)


def unit(X: Array) -> Array:
    """X's rows at length 1, in float64, however large or small they are."""
    X = X / np.float64(X.max() or 1)
    return X * inverse(lengths(X))


def balanced(Wt: Array, H: Array) -> tuple[Array, Array]:
    """Give both halves of each component the same length, in place. Neither penalty then dwarfs the other."""
    of_W, of_H = np.sqrt(lengths(Wt)), np.sqrt(lengths(H))
    ratio = np.where(of_W * of_H > 0, of_H * inverse(of_W), 1)
    Wt *= ratio
    H /= ratio
    return Wt, H


def cheapest(Wt: Array, H: Array, on_W: Penalty, on_H: Penalty) -> tuple[Array, Array]:
    """Split each component's scale so that the penalties are least, in place. Updates do that only slowly."""
    if not (any(on_W) and any(on_H)):
        return Wt, H
    (W1, W2), (H1, H2) = (
        (on.l1 * X.sum(axis=1, keepdims=True, dtype=float), on.l2 * lengths(X).astype(float) ** 2)
        for X, on in [(Wt, on_W), (H, on_H)]
    )
    ratio = np.ones_like(W1)
    for _ in range(_SPLITTING_STEPS):
        # At the minimum, a share of growth in W costs as much as it saves in H.
        cost, saving = W1 * ratio + W2 * ratio**2, H1 / ratio + H2 / ratio**2
        ratio *= np.where(cost * saving > 0, saving * inverse(cost), 1) ** 0.25
    Wt *= ratio
    H /= ratio
    return Wt, H


def tidied(Wt: Array, H: Array, *, rescale: bool) -> tuple[Array, Array]:
    """The same product with the strongest component first and, if `rescale`, W's columns of length 1."""
    of_W = lengths(Wt)
    strengths = of_W * lengths(H)
    order = np.argsort(-strengths.ravel(), kind="stable")
    alive, of_W = strengths[order] > 0, of_W[order]
    Wt, H = Wt[order], H[order]
    Wt *= alive * inverse(of_W) if rescale else alive
    H *= alive * of_W if rescale else alive
    return Wt, H
