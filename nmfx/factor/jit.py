"""How every compiled kernel is declared. Importing numba is slow: import kernels where they are used."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Freedom to vectorize sums, without the assumption that NaN and infinity never occur.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, cached on disk. It runs without the GIL, and checks no bounds."""
    options = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    return numba.njit(**options)(function)  # type: ignore[call-overload]


class _SayOnce(event.Listener):
    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            logging.getLogger(__name__).info("Compiling for this machine. Later runs start at once.")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _SayOnce())
