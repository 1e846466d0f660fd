"""A grey or colour picture as a file, and back."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from nmfx.codec.block_model import MAX_COEFFICIENT
from nmfx.codec.container import Kind, unseal
from nmfx.codec.goal import AtMostBytes, Draft, Goal, Target, best_rank
from nmfx.codec.picture_fields import (
    MAX_BLOCKS,
    MAX_LEVEL,
    MAX_RANK,
    grid_of,
    picture_of,
    read_picture,
    render,
    write_plain,
)
from nmfx.codec.rounding import round_factors, round_whole
from nmfx.codec.source import Source
from nmfx.codec.steps import Integers
from nmfx.codec.training import by_patterns
from nmfx.errors import InputError
from nmfx.factor.checks import checked_count
from nmfx.factor.loop import Array

DEFAULT_PSNR = 36.0


def encode_picture(pixels: Array, goal: Goal, *, rank: int | None = None, seed: int = 0) -> bytes:
    """The file of a uint8 picture, (height, width) or (height, width, 3). A `rank` of None is chosen."""
    _check(pixels, goal, rank)
    if rank is None and not goal.asked:
        goal = replace(goal, psnr=DEFAULT_PSNR)
    source, most = Source(pixels), goal.largest(MAX_COEFFICIENT)
    plain = _Plain(source, rank, most, seed)
    target = goal.target(source.energy, 255**2 * pixels.size, plain.real_error)
    drafts = list(filter(None, [by_patterns(source, target, rank, most, seed)]))
    # Patterns lose their edge once most coefficients are in use.
    coefficients = len(source.blocks) * min(rank or MAX_RANK, source.blocks.shape[1])
    if not any(target.met(draft) and 8 * len(draft.data) < 2 * coefficients for draft in drafts):
        drafts.append(plain.draft(target))
    return target.choose(drafts, rank, goal.symbols)


def decode_picture(data: bytes) -> Array:
    """The uint8 picture in a file."""
    kind, fields = unseal(data)
    if kind != Kind.PICTURE:
        raise InputError(f"The file holds a {kind.name.lower()}, not a picture.")
    factors, shape = read_picture(fields)
    return picture_of(render(factors), shape)


def _check(pixels: Array, goal: Goal, rank: int | None) -> None:
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or not pixels.size:
        raise InputError(
            f"A picture is uint8, (height, width) or (height, width, 3), not {pixels.dtype} {pixels.shape}."
        )
    if math.prod(grid_of(pixels.shape)[:2]) > MAX_BLOCKS:
        raise InputError(f"The picture has more than {MAX_BLOCKS:,} blocks of 8×8, the limit. Scale it down.")
    if rank is None and goal.max_loss is not None:
        raise InputError("--max-loss is the loss against the factorization at a given rank. Give -k too.")
    if rank is not None and checked_count(rank, "The rank") > MAX_RANK:
        raise InputError(f"Rank {rank} is too high for a picture. Use at most {MAX_RANK}.")


class _Plain:
    """The block matrix's ordinary factorization, rounded. It is larger, but reaches all that a rank can."""

    def __init__(self, source: Source, rank: int | None, most: int, seed: int) -> None:
        self.source, self.most, self.V = source, most, source.blocks.T
        self.is_whole = rank is None or rank >= min(self.V.shape)
        self.factors = cache(lambda: _factorize(self.V, rank or 0, seed))

    def real_error(self) -> float:
        if self.is_whole:
            return 0
        W, H = self.factors()
        return self.source.distance((H.T @ W.T).T)

    def draft(self, target: Target) -> Draft:
        if self.is_whole:
            return round_whole(self.V, self._drafter, target, most=self.most, finest=1)
        return round_factors(*self.factors(), self._drafter, target, most=self.most, faithful=False)

    def _drafter(self, factors: Integers) -> Draft:
        brightest = np.minimum(0.99 * MAX_LEVEL / (factors.w_step * factors.h_step), self.most)
        factors = factors._replace(W=np.minimum(factors.W, brightest.astype(np.int32)))
        return Draft(self.source.error(factors), lambda: write_plain(factors, self.source.shape))


def _factorize(V: Array, rank: int, seed: int) -> tuple[Array, Array]:
    from nmfx.factor.factorize import factorize  # Decoding has no need of the solvers.

    fit = factorize(V.astype(np.float32), rank, seed=seed)
    return fit.W, fit.H
