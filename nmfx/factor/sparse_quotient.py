"""The quotient V / WH for a sparse V. It is zero wherever V is, so only the stored entries are visited."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from nmfx.factor.jit import kernel
from nmfx.factor.kl_terms import divide_and_measure, quotient
from nmfx.factor.loop import Array
from nmfx.factor.quotient import W_SIDE, Update, column_sums, read_only
from nmfx.factor.simd import add_scaled, dot, load, load_within, store, store_within

_LANES = 32
# WH is held for a band of rows with about this many stored entries.
_BAND_ENTRIES = 2**15
_SUMMED_ROWS = 1024


class SparseQuotient:
    """As `DenseQuotient`, for a CSR array without duplicates. A stored NaN is a missing value."""

    def __init__(self, V: Any) -> None:
        self._V, self._values = V, read_only(V.data)
        tops = np.searchsorted(V.indptr, np.arange(0, V.nnz + 1, _BAND_ENTRIES))
        edges = np.union1d(tops, V.shape[0])
        self._bands = list(pairwise(edges.tolist()))
        self._model = np.empty(np.diff(V.indptr[edges]).max(), V.dtype)
        self.total, self._gaps = float(V.data.sum(dtype=np.float64)), None
        if np.isnan(self.total):
            self.total = float(np.nansum(V.data, dtype=np.float64))
            self._gaps = V.copy()
            self._gaps.data = np.isnan(V.data).astype(V.dtype)
            self._gaps.eliminate_zeros()

    def update(self, side: int, factors: Sequence[Array], *, measure: bool = False) -> Update:
        """The terms of the update of `factors[side]`."""
        (W, Ht), V, numerator = factors, self._V, np.zeros_like(factors[side])
        at_stored = modelled = 0.0
        for top, bottom in self._bands:
            entries = slice(V.indptr[top], V.indptr[bottom])
            values = self._values[entries]
            model = self._model[: len(values)]
            starts = V.indptr[top : bottom + 1] - entries.start
            sums = numerator[top:bottom] if side == W_SIDE else numerator
            _accumulate(starts, V.indices[entries], values, W[top:bottom], Ht, side == W_SIDE, sums, model)
            if measure:
                modelled += float(model.sum(dtype=np.float64))
                at_stored += divide_and_measure(values, model)
        # Where V is zero, a term is just the model: all of it, less its part at the stored entries.
        at_zeros = max(float(_exact_sums(W) @ _exact_sums(Ht)) - modelled, 0.0) if measure else 0.0
        return Update(numerator, self._denominator(side, factors[1 - side]), at_stored + at_zeros)

    def _denominator(self, side: int, Y: Array) -> Array:
        if self._gaps is None:
            return column_sums(Y)
        whole, at_gaps = column_sums(Y), (self._gaps if side == W_SIDE else self._gaps.T) @ Y
        # Where the gaps take nearly all, round-off must not leave too little: the update would overshoot.
        return np.maximum(whole - at_gaps, 0) + 4 * np.finfo(Y.dtype).eps * whole


def _exact_sums(X: Array) -> Array:
    """The sums of the columns in float64, without a float64 copy of X."""
    tops = range(0, len(X), _SUMMED_ROWS)
    return np.sum([column_sums(X[top : top + _SUMMED_ROWS].astype(np.float64)) for top in tops], axis=0)


@kernel
def _accumulate(
    starts: Array, columns: Array, V: Array, W: Array, Ht: Array, for_W: bool, sums: Array, model: Array
) -> None:
    """Add (V / WH) Hᵀ, or else (V / WH)ᵀ W, to `sums`. `model` gets WH at the stored entries.

    A vector from a row of Hᵀ or `sums` runs on into the next rows. Zeros after the row of W cancel that part.
    """
    rank = W.shape[1]
    padded, totals = np.zeros(rank + _LANES, W.dtype), np.zeros(rank + _LANES, W.dtype)
    for row in range(len(W)):
        entries = range(np.uintp(starts[row]), np.uintp(starts[row + 1]))
        for j in range(rank):
            padded[j] = W[row, j]
        for first in range(0, rank, _LANES):
            w = load(padded, first, _LANES)
            for entry in entries:
                part = dot(w, load_within(Ht, columns[entry] * rank + first, _LANES))
                model[entry] = model[entry] + part if first else part
        for first in range(0, rank, _LANES):
            if for_W:
                total = load(padded, rank, _LANES)
                for entry in entries:
                    h = load_within(Ht, columns[entry] * rank + first, _LANES)
                    total = add_scaled(total, quotient(V[entry], model[entry]), h)
                store(totals, first, total)
            else:
                w = load(padded, first, _LANES)
                for entry in entries:
                    at, q = columns[entry] * rank + first, quotient(V[entry], model[entry])
                    store_within(sums, at, add_scaled(load_within(sums, at, _LANES), q, w))
        if for_W:
            for j in range(rank):
                sums[row, j] += totals[j]
