"""A factorization as a file: its components stay in order and recognizable, and its labels are kept."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from nmfx.codec.container import Kind, unseal
from nmfx.codec.factor_fields import (
    MAX_ENTRIES,
    MAX_RANK,
    Notes,
    pack_notes,
    read_matrix_fields,
    write_matrix,
)
from nmfx.codec.goal import Draft, Goal
from nmfx.codec.grid import MAX_VALUE
from nmfx.codec.picture_fields import read_picture
from nmfx.codec.rounding import round_factors
from nmfx.codec.steps import Integers
from nmfx.errors import InputError
from nmfx.factor.loop import Array
from nmfx.factor.residual import squared_error

# A fit of text explains so little that all zeros would be within 1 dB of it. So whatever loss is allowed,
# rounding adds at most this share of the product's sum of squares.
_MOST_NOISE = 0.02
# Without the matrix the loss is an estimate, so a part of the allowance is kept back.
_TRUST = 0.85


def encode_fit(
    W: Array,
    H: Array,
    goal: Goal,
    *,
    A: Any = None,
    residual: float = math.nan,
    notes: Notes | None = None,
    kind: Kind = Kind.FIT,
) -> bytes:
    """The file of A ≈ W @ H.

    Errors are measured on `A` if it is given. Otherwise an SNR is that of W @ H, and a loss is estimated
    from `residual`, which is ‖A − WH‖.
    """
    W, H, packed = np.asarray(W, np.float64), np.asarray(H, np.float64), pack_notes(notes or {})
    check_limits((len(W), H.shape[1]), len(H), W.max() * H.max())
    product, by_loss = energy_of(W, H), goal.max_loss is not None or not goal.asked
    if A is None and by_loss and not 0 <= residual < math.inf:
        raise InputError(
            "The fit does not record its residual, so its loss is unknown. Give --snr or --size."
        )
    real_error = squared_error(A, W, H) if A is not None else residual**2 if by_loss else 0.0
    target = goal.target(product + real_error if A is None else matrix_energy(A), None, lambda: real_error)
    if by_loss:
        allowance = (target.limit - real_error) * (_TRUST if A is None else 1)
        target = replace(target, limit=real_error + min(allowance, _MOST_NOISE * product))

    def drafter(factors: Integers) -> Draft:
        # The residual of a converged fit is nearly orthogonal to what rounding adds.
        error = real_error + distance(W, H, factors) if A is None else squared_error(A, *factors.real())
        return Draft(error, lambda: write_matrix(kind, factors, packed))

    draft = round_factors(W, H, drafter, target, most=goal.largest(MAX_VALUE), faithful=kind == Kind.FIT)
    return target.choose([draft], len(H), goal.symbols)


def decode_fit(data: bytes) -> tuple[Array, Array, Notes]:
    """The real W and H of any .imf file, and its notes."""
    kind, fields = unseal(data)
    factors, notes = (read_picture(fields)[0], {}) if kind == Kind.PICTURE else read_matrix_fields(fields)
    return *factors.real(), notes


def check_limits(shape: tuple[int, int], rank: int, peak: float) -> None:
    if rank > MAX_RANK or sum(shape) * rank > MAX_ENTRIES:
        raise InputError(
            f"An .imf file holds a rank up to {MAX_RANK:,} and factors of {MAX_ENTRIES:,} entries in all. "
            f"Rank {rank} of a {shape[0]}×{shape[1]} matrix is past that."
        )
    if peak and not 1e-60 < peak < 1e60:
        raise InputError("The values are outside the limits of 1e-60 to 1e+60. Scale them.")


def matrix_energy(A: Any) -> float:
    return squared_error(A, np.zeros((A.shape[0], 1)), np.zeros((1, A.shape[1])))


def energy_of(W: Array, H: Array) -> float:
    """‖WH‖², without forming WH."""
    return max(float(np.vdot(W.T @ W, H @ H.T)), 0.0)


def distance(W: Array, H: Array, factors: Integers) -> float:
    """The squared distance from WH to the stored product, as ΔW H + W' ΔH so that no digits cancel."""
    W_stored, H_stored = factors.real()
    return energy_of(np.hstack([W_stored - W, W_stored]), np.vstack([H, H_stored - H]))
