"""Kernels that are called once for each bit or move."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from nmfx.factor.jit import Function, kernel

# A kernel is compiled again for each constant or narrow integer that it is given, unless that is widened.
wide = cast(Callable[[Any], int], np.int64)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to the arrays that it is given.

    That counting would take half of the coder's time.
    """
    compiled = kernel(function)
    compiled.targetoptions["_nrt"] = False  # type: ignore[attr-defined]
    return compiled
