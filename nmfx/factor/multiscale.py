"""Brezeale (2012), section 3: factorize coarsened images first, then go on from their H at full size."""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from nmfx.factor.loop import Array, Fit
from nmfx.factor.starts import Start

Shape = tuple[int, int]


def multiscale(
    A: Array, shape: Shape, level: int, *, small: Callable[[Array], Fit], full: Callable[[Start], Fit]
) -> tuple[Fit, Fit]:
    """The fits of both phases. `small` factorizes the coarsened matrix, and `full` A from a start."""
    coarse = small(coarsen(A, shape, level))
    return coarse, full(Start(H=coarse.H))


def coarsen(A: Array, shape: Shape, level: int) -> Array:
    """Average 2×2 pixels, `level` times. An odd side keeps its last row or column.

    Each column of A is an image of `shape` (height, width) with its columns stacked.
    """
    small_height, small_width = coarse_shape(shape, level)
    (row, row_weight), (column, column_weight) = (_pooling(side, level) for side in shape)
    target = (column[:, None] * small_height + row).ravel()
    weight = np.outer(column_weight, row_weight).ravel().astype(np.result_type(A.dtype, np.float32))
    # Each pixel feeds one coarse pixel, so all the levels together are one sparse product.
    pool = (weight, target, np.arange(len(target) + 1))
    return sparse.csc_array(pool, shape=(small_height * small_width, len(target))) @ A


def coarse_shape(shape: Shape, level: int) -> Shape:
    return math.ceil(shape[0] / 2**level), math.ceil(shape[1] / 2**level)


def _pooling(side: int, level: int) -> tuple[Array, Array]:
    """For each position along a side, the coarse position that it feeds and its weight there."""
    target, weight = np.arange(side), np.ones(side)
    for _ in range(level):
        has_partner = (target ^ 1) <= target[-1]
        weight[has_partner] /= 2
        target //= 2
    return target, weight
