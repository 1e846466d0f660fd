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
    """Compile `function` on first use, cached if possible. It runs without the GIL, and checks no bounds."""
    options = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    compiled = numba.njit(**options)(function)  # type: ignore[call-overload]
    try:
        compiled.enable_caching()
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        _SayOnce.later = "Set NUMBA_CACHE_DIR to a writable folder, and later runs start at once."
    return compiled


class _SayOnce(event.Listener):
    said = False
    later = "Later runs start at once."

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            logging.getLogger(__name__).info("Compiling for this machine. %s", self.later)

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _SayOnce())
