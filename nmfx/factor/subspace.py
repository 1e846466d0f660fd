"""The classifier of Brezeale (2012), Algorithm 2: a query belongs to the class whose W fits it best."""

import numpy as np

from nmfx.factor.loop import Array
from nmfx.factor.pinv import range_basis

_BLOCK_VALUES = 2**16


def residuals(W: Array, queries: Array) -> Array:
    """min over x of ‖W x − q‖₂, for each column q of `queries`.

    The paper's R⁻¹ does not exist when W is rank-deficient, so this projects on W's true range.
    Queries may be bytes: they are widened a block at a time.
    """
    basis = range_basis(W)
    count = queries.shape[1]
    coordinates, squares = np.zeros((basis.shape[1], count)), np.zeros(count)
    rows = max(_BLOCK_VALUES // max(count, 1), 64)
    for first in range(0, len(W), rows):
        block = queries[first : first + rows].astype(np.float64)
        coordinates += basis[first : first + rows].T @ block
        squares += np.einsum("ij,ij->j", block, block)
    return np.sqrt(np.maximum(squares - (coordinates**2).sum(axis=0), 0))
