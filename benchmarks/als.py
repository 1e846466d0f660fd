"""An iteration of Brezeale's ALS beside its literal transcription: one thread, float64."""

import statistics

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import seconds, show
from nmfx.factor.aligned import aligned_copy
from nmfx.factor.als import ALS
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import random_start
from nmfx.io.images import read_grey
from nmfx.io.photographs import photograph
from tests.oracles import brezeale

# Image height and width, images, rank.
PAPER = [(240, 320, 48, 5), (240, 320, 48, 20), (120, 160, 384, 10), (120, 160, 384, 30)]
OTHERS = [(15, 20, 4000, 10), (10, 10, 20, 3)]
ITERATIONS = 6


def crops(height: int, width: int, count: int) -> np.ndarray:
    photo, rng = read_grey(photograph("camera")), np.random.default_rng(0)
    corners = rng.integers(0, np.subtract(photo.shape, (height, width)), size=(count, 2))
    return np.column_stack([photo[y : y + height, x : x + width].ravel("F") for y, x in corners]).astype(
        float
    )


def compare(height: int, width: int, n: int, k: int, dgemm_rate: float) -> list:
    A = aligned_copy(crops(height, width, n))
    start, error = random_start(A, k, np.random.default_rng(0)), SpectralError(A)
    solver, W = ALS(A, start, error), start.W

    def literal() -> None:
        nonlocal W
        W = brezeale.iteration(A, error.norm, W)[0]

    theirs, ours = seconds(literal, ITERATIONS), seconds(solver.step, ITERATIONS)
    np.testing.assert_allclose(solver.factors()[0], W, atol=1e-5 * W.max())
    share = (4 * A.size * k + 2 * len(A) * k * k) / ours / dgemm_rate
    return [f"{len(A)}×{n}, k={k}", theirs * 1e3, ours * 1e3, theirs / ours, f"{share:.0%}"]


def main() -> None:
    square = np.random.default_rng(0).random((1500, 1500))
    dgemm_rate = 2 * 1500**3 / seconds(lambda: square @ square)
    rows = [compare(*case, dgemm_rate) for case in PAPER + OTHERS]
    mean = statistics.geometric_mean(row[3] for row in rows[: len(PAPER)])
    rows.insert(len(PAPER), ["geometric mean", None, None, mean, None])
    header = ["A, rank", "literal ms", "nmfx ms", "ratio", "share of dgemm's rate"]
    show(f"One ALS iteration; dgemm runs at {dgemm_rate / 1e9:.0f} GFLOP/s", header, rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
