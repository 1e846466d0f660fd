"""How far W @ H is from A, without ever holding all of W @ H."""

from typing import Any

import numpy as np

from nmfx.factor.loop import Array

_BLOCK_VALUES = 2**17


def squared_error(A: Any, W: Array, H: Array) -> float:
    """‖A − WH‖² over the entries of A that are not NaN. A is dense, memory-mapped or sparse."""
    if not isinstance(A, np.ndarray):
        return _sparse_squared_error(A.tocsr(), W.astype(np.float64), H.astype(np.float64))
    if A.flags.f_contiguous:
        A, W, H = A.T, H.T, W.T
    H, rows, total = H.astype(np.float64), max(1, _BLOCK_VALUES // A.shape[1]), 0.0
    for top in range(0, len(A), rows):
        R = W[top : top + rows] @ H
        R -= A[top : top + rows]
        square = np.vdot(R, R)
        total += np.nansum(R * R) if np.isnan(square) else square
    return float(total)


def _sparse_squared_error(A: Any, W: Array, H: Array) -> float:
    """‖A‖² − 2⟨AHᵀ, W⟩ + ⟨WᵀW, HHᵀ⟩, with each missing entry filled by its own estimate."""
    A = A.copy().astype(np.float64, copy=False)  # `astype` alone would sort the caller's matrix.
    A.sum_duplicates()
    missing = np.flatnonzero(np.isnan(A.data))
    rows = np.searchsorted(A.indptr, missing, side="right") - 1
    A.data[missing] = np.einsum("ik,ki->i", W[rows], H[:, A.indices[missing]])
    return max(0.0, float(A.data @ A.data - 2 * np.vdot(A @ H.T, W) + np.vdot(W.T @ W, H @ H.T)))
