"""The standard and the multiscale approach, as the sweep and the classification both run them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from nmfx.errors import InputError
from nmfx.factor.aligned import aligned_copy
from nmfx.factor.loop import Array, Fit, StopRule, iterate
from nmfx.factor.multiscale import Shape, coarse_shape, multiscale
from nmfx.factor.solvers import STUDY_SOLVERS
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import PAPER_STARTS, Start
from nmfx.study.cell import Row
from nmfx.study.config import Config

APPROACHES = ("standard", "multiscale")
MAX_SHORT_SIDE = 20_000


class Images:
    """A class matrix with what both approaches need only to measure the error, which is off both clocks."""

    def __init__(self, pixels: Array, shape: Shape) -> None:
        self.pixels, self.A, self.shape = np.array(pixels, order="C"), aligned_copy(pixels), shape
        began = time.perf_counter()
        self.error = SpectralError(self.A)
        self.shared_seconds = time.perf_counter() - began


@dataclass(frozen=True)
class Timed:
    seconds: float
    fit: Fit
    small: Fit | None


@dataclass(frozen=True, kw_only=True)
class Recipe:
    solver: str
    level: int
    k: int
    init: str
    max_iter: int
    tol: float

    def labels(self) -> Row:
        return {"level": self.level, "k": self.k, "init": self.init}

    def settings(self) -> Row:
        return {"max_iter": self.max_iter, "tol": self.tol}

    def run(self, approach: str, images: Images, stop: StopRule, rng: np.random.Generator) -> Timed:
        """On the clock are the start, each iteration with its error, and all that only multiscale needs."""

        def solve(A: Array, error: SpectralError, start: Start | None = None) -> Fit:
            start = start or PAPER_STARTS[self.init](error.A, self.k, rng)
            return iterate(STUDY_SOLVERS[self.solver](A, start, error), stop, self.max_iter)

        began = time.perf_counter()
        if approach == "standard":
            small, fit = None, solve(images.pixels, images.error)
        else:
            small, fit = multiscale(
                images.A,
                images.shape,
                self.level,
                small=lambda coarse: solve(coarse, SpectralError(coarse)),
                full=lambda start: solve(images.pixels, images.error, start),
            )
        return Timed(time.perf_counter() - began, fit, small)

    def iteration_work(self, values: int) -> float:
        """Reading A costs about as much as ten more components do, and the calls like a small matrix."""
        return (values + 50_000) * (self.k + 10)

    def memory(self, shape: Shape, count: int) -> int:
        pixels = shape[0] * shape[1]
        return pixels * count + 8 * (pixels * (count + 4 * self.k) + 4 * min(pixels, count) ** 2)


def recipes(config: Config, dataset: str) -> Iterator[Recipe]:
    method, ranks = config.method, config.datasets[dataset].ranks
    for solver, init, level, k in product(method.solvers, method.inits, method.levels, ranks):
        yield Recipe(solver=solver, level=level, k=k, init=init, max_iter=method.max_iter, tol=method.tol)


def in_turn(turn: int) -> Sequence[str]:
    """The approaches take turns to go first, so that neither always finds the caches warm."""
    return APPROACHES[::-1] if turn % 2 else APPROACHES


def check_ranks(config: Config, dataset: str, shape: Shape, counts: dict[str, int], noun: str) -> None:
    """Refuse, before any run starts, a rank that the images cannot support."""
    k, level = max(config.datasets[dataset].ranks), max(config.method.levels)
    fewest = min(counts, key=lambda name: counts[name])
    if k > counts[fewest]:
        raise InputError(
            f"datasets.{dataset}.ranks has k = {k}, but class {fewest!r} has only {counts[fewest]} {noun}. "
            "Lower the rank, or add images."
        )
    height, width = coarse_shape(shape, level)
    if k > height * width:
        raise InputError(
            f"method.levels has {level}, which leaves {height}×{width} pixels of {dataset!r}: fewer than "
            f"k = {k}. Lower the level or the rank, or raise the size."
        )
    if min(shape[0] * shape[1], max(counts.values())) > MAX_SHORT_SIDE:
        raise InputError(
            f"{dataset!r} has a class with over {MAX_SHORT_SIDE:,} images of over {MAX_SHORT_SIDE:,} pixels, "
            f"the limit. Set datasets.{dataset}.per_class, or a smaller size."
        )
