"""The methods of de Fréin (2014) beside their literal transcription, and the time for the paper's grid.

One thread. `python -m benchmarks.imf [METHOD ...]`
"""

import gzip
import statistics
import sys

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, seconds, show
from nmfx.factor.blocks import to_blocks
from nmfx.factor.imf import METHODS, fit_imf
from nmfx.io.images import read_grey
from nmfx.io.sequence import Factors, from_sequence, gzipped, to_sequence
from tests.oracles import de_frein

# Time is close to linear in the rank, so its two ends stand for the paper's eleven ranks.
RANKS = (10, 60)
RUNS_IN_GRID = 2 * 11 * 5 * 50


def compare(V: np.ndarray, rank: int, method: str) -> list:
    fits = []
    theirs = seconds(lambda: de_frein.run(V, rank, method, np.random.default_rng(0), 500), 1, warm_up=False)
    ours = seconds(lambda: fits.append(fit_imf(V, rank, method, np.random.default_rng(0))), 3, warm_up=False)
    factors = Factors(fits[0].W, fits[0].H, fits[0].w_steps, fits[0].h_steps)
    storing = seconds(lambda: from_sequence(gzip.decompress(gzipped(to_sequence(factors)))), 1)
    return [method, rank, theirs, ours, theirs / ours, storing]


def main(methods: list[str]) -> None:
    V = to_blocks(read_grey(DATA / "images/barbara.png")).astype(float)
    fit_imf(V, 2, "flooradapt", np.random.default_rng(0), iterations=1)
    rows = [compare(V, rank, method) for method in methods for rank in RANKS]
    header = ["method", "rank", "literal s", "nmfx s", "ratio (target 4)", "text, gzip and parsing s"]
    show("500 iterations on Barbara", header, rows)
    run = statistics.mean(row[3] + row[5] for row in rows)
    estimate = [[RUNS_IN_GRID, run, RUNS_IN_GRID * run / 2 / 60]]
    show("The paper's grid, estimated", ["runs", "s a run", "minutes on two cores (target 60)"], estimate)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:] or list(METHODS))
