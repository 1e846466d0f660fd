"""The terms of the Kullback-Leibler divergence, with a logarithm that compiles to vector instructions."""

import math
from typing import Any

import numpy as np
from numba.extending import overload, register_jitable

from nmfx.factor.jit import kernel
from nmfx.factor.loop import Array

# Terms are summed in their own precision for this many, and from there in float64.
_RUN = 1024
# By bits: the type, the integer of its width, and the terms of the series that fill its digits.
_PRECISIONS: dict[int, Any] = {32: (np.float32, np.int32, 5), 64: (np.float64, np.int64, 11)}


@register_jitable(error_model="numpy")
def quotient(value: Any, model: Any) -> Any:
    """value / model, or 0 where the value is missing."""
    return value / model if value > 0 else np.float32(0)


@kernel
def divide(V: Array, model: Array) -> None:
    """Overwrite the flat array `model` with V / model."""
    for i in range(len(V)):
        model[i] = quotient(V[i], model[i])


@kernel
def divide_and_measure(V: Array, model: Array) -> float:
    """As `divide`, and return Σ V log(V / model) − V + model over the values that are not missing."""
    total = 0.0
    for first in range(0, len(V), _RUN):
        v, p = V[first : first + _RUN], model[first : first + _RUN]
        run = zero = V.dtype.type(0)
        for i in range(len(v)):
            q = quotient(v[i], p[i])
            run += p[i] * _excess(q) if v[i] >= 0 else zero
            p[i] = q
        total += run
    return total


def _excess(q: float) -> float:
    """q log q − (q − 1). In this form a term keeps its digits where the model is close to V."""
    raise TypeError("Only kernels can call this.")


@overload(_excess, jit_options={"fastmath": {"contract"}, "error_model": "numpy"})
def _excess_in_precision_of(q: Any) -> Any:
    # The C library's log takes one number at a time, and would cost more than all the matrix products.
    real, whole, terms = _PRECISIONS[q.bitwidth]
    digits, root_half = np.finfo(real).nmant, np.array(math.sqrt(0.5), real).view(whole)[()]
    series = tuple(real(2 / (2 * n + 1)) for n in reversed(range(terms)))
    zero, one, log_2 = real(0), real(1), real(math.log(2))

    def excess(q: Any) -> Any:
        # q = m 2ᵉ with m within √2 of 1, and log m = 2 artanh s = 2 (s + s³/3 + ...).
        bits = real(q).view(whole)
        e = whole(whole(bits - root_half) >> digits)
        m = whole(bits - (e << digits)).view(real)
        s = (m - one) / (m + one)
        total = zero
        for coefficient in series:
            total = total * (s * s) + coefficient
        return q * (s * total + real(e) * log_2) - (q - one)

    return excess
