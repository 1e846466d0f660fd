"""The quotient V / WH for a sparse V. It is zero wherever V is, so only the stored entries are visited."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from nmfx.factor.jit import kernel
from nmfx.factor.kl_terms import divide_and_measure, quotient
from nmfx.factor.loop import Array
from nmfx.factor.quotient import W_SIDE, Update, column_sums
from nmfx.factor.simd import add_scaled, load, store

# A row of a factor is padded with zeros to a whole number of vectors.
_LANES = 32


class SparseQuotient:
    """As `DenseQuotient`, for a CSR array without duplicates. A stored NaN is a missing value."""

    def __init__(self, V: Any, rank: int) -> None:
        self._V, self._rank, self._model = V, rank, np.empty_like(V.data)
        # Read-only in every case, like the dense V, so that both share the kernel that measures.
        self._values = V.data.view()
        self._values.flags.writeable = False
        width = -(-rank // _LANES) * _LANES
        self._padded = [_zeros_on_a_line(length, width, V.dtype) for length in V.shape]
        self._sums = _zeros_on_a_line(max(V.shape), width, V.dtype)
        self.total, self._gaps = float(V.data.sum(dtype=np.float64)), None
        if np.isnan(self.total):
            self.total = float(np.nansum(V.data, dtype=np.float64))
            self._gaps = V.copy()
            self._gaps.data = np.isnan(V.data).astype(V.dtype)
            self._gaps.eliminate_zeros()

    def update(self, side: int, factors: Sequence[Array], *, measure: bool = False) -> Update:
        """The terms of the update of `factors[side]`."""
        X, Y = factors[side], factors[1 - side]
        for padded, factor in zip(self._padded, factors, strict=True):
            padded[:, : self._rank] = factor
        sums = self._sums[: len(X)]
        sums.fill(0)
        W, Ht = self._padded
        _accumulate(self._V.indptr, self._V.indices, self._values, W, Ht, side == W_SIDE, sums, self._model)
        denominator = column_sums(Y)
        if self._gaps is not None:
            denominator = np.maximum(denominator - (self._gaps if side == W_SIDE else self._gaps.T) @ Y, 0)
        return Update(sums[:, : self._rank].copy(), denominator, self._divergence(X, Y) if measure else 0.0)

    def _divergence(self, X: Array, Y: Array) -> float:
        # Where V is zero, a term is just the model: all of it, less its part at the stored entries.
        whole = column_sums(X.astype(np.float64)) @ column_sums(Y.astype(np.float64))
        at_zeros = max(float(whole - self._model.sum(dtype=np.float64)), 0.0)
        return at_zeros + divide_and_measure(self._values, self._model)


def _zeros_on_a_line(rows: int, width: int, dtype: np.dtype) -> Array:
    spare = np.zeros(rows * width + _LANES, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][: rows * width].reshape(rows, width)


@kernel
def _accumulate(
    starts: Array, columns: Array, V: Array, W: Array, Ht: Array, for_W: bool, sums: Array, model: Array
) -> None:
    """Add (V / WH) Hᵀ, or else (V / WH)ᵀ W, to `sums`. `model` gets WH at the stored entries."""
    width = W.shape[1]
    for row in range(len(W)):
        entries = range(np.uintp(starts[row]), np.uintp(starts[row + 1]))
        for first in range(0, width, _LANES):
            w = load(W, row * width + first, _LANES)
            for entry in entries:
                part = _dot(w, load(Ht, columns[entry] * width + first, _LANES))
                model[entry] = model[entry] + part if first else part
        for first in range(0, width, _LANES):
            at = row * width + first
            if for_W:
                total = load(sums, at, _LANES)
                for entry in entries:
                    h = load(Ht, columns[entry] * width + first, _LANES)
                    total = add_scaled(total, quotient(V[entry], model[entry]), h)
                store(sums, at, total)
            else:
                w = load(W, at, _LANES)
                for entry in entries:
                    at = columns[entry] * width + first
                    store(sums, at, add_scaled(load(sums, at, _LANES), quotient(V[entry], model[entry]), w))


@intrinsic
def _dot(_: Any, u: Any, v: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        real = args[0].type.element
        name = f"llvm.vector.reduce.fadd.v{u.lanes}f{u.dtype.bitwidth}"
        add_up = get_or_insert_function(builder.module, ir.FunctionType(real, [real, args[0].type]), name)
        return builder.call(add_up, [real(-0.0), builder.fmul(*args)], fastmath=["reassoc"])

    return u.dtype(u, v), emit
