"""How far W @ H is from A, without ever holding all of W @ H."""

import math
from typing import Any

import numpy as np

from nmfx.factor.checks import safe_scale
from nmfx.factor.loop import Array

_BLOCK_VALUES = 2**17


def distance(A: Any, W: Array, H: Array) -> float:
    """‖A − WH‖, even where its square would overflow or vanish."""
    scale = safe_scale(float(W.max()) * float(H.max()))
    return scale * math.sqrt(squared_error(A, W, H, scale))


def squared_error(A: Any, W: Array, H: Array, scale: float = 1.0) -> float:
    """‖(A − WH) / scale‖² over the entries of A that are not NaN. A is dense, memory-mapped or sparse."""
    if not isinstance(A, np.ndarray):
        return _sparse_squared_error(A.tocsr(), W.astype(np.float64), H.astype(np.float64), scale)
    if A.flags.f_contiguous:
        A, W, H = A.T, H.T, W.T
    H, rows, total = H.astype(np.float64), max(1, _BLOCK_VALUES // A.shape[1]), 0.0
    for top in range(0, len(A), rows):
        R = W[top : top + rows] @ H
        R -= A[top : top + rows]
        if scale != 1:
            R /= scale
        square = np.vdot(R, R)
        total += np.nansum(R * R) if np.isnan(square) else square
    return float(total)


def _sparse_squared_error(A: Any, W: Array, H: Array, scale: float) -> float:
    """‖A‖² − 2⟨AHᵀ, W⟩ + ⟨WᵀW, HHᵀ⟩, with each missing entry filled by its own estimate."""
    A = A.copy().astype(np.float64, copy=False)  # `astype` alone would sort the caller's matrix.
    A.sum_duplicates()
    A.data /= scale
    size = safe_scale(W.max())
    W, H = W / size, H * (size / scale)
    missing = np.flatnonzero(np.isnan(A.data))
    rows = np.searchsorted(A.indptr, missing, side="right") - 1
    A.data[missing] = np.einsum("ik,ki->i", W[rows], H[:, A.indices[missing]])
    return max(0.0, float(A.data @ A.data - 2 * np.vdot(A @ H.T, W) + np.vdot(W.T @ W, H @ H.T)))
