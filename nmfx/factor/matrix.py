"""A, as the Frobenius solver sees it: two products and a residual. Here are the dense kinds."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from nmfx.factor.checks import converted
from nmfx.factor.hals_kernels import fill, inner
from nmfx.factor.loop import Array

# A tile and its reconstruction stay in the L2 cache together.
_TILE_VALUES = 2**16
_TILE_LENGTH = 1024
# Below this many multiplications BLAS skips packing its operands, which for a thin factor halves the time.
# A product of many such pieces gains more from BLAS's threads.
_PIECE = 10**6
_MOST_PIECES = 8


class Matrix:
    """The contract. Both factors come as rows: Wt is the (k, m) transpose of W.

    Attributes
    ----------
    square : float
        ‖A‖², over the known entries.
    work : int
        The cost of a product with one vector, in dense multiplications.
    """

    shape: tuple[int, ...]
    dtype: np.dtype
    square: float
    work: int
    has_missing = False

    def left(self, Wt: Array) -> Array:
        """WᵀA."""
        raise NotImplementedError

    def right(self, H: Array) -> Array:
        """HAᵀ."""
        raise NotImplementedError

    def residual(self, Wt: Array, H: Array) -> float:
        """‖A − WH‖² over the known entries, accurate however small it is."""
        raise NotImplementedError

    def impute(self, Wt: Array, H: Array) -> None:
        """Let WH stand in for the missing entries, in the products that follow."""


class Tiled(Matrix):
    """A / scale, converted a tile at a time and never copied whole. It may be on disk, and may hold NaN."""

    def __init__(self, A: Array, dtype: DTypeLike, scale: float = 1.0, *, has_missing: bool = False) -> None:
        self.A, self._scale, self.has_missing = A, scale, has_missing
        self.shape, self.dtype, self.work = A.shape, np.dtype(dtype), A.size
        self._guess = np.zeros((1, A.shape[0]), dtype), np.zeros((1, A.shape[1]), dtype)

    @cached_property
    def square(self) -> float:  # type: ignore[override]
        return sum(fill(np.zeros_like(tile), tile) for _, _, tile in self._tiles())

    @cached_property
    def known_share(self) -> float:
        if not self.has_missing:
            return 1.0
        return sum(np.count_nonzero(tile == tile) for _, _, tile in self._tiles()) / self.A.size

    def left(self, Wt: Array) -> Array:
        B = np.zeros((len(Wt), self.shape[1]), self.dtype)
        for rows, columns, tile in self._filled_tiles():
            B[:, columns] += Wt[:, rows] @ tile
        return B

    def right(self, H: Array) -> Array:
        B = np.zeros((len(H), self.shape[0]), self.dtype)
        for rows, columns, tile in self._filled_tiles():
            B[:, rows] += (tile @ H[:, columns].T).T
        return B

    def residual(self, Wt: Array, H: Array) -> float:
        return sum(fill(Wt[:, rows].T @ H[:, columns], tile) for rows, columns, tile in self._tiles())

    def impute(self, Wt: Array, H: Array) -> None:
        self._guess = Wt, H

    def _filled_tiles(self) -> Iterator[tuple[slice, slice, Array]]:
        Wt, H = self._guess
        for rows, columns, tile in self._tiles():
            filled = tile
            if self.has_missing:
                filled = Wt[:, rows].T @ H[:, columns]
                fill(filled, tile)
            yield rows, columns, filled

    def _tiles(self) -> Iterator[tuple[slice, slice, Array]]:
        """In the order of memory, so that a file is read from its start to its end."""
        by_columns = self.A.flags.f_contiguous and not self.A.flags.c_contiguous
        for rows, columns in tiling(self.shape[::-1] if by_columns else self.shape):
            if by_columns:
                rows, columns = columns, rows
            yield rows, columns, converted(self.A[rows, columns], self.dtype, self._scale)


class Dense(Tiled):
    """A complete matrix in memory, C-ordered and of the working type."""

    def __init__(self, A: Array) -> None:
        super().__init__(A, A.dtype)
        self.square = inner(A, A)

    def left(self, Wt: Array) -> Array:
        return _product(Wt, self.A)

    def right(self, H: Array) -> Array:
        return _product(H, self.A.T)


class Sketch(Matrix):
    """The low-rank stand-in UᵀV for a matrix. What it leaves out counts as a constant part of the error."""

    def __init__(self, U: Array, V: Array, square: float) -> None:
        self.U, self.V, self.square = U, V, square
        self.shape, self.dtype, self.work = (U.shape[1], V.shape[1]), U.dtype, U.size + V.size

    def left(self, Wt: Array) -> Array:
        return _product(_product(Wt, self.U.T), self.V)

    def right(self, H: Array) -> Array:
        return _product(_product(H, self.V.T), self.U)

    def residual(self, Wt: Array, H: Array) -> float:
        return residual_by_grams(self.square, self.left(Wt), Wt @ Wt.T, H)


def residual_by_grams(square: float, WtA: Array, WtW: Array, H: Array) -> float:
    """‖A − WH‖² = ‖A‖² − 2⟨WᵀA, H⟩ + ⟨WᵀW, HHᵀ⟩. A small result loses its digits to cancellation."""
    return max(square - 2 * inner(WtA, H) + inner(WtW, H @ H.T), 0.0)


def tiling(shape: tuple[int, ...]) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of each tile, a band of rows at a time."""
    m, n = shape
    width = min(n, max(_TILE_LENGTH, _TILE_VALUES // m))
    height = _TILE_VALUES // width
    for top in range(0, m, height):
        for left in range(0, n, width):
            yield slice(top, top + height), slice(left, left + width)


def _product(X: Array, Y: Array) -> Array:
    """X @ Y for a thin X. If that pays, it is cut into pieces along Y's longer side."""
    pieces, length = -(-len(X) * Y.size // _PIECE), max(Y.shape)
    if not 1 < pieces <= _MOST_PIECES:
        return X @ Y
    parts = [slice(length * i // pieces, length * (i + 1) // pieces) for i in range(pieces)]
    if len(Y) == length:
        return np.add.reduce([X[:, part] @ Y[part] for part in parts])
    product = np.empty((len(X), length), X.dtype)
    for part in parts:
        np.matmul(X, Y[:, part], out=product[:, part])
    return product
