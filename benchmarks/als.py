"""An iteration of Brezeale's ALS beside its literal transcription: one thread, float64."""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, Rows, geometric_mean, measure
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


def crops(height: int, width: int, count: int) -> np.ndarray:
    photo, rng = read_grey(photograph("camera")), np.random.default_rng(0)
    corners = rng.integers(0, np.subtract(photo.shape, (height, width)), size=(count, 2))
    columns = [photo[y : y + height, x : x + width].ravel("F") for y, x in corners]
    return np.column_stack(columns)


def compare(height: int, width: int, n: int, k: int, dgemm_rate: float) -> Row:
    pixels = crops(height, width, n)
    A = aligned_copy(pixels)
    start, error = random_start(A, k, np.random.default_rng(0)), SpectralError(A)
    solver, W = ALS(pixels, start, error), brezeale.iteration(A, error.norm, start.W)[0]
    solver.step()
    np.testing.assert_allclose(solver.factors()[0], W, atol=1e-5 * W.max())
    ours, theirs = measure(solver.step), measure(lambda: brezeale.iteration(A, error.norm, W))
    share = (4 * A.size * k + 2 * len(A) * k * k) / ours.seconds / dgemm_rate
    ours = ours.noting({"share of dgemm's rate": round(share, 2)})
    return Row("ALS.step", f"{len(A)}×{n}, k={k}, 1 thread", ours, "literal NumPy", theirs)


def rows() -> Rows:
    with threadpool_limits(1):
        square = np.random.default_rng(0).random((1500, 1500))
        dgemm_rate = 2 * 1500**3 / measure(lambda: square @ square).seconds
        paper, others = ([compare(*case, dgemm_rate) for case in cases] for cases in (PAPER, OTHERS))
    mean = geometric_mean(paper, "of the paper's four shapes")
    yield from [*paper, mean._replace(ours=mean.ours.noting({"dgemm GFLOP/s": dgemm_rate // 1e9})), *others]
