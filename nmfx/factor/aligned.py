"""Arrays that begin on a cache line. NumPy's need not, and BLAS's small kernels then load a tenth slower."""

import math

import numpy as np
from numpy.typing import DTypeLike

from nmfx.factor.loop import Array

_LINE = 64


def aligned_empty(*shape: int, dtype: DTypeLike = np.float64) -> Array:
    size = np.dtype(dtype).itemsize
    spare = np.empty(math.prod(shape) + _LINE // size, dtype)
    first = -spare.ctypes.data % _LINE // size
    return spare[first : first + math.prod(shape)].reshape(shape)


def aligned_copy(values: Array) -> Array:
    """`values` as a C-ordered float64 array."""
    copy = aligned_empty(*values.shape)
    copy[...] = values
    return copy
