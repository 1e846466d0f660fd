"""What a study costs besides its solver: whole processes, on made-up and sample data."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

import nmfx
from benchmarks.harness import show
from nmfx.io.sample_images import write_scenes
from nmfx.study.experiments import configured, plan
from nmfx.study.ingest import Ingester
from nmfx.study.store import Report, Store


def timed(*args: object) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "nmfx", *map(str, args)], check=True, capture_output=True)
    return time.perf_counter() - began


def config(folder: Path, **content: object) -> Path:
    (folder / "study.yaml").write_text(json.dumps(content))
    return folder / "study.yaml"


def noise_classes(folder: Path, classes: int, count: int, side: int) -> None:
    rng = np.random.default_rng(0)
    for label in range(classes):
        (folder / str(label)).mkdir(parents=True)
        for number in range(count):
            Image.fromarray(rng.integers(0, 256, (side, side), np.uint8)).save(
                folder / f"{label}/{number}.jpg"
            )


def ingest(folder: Path) -> list:
    """First, so that the children's peak memory is this one's."""
    noise_classes(folder / "images", 50, 1000, 128)
    study = config(folder, datasets={"many": {"source": "images", "ranks": 1, "size": [120, 120]}})
    one, two = (timed("ingest", study, "--out", folder / str(jobs), "--jobs", jobs) for jobs in (1, 2))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    return [
        [
            "ingest 50,000 JPEGs (720 MB of matrices), 1 / 2 jobs",
            f"{one:.1f} / {two:.1f} s, peak {peak:.0f} MB",
        ]
    ]


def demo(folder: Path) -> list:
    return [["the demo, 2 jobs", f"{timed('replicate', '--out', folder, '--jobs', 2):.1f} s"]]


def workers(folder: Path) -> list:
    write_scenes(folder / "images", (240, 320))
    dataset = {"source": "images", "ranks": [5, 10, 20]}
    study = config(
        folder, datasets={"scenes": dataset}, sweep={"protocols": ["stopConverged", "errors"], "runs": 6}
    )
    one, two = (timed("sweep", study, "--out", folder / str(jobs), "--jobs", jobs) for jobs in (1, 2))
    solving = pd.read_csv(folder / "1" / "runs" / "sweep.csv")["seconds"].sum()
    return [
        ["share of a sweep's process on the solvers' clocks", f"{solving / one:.0%}"],
        ["two workers against one", f"{one / two:.2f}×"],
    ]


def bookkeeping(folder: Path) -> list:
    """The paper's grid on tiny images. Each cell is run once, and that run is stored under every number."""
    noise_classes(folder / "images", 10, 44, 48)
    datasets = {
        "a": {"source": "images", "ranks": [5, 10, 20]},
        "b": {"source": "images", "ranks": [10, 20, 30]},
    }
    rows, measured = [], {}
    for times in (1, 10):
        compress = {"images": {"a": "images/0/0.jpg", "b": "images/0/1.jpg"}, "runs": 50 * times}
        runs = {"runs": 100 * times}
        study, out = (
            config(folder, datasets=datasets, sweep=runs, classify=runs, compress=compress),
            folder / "out",
        )
        timed("ingest", study, "--out", out)
        settings, store = nmfx.Study(study).config, Store(out)
        cells = [
            c
            for group in plan(settings, Ingester(out, 2)(settings), configured(settings)).values()
            for c in group
        ]
        for cell in cells:
            for run in store.pending(cell):
                if (key := (cell.key, run == 0 and cell.EXPERIMENT == "compress")) not in measured:
                    measured[key] = cell.measure(0 if key[1] else 1)
                store.add(cell, run, Report("one machine", measured[key]))
        timed("replicate", study, "--out", out)
        idle, stats = (timed(step, study, "--out", out) for step in ("replicate", "stats"))
        total = sum(cell.runs for cell in cells)
        rows.append(
            [
                f"{total:,} stored runs: `replicate` with nothing to do / `stats`",
                f"{idle:.1f} / {stats:.1f} s",
            ]
        )
    return rows


def main(names: list[str]) -> None:
    rows = []
    for part in (ingest, demo, workers, bookkeeping):
        if not names or part.__name__ in names:
            with TemporaryDirectory() as folder:
                rows += part(Path(folder))
    show("Studies", ["what", "measured"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
