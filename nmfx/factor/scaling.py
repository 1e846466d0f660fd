"""WH does not say how each component's scale is split between W and H, nor their order. These choose."""

import numpy as np

from nmfx.factor.loop import Array


def lengths(X: Array) -> Array:
    """The (k, 1) lengths of X's rows."""
    return np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]


def inverse(values: Array) -> Array:
    """1 / values, and 0 for 0."""
    return 1 / np.where(values > 0, values, np.inf)


def balanced(Wt: Array, H: Array) -> tuple[Array, Array]:
    """Give both halves of each component the same length, in place. Neither penalty then dwarfs the other."""
    of_W, of_H = np.sqrt(lengths(Wt)), np.sqrt(lengths(H))
    ratio = np.where(of_W * of_H > 0, of_H * inverse(of_W), 1)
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
