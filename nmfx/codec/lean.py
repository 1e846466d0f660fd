"""Kernels that are called once for each bit or move."""

from nmfx.factor.jit import Function, kernel


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to the arrays that it is given.

    That counting would take half of the coder's time.
    """
    compiled = kernel(function)
    compiled.targetoptions["_nrt"] = False  # type: ignore[attr-defined]
    return compiled
