"""The methods of de Fréin (2014) beside their literal transcription, and the time for the paper's grid."""

import gzip
import statistics

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, Row, Rows, Score, measure, once
from nmfx.factor.blocks import to_blocks
from nmfx.factor.imf import METHODS, fit_imf
from nmfx.io.images import read_grey
from nmfx.io.sequence import Factors, from_sequence, gzipped, to_sequence
from tests.oracles import de_frein

# Time is close to linear in the rank, so its two ends stand for the paper's eleven ranks.
RANKS = (10, 60)
RUNS_IN_GRID = 2 * 11 * 5 * 50
STORING = "more s to store and parse"


def storing(fit) -> dict[str, float]:
    factors = Factors(fit.W, fit.H, fit.w_steps, fit.h_steps)
    return {
        STORING: round(once(lambda: from_sequence(gzip.decompress(gzipped(to_sequence(factors))))).seconds, 3)
    }


def compare(V: np.ndarray, rank: int, method: str) -> Row:
    ours = measure(lambda: fit_imf(V, rank, method, np.random.default_rng(0)), storing)
    theirs = once(lambda: de_frein.run(V, rank, method, np.random.default_rng(0), 500))
    return Row("fit_imf", f"Barbara, {method}, k={rank}, 1 thread", ours, "literal NumPy", theirs)


def rows() -> Rows:
    V = to_blocks(read_grey(DATA / "images/barbara.png")).astype(float)
    with threadpool_limits(1):
        runs = [compare(V, rank, method) for method in METHODS for rank in RANKS]
    yield from runs
    a_run = statistics.mean(row.ours.seconds + row.ours.quality[STORING] for row in runs)
    title = f"the paper's {RUNS_IN_GRID:,} runs on two cores, **estimated** from the rows above"
    yield Row("fit_imf", title, Score(RUNS_IN_GRID * a_run / 2, {}))
