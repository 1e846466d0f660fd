"""How many patterns to learn for a picture, from which start and for how long."""

import math
from functools import cache

import numpy as np

from nmfx.codec.goal import AtMostError, Draft, Target, best_rank
from nmfx.codec.learner import COARSEST, FINEST, Learner
from nmfx.codec.patterns import centred, first_shapes
from nmfx.codec.picture_fields import highest_rank
from nmfx.codec.source import Source
from nmfx.factor.loop import Array

_SAMPLE = 6144  # Patterns are learnt on about this many blocks.


def by_patterns(source: Source, target: Target, rank: int | None, most: int, seed: int) -> Draft | None:
    """Give several starts or ranks a short trial, and train the best. None if patterns stand no chance."""
    trials, count = (
        _Trials(source, target, most, seed),
        (rank or highest_rank(source.shape)) - source.channels,
    )
    if count < 0 or (isinstance(target, AtMostError) and trials.error_beyond(count) > target.limit):
        return None
    best = trials.best_count(count) if rank is None else trials.best_start(count, rank)
    for _ in range(min(max(round(2000 / (1 + trials.work * len(best.W))), 1), 4)):
        best.train(9, trials.grains)
        if best.grain == trials.grains[0] and best.room() < -0.2 and isinstance(target, AtMostError):
            return None
    best.train(8, trials.grains, settle=True)
    return best.finish()


class _Trials:
    """Short runs of learners on a sample. The first finds a grain, and the others keep it to compare."""

    def __init__(self, source: Source, target: Target, most: int, seed: int) -> None:
        self.source, self.target, self.most, self.rng = source, target, most, np.random.default_rng(seed)
        self.sample = source.sample(_SAMPLE)
        self.X, self.scale = (
            self.sample.blocks.astype(np.float32),
            len(source.blocks) / len(self.sample.blocks),
        )
        self.amounts, self.grain = _principal_amounts(self.X), _first_grain(source, target)
        self.grains = max(self.grain / 2.5, FINEST) if isinstance(target, AtMostError) else FINEST, COARSEST
        self.in_use = np.count_nonzero(np.abs(self.amounts) > self.grain)
        self.work = len(self.X) * self.in_use / 4096**2  # At 512×512, the coefficients in use in a block.
        self.first: Learner | None = None

    def error_beyond(self, count: int) -> float:
        """What `count` patterns cannot explain. Being one-sided, they cover fewer directions than that."""
        return self.scale * float(np.square(self.amounts[:, math.ceil(0.7 * count) :]).sum())

    def best_count(self, highest: int) -> Learner:
        # A coefficient in use takes about a byte.
        in_use = self.scale * self.in_use if isinstance(self.target, AtMostError) else self.target.limit
        guess, highest = round(in_use**0.65 / 5.4), min(highest, 2 * len(self.X))
        if self.source.channels > 1 and 1.5 * guess > highest:  # Detailed colour has a use for them all.
            return self._run(highest)
        run = cache(self._run)
        return run(best_rank(lambda count: (run(count).cost(),), guess, 0, highest, ratios=[1.5]))

    def best_start(self, count: int, rank: int) -> Learner:
        """The fewer the patterns, the more it matters where they start."""
        starts = [self._run(count) for _ in range(min(max(round(180 / rank**1.2), 1), 12))]
        finalists = sorted(starts, key=Learner.cost)[: math.ceil(len(starts) / 3)]
        for learner in finalists if len(finalists) > 1 else ():
            learner.train(18, self.grains)
        return min(finalists, key=Learner.cost)

    def _run(self, count: int) -> Learner:
        grain, finest = self.first.grain if self.first else self.grain, self.grains[0]
        shapes = first_shapes(self.X, count, grain, self.rng)
        learner = Learner(self.source, self.sample, shapes, grain, self.target, self.most)
        learner.train(
            8, (grain, grain) if self.first else (max(finest, min(grain / 1.3, 3 * finest)), COARSEST)
        )
        learner.train(4 if self.work < 6 else 2, (learner.grain, learner.grain))
        self.first = self.first or learner
        return learner


def _principal_amounts(X: Array) -> Array:
    """The zero-mean blocks along their principal directions, strongest first."""
    R = centred(X)[0]
    return R @ np.linalg.eigh(R.T @ R)[1][:, ::-1]


def _first_grain(source: Source, target: Target) -> float:
    """A rule of thumb, from which the learner steers."""
    if isinstance(target, AtMostError):
        grain = 5 * math.sqrt(target.limit / source.pixels.size)
    else:
        spread = float(centred(source.blocks[:: len(source.blocks) // 1000 + 1])[0].std(axis=1).mean())
        grain = (1 + spread) * (8 * target.limit / source.pixels.size) ** -0.7
    return min(max(grain, 2 * FINEST), COARSEST / 2)
