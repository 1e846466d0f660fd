"""The fields of a picture's file, and the picture that its integers stand for."""

import math
from enum import IntEnum

import numpy as np

from nmfx.codec.block_model import MAX_COEFFICIENT, read_blocks, write_blocks
from nmfx.codec.container import Fields, Kind, damaged, numbers, seal, section
from nmfx.codec.factor_fields import MAX_ENTRIES, check_entries, read_factors, write_factors
from nmfx.codec.grid import Layout, read_grid, write_grid
from nmfx.codec.steps import Integers, read_steps, write_steps
from nmfx.factor.blocks import SIDE, from_blocks, to_blocks
from nmfx.factor.jit import kernel
from nmfx.factor.loop import Array

MAX_RANK = 256
MAX_BLOCKS = 2**21
MAX_LEVEL = 1024  # Grey levels that one step of a coefficient may add to a pixel.
AREA = SIDE**2

Shape = tuple[int, ...]


class Method(IntEnum):
    PATTERNS = 0  # A flat component for each channel, then patterns; coded a block at a time.
    PLAIN = 1  # Any factors, coded as those of a matrix.


def grid_of(shape: Shape) -> tuple[int, int, int]:
    """Blocks down, blocks across and channels."""
    return math.ceil(shape[0] / SIDE), math.ceil(shape[1] / SIDE), math.prod(shape[2:])


def highest_rank(shape: Shape) -> int:
    down, across, channels = grid_of(shape)
    return min(MAX_RANK, MAX_ENTRIES // (AREA * channels + down * across))


def block_matrix(pixels: Array) -> Array:
    """V: (64 × channels, blocks). A column holds a block's red, then its green, then its blue."""
    return np.vstack([to_blocks(plane) for plane in np.moveaxis(np.atleast_3d(pixels), 2, 0)])


def picture_of(V: Array, shape: Shape) -> Array:
    """The inverse of `block_matrix`."""
    planes = [from_blocks(V[top : top + AREA], shape[:2]) for top in range(0, len(V), AREA)]
    return np.stack(planes, axis=-1).reshape(shape)


def flats(channels: int) -> Array:
    """The columns of Ŵ that carry a block's brightness: (64 × channels, channels)."""
    return np.repeat(np.eye(channels, dtype=np.int32), AREA, axis=0)


def render(factors: Integers) -> Array:
    """The block matrix in 8 bits, by integer arithmetic."""
    V = np.empty((factors.H.shape[1], len(factors.W)), np.uint8)
    _render(np.ascontiguousarray(factors.H.T, np.int16), _basis(factors), V)
    return V.T


def code_blocks(factors: Integers, shape: Shape) -> tuple[bytes, Array]:
    """The code of Ĥ by the method of patterns, and the coder's forecasts."""
    return write_blocks(np.ascontiguousarray(factors.H.T, np.int16), _basis(factors) >> 20, grid_of(shape)[1])


def write_patterned(factors: Integers, shape: Shape, coded_blocks: bytes) -> bytes:
    channels = grid_of(shape)[2]
    patterns = write_grid(factors.W.T[channels:].reshape(-1, AREA), Layout(SIDE, channels - 1, 3))
    body = write_steps(factors.w_step) + patterns + section(coded_blocks)
    return seal(Kind.PICTURE, numbers(*shape[:2], channels, len(factors.H), Method.PATTERNS) + body)


def write_plain(factors: Integers, shape: Shape) -> bytes:
    _, across, channels = grid_of(shape)
    header = numbers(*shape[:2], channels, len(factors.H), Method.PLAIN)
    return seal(Kind.PICTURE, header + write_factors(factors, SIDE, across))


def read_picture(fields: Fields) -> tuple[Integers, Shape]:
    sides = fields.number("height", 1, SIDE * MAX_BLOCKS), fields.number("width", 1, SIDE * MAX_BLOCKS)
    channels, rank = fields.number("channel count", 1, 3), fields.number("rank", 1, MAX_RANK)
    method, (down, across, _) = fields.number("method", 0, max(Method)), grid_of(sides)
    if down * across > MAX_BLOCKS:
        raise damaged(f"its picture has more than {MAX_BLOCKS:,} blocks, the limit")
    if channels == 2 or (method == Method.PATTERNS and rank < channels):
        raise damaged(f"{channels} channels are not possible at rank {rank}")
    check_entries(AREA * channels, down * across, rank)
    if method == Method.PATTERNS:
        factors = _read_patterned(fields, down * across, across, channels, rank)
    else:
        factors = read_factors(fields, AREA * channels, down * across, rank)
        _check_levels(factors)
    fields.finish()
    return factors, sides if channels == 1 else (*sides, channels)


def _read_patterned(fields: Fields, blocks: int, across: int, channels: int, rank: int) -> Integers:
    steps = read_steps(fields, rank)
    patterns = read_grid(fields, (rank - channels) * channels, AREA).reshape(-1, AREA * channels)
    factors = Integers(np.hstack([flats(channels), patterns.T]), np.zeros(1), steps, np.ones(rank))
    _check_levels(factors)
    return factors._replace(H=read_blocks(fields.section(), _basis(factors) >> 20, blocks, across).T)


def _check_levels(factors: Integers) -> None:
    """Within these limits no sum in the decoder passes 63 bits."""
    if (factors.W * (factors.w_step * factors.h_step)).max() > MAX_LEVEL or factors.H.max() > MAX_COEFFICIENT:
        raise damaged("a component is brighter than the limit")


def _basis(factors: Integers) -> Array:
    """(k, 64 × channels), in 2**-28 of a grey level. The products have at most 34 digits, so are exact."""
    levels = factors.W * (factors.w_step * factors.h_step)
    return np.ascontiguousarray(np.ldexp(levels.T, 28), np.int64)


@kernel
def _render(H: Array, basis: Array, V: Array) -> None:
    total = np.empty(V.shape[1], np.int64)
    for b in range(len(H)):
        for i in range(len(total)):
            total[i] = 2**27
        for j in range(len(basis)):
            h = H[b, j]
            if h:
                for i in range(len(total)):
                    total[i] += h * basis[j, i]
        for i in range(len(total)):
            V[b, i] = min(total[i] >> 28, 255)
