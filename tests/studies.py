"""A tiny study on made-up images, for tests that drive the real commands."""

import json
import sys

import numpy as np
import pandas as pd
from PIL import Image

NMFX = [sys.executable, "-m", "nmfx"]
TIMING = ["seconds", "shared_seconds", "machine"]


def write_classes(root, names=("a", "b"), count=8, shape=(12, 16), seed=0):
    rng = np.random.default_rng(seed)
    for name in names:
        (root / name).mkdir(parents=True)
        parts = rng.random((*shape, 3))
        for number in range(1, count + 1):
            pixels = 60 * parts @ rng.random(3) + 70 * rng.random(shape)
            Image.fromarray(pixels.astype(np.uint8)).save(root / name / f"{number}.png")
    return root


class Tiny:
    """`study("sweep", "sweep.runs=3")` runs that step with that --set, in this process."""

    def __init__(self, root, run):
        self.root, self._run = root, run
        self.images = write_classes(root / "images")
        self.file, self.out = root / "study.yaml", root / "out"
        self.write(
            datasets={"toy": {"source": "images", "ranks": [2]}},
            method={"levels": [1]},
            sweep={"runs": 2},
            classify={"runs": 2},
        )

    def write(self, **config):
        self.file.write_text(json.dumps(config))

    def args(self, step, *overrides, out=None, jobs=1):
        sets = [word for override in overrides for word in ("--set", override)]
        return [step, str(self.file), "--out", str(out or self.out), "--jobs", str(jobs), *sets]

    def __call__(self, step, *overrides, code=0, **options):
        return self._run(*self.args(step, *overrides, **options), code=code)

    def runs(self, experiment="sweep", out=None):
        return pd.read_csv((out or self.out) / "runs" / f"{experiment}.csv")

    def numbers(self, experiment="sweep", out=None):
        return self.runs(experiment, out).drop(columns=TIMING, errors="ignore")

    def table(self, name):
        return pd.read_csv(self.out / "tables" / f"{name}.csv")

    def journals(self):
        return sorted((self.out / "runs" / "journal").glob("*.jsonl"))

    def stored(self):
        return sum(file.read_bytes().count(b'"rows"') for file in self.journals())
