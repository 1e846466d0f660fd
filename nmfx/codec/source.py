"""A picture on its way into a file."""

import math

import numpy as np

from nmfx.codec.picture_fields import AREA, block_matrix, grid_of, render
from nmfx.codec.steps import Integers
from nmfx.factor.blocks import SIDE
from nmfx.factor.loop import Array

_CHUNK = 4096  # Blocks that are held as floats at a time.
_TILE = 6  # Blocks along a side of a sample's tiles.


class Source:
    """The picture as a block matrix, which measures the error of whatever stands for it."""

    def __init__(self, pixels: Array) -> None:
        self.pixels, self.shape = pixels, pixels.shape
        self.down, self.across, self.channels = grid_of(pixels.shape)
        self.blocks = np.ascontiguousarray(block_matrix(pixels).T)
        self.means = self.blocks.reshape(-1, self.channels, AREA).mean(axis=2, dtype=np.float32)
        self.chunks = [slice(top, top + _CHUNK) for top in range(0, len(self.blocks), _CHUNK)]
        # The pixels that only fill up the last blocks do not count.
        self._counts = np.ascontiguousarray(block_matrix(_inside(pixels.shape)).T)
        self.energy = self.distance(np.broadcast_to(np.uint8(0), self.blocks.T.shape))

    def distance(self, V: Array) -> float:
        """The squared error of a block matrix."""
        total = 0.0
        for chunk in self.chunks:
            R = np.subtract(V.T[chunk], self.blocks[chunk], dtype=np.float64)
            R *= self._counts[chunk]
            total += float(np.vdot(R, R))
        return total

    def error(self, factors: Integers) -> float:
        """The squared error of the decoded picture."""
        return self.distance(render(factors))

    def sample(self, count: int) -> "Source":
        """About `count` blocks, as a picture made of tiles from all over this one."""
        if len(self.blocks) <= 1.3 * count:
            return self
        tall, wide = min(_TILE, self.down), min(_TILE, self.across)
        tiles = np.arange(count // (tall * wide))
        # A Fibonacci lattice spreads the tiles evenly without falling in step with the picture.
        tops = ((tiles + 0.5) / len(tiles) * (self.down - tall + 1)).astype(int)
        lefts = (tiles * (math.sqrt(5) - 1) / 2 % 1 * (self.across - wide + 1)).astype(int)
        rows = (SIDE * tops[:, None] + np.arange(SIDE * tall)).clip(max=self.shape[0] - 1)
        columns = (SIDE * lefts[:, None] + np.arange(SIDE * wide)).clip(max=self.shape[1] - 1)
        return Source(np.concatenate(self.pixels[rows[:, :, None], columns[:, None, :]]))


def _inside(shape: tuple[int, ...]) -> Array:
    down, across, _ = grid_of(shape)
    inside = np.zeros((SIDE * down, SIDE * across, *shape[2:]), bool)
    inside[: shape[0], : shape[1]] = True
    return inside
