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
    sample, rng = source.sample(_SAMPLE), np.random.default_rng(seed)
    X, scale = sample.blocks.astype(np.float32), len(source.blocks) / len(sample.blocks)
    amounts, grain = _principal_amounts(X), _first_grain(source, target)
    count = (rank or highest_rank(source.shape)) - source.channels
    # One-sided patterns cover fewer directions than there are of them.
    beyond = scale * float(np.square(amounts[:, math.ceil(0.7 * count) :]).sum())
    if count < 0 or (isinstance(target, AtMostError) and beyond > target.limit):
        return None
    finest = max(grain / 2.5, FINEST) if isinstance(target, AtMostError) else FINEST
    work = len(X) * np.count_nonzero(np.abs(amounts) > grain) / 4096**2  # Coefficients in use in a block.
    tried: list[Learner] = []

    def trial(count: int) -> Learner:
        """The first trial finds a grain. The others keep it, so that their costs compare."""
        start = tried[0].grain if tried else grain
        learner = Learner(source, sample, first_shapes(X, count, start, rng), start, target, most)
        learner.train(8, (start, start) if tried else (max(finest, min(grain / 1.3, 3 * finest)), COARSEST))
        learner.train(4 if work < 6 else 2, (learner.grain, learner.grain))
        tried.append(learner)
        return learner

    if rank is None:
        trial_of, guess = (
            cache(trial),
            round((scale * np.count_nonzero(np.abs(amounts) > grain)) ** 0.65 / 5.4),
        )
        most_patterns = min(count, 2 * len(X))
        best = trial_of(best_rank(lambda k: (trial_of(k).cost(),), guess, 0, most_patterns, ratios=[1.5]))
    else:  # The fewer the patterns, the more it matters where they start.
        starts = sorted(
            (trial(count) for _ in range(min(max(round(180 / rank**1.2), 1), 12))), key=Learner.cost
        )
        finalists = starts[: math.ceil(len(starts) / 3)]
        for learner in finalists if len(finalists) > 1 else ():
            learner.train(18, (finest, COARSEST))
        best = min(finalists, key=Learner.cost)
    for _ in range(min(max(round(2000 / (1 + work * len(best.W))), 1), 4)):
        best.train(9, (finest, COARSEST))
        if best.grain == finest and best.room() < -0.2 and isinstance(target, AtMostError):
            return None
    best.train(8, (finest, COARSEST), settle=True)
    return best.finish()


def _principal_amounts(X: Array) -> Array:
    """The zero-mean blocks along their principal directions, strongest first."""
    R = centred(X)[0]
    return R @ np.linalg.eigh(R.T @ R)[1][:, ::-1]


def _first_grain(source: Source, target: Target) -> float:
    """A rule of thumb, from which the learner steers."""
    if isinstance(target, AtMostError):
        grain = 5 * math.sqrt(target.limit / source.pixels.size)
    else:
        spread = float(source.blocks[:: len(source.blocks) // 1000 + 1].std(axis=1).mean())
        grain = (1 + spread) * (8 * target.limit / source.pixels.size) ** -0.7
    return min(max(grain, 2 * FINEST), COARSEST / 2)
