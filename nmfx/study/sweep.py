"""The timed experiments of Brezeale (2012), sections 4.3 to 4.5."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from nmfx.factor.loop import Converged, Reached, StopRule, never
from nmfx.study.approaches import APPROACHES, Images, Recipe, Timed, check_ranks, in_turn, recipes
from nmfx.study.cell import Cell, Measured, Row
from nmfx.study.config import Config
from nmfx.study.ingest import Inputs
from nmfx.study.shelf import Matrix

# Full-size iterations that a run takes in all, as a multiple of max_iter.
_TYPICAL_ITERATIONS = {"stopStandard": 1.4, "stopConverged": 0.8, "errors": 2.1}


@dataclass(frozen=True, kw_only=True)
class SweepCell(Cell):
    EXPERIMENT = "sweep"
    VERSION = 1

    dataset: str
    protocol: str
    recipe: Recipe
    position: int  # Of the class in its data set. It changes no number.
    keeps_factors: bool

    def labels(self) -> Row:
        names = {"dataset": self.dataset, "protocol": self.protocol, "solver": self.recipe.solver}
        return names | {"class": self.inputs[0].name} | self.recipe.labels()

    def settings(self) -> Row:
        return self.recipe.settings()

    def measure(self, run: int) -> Measured:
        images = _warmed_up(self.inputs[0], self.recipe)
        stop = self._stop_rule(images, run)
        has_factors = run == 0 and self.keeps_factors
        if self.twin and self.protocol == "errors" and not has_factors:  # No table compares its times.
            multiscale = self.recipe.run("multiscale", images, stop, self._rng(run))
            return Measured([self.twin["rows"][0], _row("multiscale", multiscale, images)])
        timed = {a: self.recipe.run(a, images, stop, self._rng(run)) for a in in_turn(self.position + run)}
        rows = [_row(approach, timed[approach], images) for approach in APPROACHES]
        if not has_factors:
            return Measured(rows)
        factors = {f"{a}_{side}": getattr(timed[a].fit, side) for a, side in product(APPROACHES, "WH")}
        return Measured(rows, {name: values.astype(np.float32) for name, values in factors.items()})

    def work(self) -> float:
        iterations = _TYPICAL_ITERATIONS[self.protocol] * self.recipe.max_iter
        return iterations * self.recipe.iteration_work(self.inputs[0].values)

    def memory(self) -> int:
        return self.recipe.memory(self.inputs[0].shape, self.inputs[0].count)

    def _stop_rule(self, images: Images, run: int) -> StopRule:
        converged = Converged(self.recipe.tol)
        if self.protocol == "stopStandard":
            min_stop = self.recipe.run("standard", images, converged, self._rng(run)).fit.errors.min()
            return Reached(min_stop)
        return converged if self.protocol == "stopConverged" else never

    def _rng(self, run: int) -> np.random.Generator:
        # Solvers and levels share their starts, so that what differs between them is not luck.
        return self.rng(self.dataset, self.protocol, self.inputs[0].name, self.recipe.k, run)


def plan(config: Config, inputs: Inputs) -> Iterator[SweepCell]:
    """A class at a time, as a worker holds only one."""
    assert config.sweep
    protocols = config.sweep.protocols
    pictured = "stopConverged" if "stopConverged" in protocols else protocols[0]
    for dataset, matrices in inputs.classes.items():
        check_ranks(config, dataset, matrices[0].shape, {m.name: m.count for m in matrices}, "images")
        for (position, matrix), protocol in product(enumerate(matrices), protocols):
            for recipe in recipes(config, dataset):
                yield SweepCell(
                    seed=config.seed,
                    inputs=(matrix,),
                    runs=config.sweep.runs if recipe.init == "random" else 1,
                    dataset=dataset,
                    protocol=protocol,
                    recipe=recipe,
                    position=position,
                    # Every cell's factors would take gigabytes on the paper's grid.
                    keeps_factors=position == 0 and protocol == pictured,
                )


def _row(approach: str, timed: Timed, images: Images) -> Row:
    return {
        "approach": approach,
        "seconds": timed.seconds,
        "iterations": timed.fit.iterations,
        "small_iterations": timed.small.iterations if timed.small else 0,
        "error": float(timed.fit.errors[-1]),
        "outcome": str(timed.fit.outcome),
        "shared_seconds": images.shared_seconds,
        "errors": timed.fit.errors.tolist(),
        "small_errors": timed.small.errors.tolist() if timed.small else [],
    }


# The one class that this process holds, and the solvers and starts that it has warmed up on it.
_held: dict[Matrix, tuple[Images, set[tuple[str, str]]]] = {}


def _warmed_up(matrix: Matrix, recipe: Recipe) -> Images:
    if (held := _held.get(matrix)) is None:
        _held.clear()
        held = _held[matrix] = Images(matrix.load(), matrix.shape), set()
    images, warm = held
    if (recipe.solver, recipe.init) not in warm:
        for approach in APPROACHES:
            replace(recipe, max_iter=2).run(approach, images, never, np.random.default_rng(0))
        warm.add((recipe.solver, recipe.init))
    return images
