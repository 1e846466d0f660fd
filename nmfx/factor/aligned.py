"""Arrays that begin on a cache line. NumPy's need not, and BLAS's small kernels then load a tenth slower."""

import math

import numpy as np

from nmfx.factor.loop import Array

_LINE = 64


def aligned_empty(*shape: int) -> Array:
    spare = np.empty(math.prod(shape) + _LINE // 8)
    first = -spare.ctypes.data % _LINE // 8
    return spare[first : first + math.prod(shape)].reshape(shape)


def aligned_copy(values: Array) -> Array:
    """`values` as a C-ordered float64 array."""
    copy = aligned_empty(*values.shape)
    copy[...] = values
    return copy
