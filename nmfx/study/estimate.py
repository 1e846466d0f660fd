"""What a study will take, from a few real runs on a small part of its data."""

import time
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from nmfx.study.cell import Cell
from nmfx.study.config import Config
from nmfx.study.experiments import Plan, plan
from nmfx.study.ingest import Ingester, Inputs
from nmfx.study.pools import InProcess
from nmfx.study.store import Store

_INTERPRETER_BYTES = 150 * 2**20
_SECONDS_A_KIND = 0.5
_IMAGES_A_CLASS = 100


@dataclass(frozen=True)
class Estimate:
    """One experiment: its runs, those not yet stored, a worker's memory in bytes, and the seconds left."""

    experiment: str
    runs: int
    missing: int
    memory: int
    seconds: float


def estimate(config: Config, inputs: Inputs, cells: Plan, store: Store, jobs: int) -> list[Estimate]:
    missing = {cell.key: cell.runs - len(store.done(cell)) for group in cells.values() for cell in group}
    unfinished = [name for name, group in cells.items() if any(missing[cell.key] for cell in group)]
    pace = _calibrate(config, inputs, unfinished, jobs)
    return [
        Estimate(
            experiment=name,
            runs=sum(cell.runs for cell in group),
            missing=sum(missing[cell.key] for cell in group),
            memory=_INTERPRETER_BYTES + max(cell.memory() for cell in group),
            seconds=sum(missing[cell.key] * cell.work() * pace.get(_kind(cell), 0) for cell in group) / jobs,
        )
        for name, group in cells.items()
    ]


def _calibrate(config: Config, inputs: Inputs, names: list[str], threads: int) -> dict[tuple, float]:
    """Seconds for each unit of work, for each kind of cell."""
    with TemporaryDirectory() as scratch:
        kinds: dict[tuple, list[Cell]] = defaultdict(list)
        small = _small_inputs(config, inputs, Ingester(Path(scratch), threads)) if names else inputs
        for group in plan(config, small, names).values():
            for cell in group:
                kinds[_kind(cell)].append(cell)
        return {kind: _pace(group) for kind, group in kinds.items()}


def _small_inputs(config: Config, inputs: Inputs, ingest: Ingester) -> Inputs:
    """Two classes of each data set: those that are stored, or else ones ingested for the purpose."""
    if all(m.digest for m in (*inputs.pictures.values(), *(m for ms in inputs.classes.values() for m in ms))):
        return replace(inputs, classes={name: matrices[:2] for name, matrices in inputs.classes.items()})
    test_fraction = config.classify.test_fraction if config.classify else 0
    datasets = {}
    for name, matrices in inputs.classes.items():
        dataset, first = config.datasets[name], matrices[:2]
        enough = max(_IMAGES_A_CLASS, round(max(dataset.ranks) / (1 - test_fraction)) + 2)
        part = {"classes": [m.name for m in first], "per_class": min(enough, *(m.count for m in first))}
        datasets[name] = dataset.model_copy(update=part | {"size": first[0].shape})
    return ingest(config.model_copy(update={"datasets": datasets}), pictures=bool(inputs.pictures))


def _kind(cell: Cell) -> tuple:
    labels = cell.labels()
    return cell.EXPERIMENT, labels.get("dataset"), labels.get("solver"), labels.get("method")


def _pace(cells: list[Cell]) -> float:
    """Time the cells that have most runs, from the middle outward, after a run that loads and compiles."""
    most = max(cell.runs for cell in cells)
    usual = sorted(
        (c for c in cells if c.runs == most and c.inputs == cells[0].inputs), key=lambda c: c.work()
    )
    pool, seconds, work = InProcess(), 0.0, 0.0
    pool.submit(usual[0], 1)
    for index in sorted(range(len(usual)), key=lambda index: abs(index - len(usual) / 2)):
        began = time.perf_counter()
        pool.submit(usual[index], 1)
        seconds, work = seconds + time.perf_counter() - began, work + usual[index].work()
        if seconds > _SECONDS_A_KIND:
            break
    return seconds / work
