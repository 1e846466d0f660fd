"""Medians and quantiles of grey levels, several times quicker than NumPy's general ones."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from nmfx.factor.jit import kernel

Floats = NDArray[np.float32]

LEAST_SPREAD = 1.5  # Rounding and compression leave about this much in the cleanest video.
_BINS_A_LEVEL = 8
_TILE = 128


def median(A: Floats) -> Floats:
    """The lower median of each column of a C-ordered matrix with few rows."""
    return _middle_row(A, _sorting_network(len(A)))


@kernel
def spread(residual: Floats) -> float:
    """The size that two thirds of the entries stay under, to an eighth. For Gaussian noise it is about σ."""
    counts = np.zeros(256 * _BINS_A_LEVEL, np.int32)
    for value in residual:
        counts[min(int(abs(value) * _BINS_A_LEVEL), len(counts) - 1)] += 1
    bins = below = 0
    while 3 * below <= 2 * len(residual):
        below += counts[bins]
        bins += 1
    return max(bins / _BINS_A_LEVEL, LEAST_SPREAD)


@cache
def _sorting_network(size: int) -> NDArray[np.intp]:
    """The pairs of places that Batcher's odd-even merge sort puts in order, one after another."""
    powers = [2**exponent for exponent in range((size - 1).bit_length())]
    pairs = [
        (low, low + gap)
        for run in powers
        for gap in reversed(powers[: run.bit_length()])
        for first in range(gap % run, size - gap, 2 * gap)
        for low in range(first, min(first + gap, size - gap))
        if low // (2 * run) == (low + gap) // (2 * run)
    ]
    return np.array(pairs, np.intp).reshape(-1, 2)


@kernel
def _middle_row(A: Floats, network: NDArray[np.intp]) -> Floats:
    """A network makes the same comparisons whatever the values, so it sorts many columns at once."""
    middle, tile = np.empty(A.shape[1], np.float32), np.zeros((len(A), _TILE), np.float32)
    for first in range(0, len(middle), _TILE):
        width = min(_TILE, len(middle) - first)
        for i in range(len(A)):
            row = A[i, first:]
            for j in range(width):
                tile[i, j] = row[j]
        for pair in range(len(network)):
            lows, highs = tile[network[pair, 0]], tile[network[pair, 1]]
            for j in range(width):
                lows[j], highs[j] = min(lows[j], highs[j]), max(lows[j], highs[j])
        for j in range(width):
            middle[first + j] = tile[(len(A) - 1) // 2, j]
    return middle
