"""A grey or colour picture as a file, and back."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from nmfx.codec.block_model import MAX_COEFFICIENT
from nmfx.codec.container import Kind, unseal
from nmfx.codec.goal import AtMostBytes, Draft, Goal, Target
from nmfx.codec.picture_fields import (
    MAX_BLOCKS,
    MAX_LEVEL,
    grid_of,
    highest_rank,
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
_NEARLY_EXACT = 0.65  # A mean squared error, that of a PSNR of 50 dB.
_FEW_SYMBOLS = 16


def encode_picture(pixels: Array, goal: Goal, *, rank: int | None = None, seed: int = 0) -> bytes:
    """The file of a uint8 picture, (height, width) or (height, width, 3). A `rank` of None is chosen."""
    _check(pixels, goal, rank)
    if rank is None and not goal.asked:
        goal = replace(goal, psnr=DEFAULT_PSNR)
    source, most = Source(pixels), goal.largest(MAX_COEFFICIENT)
    plain = _Plain(source, rank or highest_rank(pixels.shape), most, seed)
    target = goal.target(source.energy, 255**2 * pixels.size, plain.real_error)
    drafts = list(_drafts(plain, target, rank))
    if rank is None and most < _FEW_SYMBOLS:  # Several coarse components add up to finer shades than one.
        drafts.append(_Plain(source, min(len(plain.V) // 2, plain.rank), most, seed).draft(target))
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
    if rank is not None and checked_count(rank, "The rank") > (highest := highest_rank(pixels.shape)):
        raise InputError(f"Rank {rank} is too high for this picture. Use at most {highest}.")


def _drafts(plain: "_Plain", target: Target, rank: int | None) -> Iterator[Draft]:
    """Patterns lose their edge once most coefficients are in use, and then the plain factors get a turn."""
    source, plain_draft = plain.source, cache(lambda: plain.draft(target))
    samples, nearly_exact = source.pixels.size, _NEARLY_EXACT * source.pixels.size
    is_lavish = (
        8 * target.limit > 3 * samples if isinstance(target, AtMostBytes) else target.limit < nearly_exact
    )
    if plain.is_whole and is_lavish and target.met(plain_draft()) and plain_draft().error < nearly_exact:
        yield plain_draft()
        return
    if draft := by_patterns(source, target, rank, plain.most, plain.seed):
        yield draft
    coefficients = len(source.blocks) * min(plain.rank, len(plain.V))
    if not (draft and target.met(draft) and 8 * len(draft.data) < 2 * coefficients):
        yield plain_draft()


class _Plain:
    """The block matrix's ordinary factorization, rounded. It is larger, but reaches all that a rank can."""

    def __init__(self, source: Source, rank: int, most: int, seed: int) -> None:
        self.source, self.rank, self.most, self.seed, self.V = source, rank, most, seed, source.blocks.T
        self.is_whole = rank >= min(self.V.shape)
        self.factors = cache(lambda: _factorize(self.V, rank, seed))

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
