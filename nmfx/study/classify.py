"""The classification experiment of Brezeale (2012), section 4.6."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from nmfx.errors import InputError
from nmfx.factor.loop import Array, Converged
from nmfx.factor.subspace import residuals
from nmfx.study.approaches import APPROACHES, Images, Recipe, Timed, check_ranks, in_turn, recipes
from nmfx.study.cell import Cell, Measured, Row
from nmfx.study.config import Config
from nmfx.study.ingest import Inputs
from nmfx.study.shelf import Matrix


@dataclass(frozen=True, kw_only=True)
class ClassifyCell(Cell):
    EXPERIMENT = "classify"
    VERSION = 1

    dataset: str
    recipe: Recipe
    test_fraction: float

    def labels(self) -> Row:
        return {"dataset": self.dataset, "solver": self.recipe.solver} | self.recipe.labels()

    def settings(self) -> Row:
        return self.recipe.settings() | {"test_fraction": self.test_fraction}

    def measure(self, run: int) -> Measured:
        """One split, shared by both approaches. Queries stay bytes, and one class is widened at a time."""
        held_out = [self._held_out(matrix, run) for matrix in self.inputs]
        queries = np.hstack(
            [m.load().compress(out, axis=1) for m, out in zip(self.inputs, held_out, strict=True)]
        )
        truth = np.repeat(range(len(held_out)), [out.sum() for out in held_out])
        known = self.twin["rows"][:1] if self.twin else []
        tallies = {approach: _Tally() for approach in APPROACHES[len(known) :]}
        for matrix, out in zip(self.inputs, held_out, strict=True):
            images = Images(matrix.load().compress(~out, axis=1), matrix.shape)
            for approach in filter(tallies.__contains__, in_turn(run)):
                rng = self.rng("start", self.dataset, matrix.name, self.recipe.k, run)
                tallies[approach].add(
                    self.recipe.run(approach, images, Converged(self.recipe.tol), rng), queries
                )
        return Measured(known + [{"approach": name} | tally.row(truth) for name, tally in tallies.items()])

    def work(self) -> float:
        values = sum(matrix.values for matrix in self.inputs)
        training = 0.8 * self.recipe.max_iter * (1 - self.test_fraction)
        return self.recipe.iteration_work(values) * (training + len(self.inputs) * self.test_fraction)

    def memory(self) -> int:
        queries = round(sum(matrix.values for matrix in self.inputs) * self.test_fraction)
        return 2 * queries + max(self.recipe.memory(matrix.shape, matrix.count) for matrix in self.inputs)

    def _held_out(self, matrix: Matrix, run: int) -> Array:
        order = self.rng("split", self.dataset, matrix.name, run).permutation(matrix.count)
        return order < held_out_count(matrix.count, self.test_fraction)


@dataclass
class _Tally:
    """What one approach's classifier comes to, class by class."""

    distances: list[Array] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    seconds: float = 0
    deficient: int = 0

    def add(self, timed: Timed, queries: Array) -> None:
        self.distances.append(residuals(timed.fit.W, queries))
        self.errors.append(float(timed.fit.errors[-1]))
        self.seconds += timed.seconds
        self.deficient += bool(np.linalg.matrix_rank(timed.fit.H) < len(timed.fit.H))

    def row(self, truth: Array) -> Row:
        predicted = np.argmin(self.distances, axis=0)
        confusion = Counter(zip(truth.tolist(), predicted.tolist(), strict=True))
        return {
            "accuracy": float(np.mean(predicted == truth)),
            "tested": len(truth),
            "seconds": self.seconds,
            "deficient_classes": self.deficient,
            "class_errors": self.errors,
            "confusion": [[actual, guess, count] for (actual, guess), count in sorted(confusion.items())],
        }


def plan(config: Config, inputs: Inputs) -> Iterator[ClassifyCell]:
    assert config.classify
    fraction = config.classify.test_fraction
    for dataset, matrices in inputs.classes.items():
        if len(matrices) < 2:
            raise InputError(
                f"{dataset!r} has one class, and `classify` needs two. Add one, or drop `classify`."
            )
        training = {matrix.name: matrix.count - held_out_count(matrix.count, fraction) for matrix in matrices}
        check_ranks(config, dataset, matrices[0].shape, training, "images left to train on in `classify`")
        for recipe in recipes(config, dataset):
            yield ClassifyCell(
                seed=config.seed,
                inputs=tuple(matrices),
                runs=config.classify.runs,
                dataset=dataset,
                recipe=recipe,
                test_fraction=fraction,
            )


def held_out_count(images: int, fraction: float) -> int:
    return max(1, round(images * fraction))
