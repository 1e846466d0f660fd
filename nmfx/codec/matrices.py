"""Any nonnegative matrix as a file."""

import logging
from functools import cache
from typing import Any

from nmfx.codec.container import Kind
from nmfx.codec.factor_fields import MAX_ENTRIES, MAX_RANK, Notes, pack_notes, write_matrix
from nmfx.codec.fits import check_limits, encode_fit, matrix_energy
from nmfx.codec.goal import Draft, Goal, best_rank
from nmfx.codec.grid import MAX_VALUE
from nmfx.codec.rounding import round_factors, round_whole
from nmfx.codec.steps import Integers
from nmfx.errors import InputError
from nmfx.factor.checks import checked_matrix, checked_rank
from nmfx.factor.factorize import factorize
from nmfx.factor.residual import squared_error

MAX_CHOSEN_RANK = 256

log = logging.getLogger(__name__)


def encode_matrix(
    A: Any, goal: Goal, *, rank: int | None = None, notes: Notes | None = None, seed: int = 0
) -> bytes:
    """The file of a dense or sparse matrix, in which NaN is a missing value."""
    if rank is None and not (goal.asked and goal.max_loss is None):
        raise InputError("Say how much of the matrix to keep: give --snr DB, --size BYTES or a rank, -k R.")
    A = checked_matrix(A).A
    energy, full = matrix_energy(A), min(A.shape)
    check_limits(A.shape, 1 if rank is None else checked_rank(rank, A.shape), energy**0.5)
    if rank is not None and (goal.max_loss is not None or not goal.asked):
        fit = factorize(A, rank, seed=seed)
        return encode_fit(fit.W, fit.H, goal, A=A, notes=notes, kind=Kind.MATRIX)
    target, packed, most = (
        goal.target(energy, None, lambda: 0),
        pack_notes(notes or {}),
        goal.largest(MAX_VALUE),
    )

    def drafter(factors: Integers) -> Draft:
        return Draft(squared_error(A, *factors.real()), lambda: write_matrix(Kind.MATRIX, factors, packed))

    @cache
    def at(rank: int) -> Draft:
        log.info("Factorizing at rank %d.", rank)
        fit = factorize(A, rank, seed=seed)
        return round_factors(fit.W, fit.H, drafter, target, most=most, faithful=False)

    highest = min(full, MAX_RANK, MAX_ENTRIES // sum(A.shape))
    chosen = rank or best_rank(
        lambda k: target.rating(at(k)), 4, 1, min(highest, MAX_CHOSEN_RANK), ratios=[2, 1.4, 1.15]
    )
    drafts = [at(chosen)]
    if (rank or highest) == full and (not target.met(drafts[0]) or 8 * chosen > full):
        drafts.append(round_whole(A, drafter, target, most=most))
    return target.choose(drafts, rank, goal.symbols)
