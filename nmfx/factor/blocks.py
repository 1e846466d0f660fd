"""A picture as a matrix with one 8×8 block in each column."""

import math

import numpy as np

from nmfx.factor.loop import Array

SIDE = 8


def to_blocks(picture: Array) -> Array:
    """(64, blocks), both in row-major order. Edge pixels are repeated to fill the last blocks."""
    padded = np.pad(picture, [(0, -side % SIDE) for side in picture.shape], mode="edge")
    down, across = (side // SIDE for side in padded.shape)
    return padded.reshape(down, SIDE, across, SIDE).transpose(1, 3, 0, 2).reshape(SIDE**2, -1)


def from_blocks(V: Array, shape: tuple[int, ...]) -> Array:
    """The picture of `shape` (height, width) whose blocks are the columns of V."""
    down, across = (math.ceil(side / SIDE) for side in shape)
    padded = V.reshape(SIDE, SIDE, down, across).transpose(2, 0, 3, 1).reshape(down * SIDE, across * SIDE)
    return padded[: shape[0], : shape[1]]
