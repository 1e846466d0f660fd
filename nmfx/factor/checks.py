"""What a caller hands over, checked once and put in the form that the solvers expect."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nmfx.errors import InputError, suggest
from nmfx.factor.loop import Array

# Squares of sums of values within 2^±this neither overflow nor vanish in float32.
_SAFE_EXPONENT = 16
# A factor carries the length of a column, so it needs room above the largest value.
_HEADROOM = 1e8
_BAND_ENTRIES = 2**15


class Data(NamedTuple):
    """A matrix that is known to be nonnegative and finite, NaN apart.

    Attributes
    ----------
    A : array, memory map or CSR array
        It may share its values with the caller's, so nothing may write to it. A CSR array has no
        duplicates but may be unsorted, and SciPy's `astype`, `sum` and the like would sort it in place.
    scale : float
        A power of 4, by which to divide A so that no product overflows. It is 1 for ordinary values.
    """

    A: Any
    scale: float
    has_missing: bool

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.A, np.ndarray)

    @property
    def is_mapped(self) -> bool:
        return isinstance(self.A, np.memmap)

    @property
    def result_type(self) -> np.dtype:
        return np.dtype(np.float32 if self.A.dtype.name == "float32" else np.float64)

    def scaled(self, dtype: DTypeLike) -> Any:
        """A / scale in memory, of `dtype`, as a C-ordered or CSR array."""
        return scaled(self.A, dtype, self.scale)


def scaled(A: Any, dtype: DTypeLike, scale: float) -> Any:
    """As `converted`, for a dense or a CSR array."""
    if isinstance(A, np.ndarray):
        return converted(A, dtype, scale)
    return type(A)((converted(A.data, dtype, scale), A.indices, A.indptr), shape=A.shape)


def converted(values: Array, dtype: DTypeLike, scale: float) -> Array:
    """values / scale, C-ordered and of `dtype`: the same array if it is that already."""
    if scale == 1:
        return np.ascontiguousarray(values, dtype)
    return np.divide(values, np.float64(scale), out=np.empty(values.shape, dtype), casting="same_kind")


def checked_matrix(given: Any, name: str = "A") -> Data:
    A = _as_sparse(given, name) if hasattr(given, "tocsr") else _as_dense(given, name)
    values = A if isinstance(A, np.ndarray) else A.data
    largest = float(values.max(initial=0))
    has_missing = math.isnan(largest)
    if has_missing:
        largest = float(np.fmax.reduce(values, axis=None))
        if math.isnan(largest) and values.size == math.prod(A.shape):
            raise InputError(f"Every entry of {name} is missing (NaN), so there is nothing to fit.")
    least = (np.fmin if has_missing else np.minimum).reduce(values, axis=None, initial=0)
    if least < 0:
        remedy = "Values must be nonnegative: shift or clip them, or mark them as missing with NaN."
        raise InputError(f"{name}{_position(A, least)} is negative ({least:g}). {remedy}")
    if largest == math.inf:
        raise InputError(f"{name}{_position(A, largest)} is infinite. Correct it, or make it NaN (missing).")
    data = Data(A, safe_scale(largest), has_missing)
    if largest > (limit := float(np.finfo(data.result_type).max) / _HEADROOM):
        raise InputError(f"{name}{_position(A, largest)} is above the limit, {limit:.0e}. Scale it down.")
    return data


def checked_factor(given: Any, name: str, shape: tuple[int, int] | None = None) -> Array:
    """A float64 copy of a factor."""
    data = checked_matrix(given, name)
    if shape and data.A.shape != shape:
        raise InputError(f"{name} has shape {data.A.shape}, but A and the rank call for {shape}.")
    if data.has_missing:
        raise InputError(f"{name} holds NaN. Only A may have missing values.")
    return np.array(data.A.toarray() if data.is_sparse else data.A, np.float64)


def checked_rank(rank: Any, shape: tuple[int, int]) -> int:
    if checked_count(rank, "The rank") > min(shape):
        raise InputError(
            f"Rank {rank} is too high for a {shape[0]}×{shape[1]} matrix. Use at most {min(shape)}."
        )
    return int(rank)


def checked_count(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:  # type: ignore[operator]
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def checked_amount(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a finite number of at least 0, not {value!r}.")
    return float(value)


def checked_choice(value: Any, kind: str, valid: Iterable[str]) -> str:
    """The valid name that `value` spells, in any case."""
    by_folded = {name.casefold(): name for name in valid}
    if str(value).casefold() not in by_folded:
        raise InputError(f"There is no {kind} {value!r}. {suggest(value, by_folded.values())}")
    return by_folded[str(value).casefold()]


def checked_image_shape(given: Any, pixels: int) -> tuple[int, int]:
    if np.shape(given) != (2,):
        raise InputError(f"image_shape must be (height, width), not {given!r}.")
    height, width = (checked_count(side, "Each side of image_shape") for side in given)
    if height * width != pixels:
        raise InputError(
            f"image_shape is {height}×{width}, which is {height * width} pixels, but A has {pixels} rows. "
            "Each column of A must be one image."
        )
    return height, width


def _as_dense(given: Any, name: str) -> Array:
    try:
        A = given if isinstance(given, np.memmap) else np.asarray(given)
        if isinstance(given, np.ma.MaskedArray):
            A = np.where(given.mask, np.nan, A)
        if A.dtype == object:
            # Only pandas can turn its own marker of a missing value into NaN.
            A = (
                given.to_numpy(np.float64, na_value=np.nan)
                if hasattr(given, "iloc")
                else A.astype(np.float64)
            )
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a matrix of numbers: {error}") from None
    _require_real_matrix(A, name)
    return A


def _as_sparse(given: Any, name: str) -> Any:
    from scipy import sparse

    _require_real_matrix(given, name)
    A = sparse.csr_array(given)
    try:
        A.check_format()
    except ValueError as error:
        raise InputError(f"{name} is a damaged sparse matrix: {error}.") from None
    if not A.has_canonical_format and _has_duplicates(A):
        A = A.copy()
        A.sum_duplicates()
    return A


def _has_duplicates(A: Any) -> bool:
    """Found a band of rows at a time. An unsorted matrix, such as a vectorizer's, then needs no copy."""
    rows = max(A.shape[0] * _BAND_ENTRIES // A.nnz, 1)
    for top in range(0, A.shape[0], rows):
        starts = A.indptr[top : top + rows + 1]
        size = (len(starts) - 1) * A.shape[1]
        places = np.arange(0, size, A.shape[1], dtype=np.int32 if size < 2**31 else np.int64)
        places = places.repeat(np.diff(starts))
        places += A.indices[starts[0] : starts[-1]]
        places.sort()
        if (places[1:] == places[:-1]).any():
            return True
    return False


def _require_real_matrix(A: Any, name: str) -> None:
    if A.dtype.kind not in "buif":
        raise InputError(f"{name} must hold real numbers, not {A.dtype.name} values.")
    if A.ndim != 2 or 0 in A.shape:
        raise InputError(f"{name} must be a matrix with rows and columns, but its shape is {A.shape}.")


def _position(A: Any, value: Any) -> str:
    """Where `value` first occurs, found without a second array of A's size."""
    if isinstance(A, np.ndarray):
        row = next(row for row in range(len(A)) if (A[row] == value).any())
        return f"[{row}, {np.argmax(A[row] == value)}]"
    entry = np.argmax(A.data == value)
    return f"[{np.searchsorted(A.indptr, entry, side='right') - 1}, {A.indices[entry]}]"


def safe_scale(largest: float) -> float:
    """A power of 4 that brings `largest` near 1, or 1 if it is safe as it is."""
    exponent = math.frexp(largest)[1]
    return 1.0 if abs(exponent) <= _SAFE_EXPONENT else 4.0 ** (exponent // 2)
