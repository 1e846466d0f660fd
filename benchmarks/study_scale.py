"""What a study costs besides its solver: whole processes, on made-up and sample data."""

from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import nmfx
from benchmarks.harness import (
    OUT,
    Quality,
    Row,
    Rows,
    command,
    command_row,
    measure,
    once,
    script,
    with_peak_memory,
)
from benchmarks.peers import files
from benchmarks.study import config
from nmfx.io.sample_images import write_scenes
from nmfx.study.experiments import configured, plan
from nmfx.study.ingest import Ingester
from nmfx.study.store import Report, Store

CLASSES, PER_CLASS = 50, 1000
PAPERS_RUNS, MULTIPLES = 100, (1, 10)


def noise_classes(folder: Path, classes: int, count: int, side: int) -> None:
    rng = np.random.default_rng(0)
    for label in range(classes):
        (folder / str(label)).mkdir(parents=True)
        for number in range(count):
            pixels = rng.integers(0, 256, (side, side), np.uint8)
            Image.fromarray(pixels).save(folder / f"{label}/{number}.jpg")


def ingest() -> Rows:
    noise_classes(Path("many"), CLASSES, PER_CLASS, 128)
    study = config(datasets={"many": {"source": "many", "ranks": 1, "size": [120, 120]}})
    theirs = with_peak_memory(script(partial(files.ingest, "many", (120, 120), OUT)))
    for jobs in (1, 2):
        ours = with_peak_memory(command("ingest", study, out=OUT, jobs=jobs))
        yield Row(
            "nmfx ingest", f"{CLASSES * PER_CLASS:,} JPEGs, --jobs {jobs}", ours, "a Pillow script", theirs
        )


def workers() -> Rows:
    def solving(_: object) -> Quality:
        # A row that two levels share was run once.
        return {"s in the solvers": pd.read_csv(f"{OUT}/runs/sweep.csv").seconds.unique().sum()}

    write_scenes(Path("scenes"), (240, 320))
    sweep = {"protocols": ["stopConverged", "errors"], "runs": 6}
    study = config(datasets={"scenes": {"source": "scenes", "ranks": [5, 10, 20]}}, sweep=sweep)
    one, two = (measure(command("sweep", study, out=OUT, jobs=jobs), solving) for jobs in (1, 2))
    one = one.noting({"% of the process": round(100 * one.quality["s in the solvers"] / one.seconds)})
    yield Row("nmfx sweep", "sample scenes at 240×320, --jobs 2", two, "itself, --jobs 1", one)


def fill(study: str, out: Path, measured: dict) -> int:
    """Store every run of the study, and count them. One real run of a cell stands for all."""
    nmfx.Study(study, out=out).ingest()
    settings, store = nmfx.Study(study).config, Store(out)
    cells = list(chain(*plan(settings, Ingester(out, 2)(settings), configured(settings)).values()))
    for cell in cells:
        for run in store.pending(cell):
            # Only run 0 of `compress` differs in kind from the rest.
            like = 0 if run == 0 and cell.EXPERIMENT == "compress" else 1
            if (cell.key, like) not in measured:
                measured[cell.key, like] = cell.measure(like)
            store.add(cell, run, Report("one machine", measured[cell.key, like]))
    return sum(cell.runs for cell in cells)


def bookkeeping() -> Rows:
    """The paper's grid on tiny images."""
    noise_classes(Path("tiny"), 10, 44, 48)
    datasets = {"a": {"source": "tiny", "ranks": [5, 10, 20]}, "b": {"source": "tiny", "ranks": [10, 20, 30]}}
    out, measured = Path("grid"), {}
    for multiple in MULTIPLES:
        runs = multiple * PAPERS_RUNS
        compress = {"images": {"a": "tiny/0/0.jpg", "b": "tiny/0/1.jpg"}, "runs": runs // 2}
        study = config(datasets=datasets, sweep={"runs": runs}, classify={"runs": runs}, compress=compress)
        title, replicate = f"{fill(study, out, measured):,} stored runs", command("replicate", study, out=out)
        yield Row("nmfx replicate", f"{title}, the report left to do", once(replicate))
        yield command_row(f"{title}, nothing left to do", replicate)
        yield command_row(title, command("stats", study, out=out))


def rows() -> Rows:
    return chain(ingest(), bookkeeping())
