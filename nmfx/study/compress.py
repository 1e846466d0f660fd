"""The experiment of de Fréin (2014), section 4: the size and the SNR of each way to store the factors."""

import bz2
import gzip
import lzma
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from nmfx.factor.blocks import from_blocks, to_blocks
from nmfx.factor.imf import ImfFit, fit_imf
from nmfx.factor.loop import Array
from nmfx.io.folders import as_picture
from nmfx.io.sequence import Factors, from_sequence, gzipped, to_sequence
from nmfx.study.cell import Cell, Measured, Row
from nmfx.study.codecs import IMAGE_CODECS, as_image, as_imf, snr
from nmfx.study.config import Config
from nmfx.study.ingest import Inputs

# The paper says that the quantizer needs its trials only in this many iterations.
EARLY_ITERATIONS = 5


@dataclass(frozen=True, kw_only=True)
class CompressCell(Cell):
    EXPERIMENT = "compress"
    VERSION = 1

    rank: int
    method: str
    iterations: int
    probabilities: tuple[float, ...]
    trials: int

    def labels(self) -> Row:
        return {"image": self.inputs[0].name, "rank": self.rank, "method": self.method}

    def settings(self) -> Row:
        quantizer = {"probabilities": self.probabilities, "trials": self.trials}
        return {"iterations": self.iterations} | ({} if self.method == "nmf" else quantizer)

    def measure(self, run: int) -> Measured:
        """Sizes are of real bytes, and the SNR is that of the factors parsed back from them."""
        V = to_blocks(self.picture())
        began = time.perf_counter()
        fit = self.fit(V, self.method, run)
        seconds = time.perf_counter() - began
        text = to_sequence(Factors(fit.W, fit.H, fit.w_steps, fit.h_steps))
        packed = gzipped(text)
        factors = from_sequence(gzip.decompress(packed))
        row = {
            "size_kb": kilobytes(text if self.method == "nmf" else packed),
            "snr_db": snr(V, factors.product()),
            "gzip_kb": kilobytes(packed),
            "values": fit.W.size + fit.H.size,
            "seconds": seconds,
        } | _convergence(fit)
        if run > 0:
            return Measured([row])
        # The other packers are slow and the traces long, so only the first run has them.
        traces = {"divergences": fit.divergences.tolist(), "trials": fit.trials.tolist()}
        return Measured([row | self._other_storage(V, factors, text) | traces], _compact(factors))

    def picture(self) -> Array:
        return as_picture(self.inputs[0].load(), self.inputs[0].shape)

    def fit(self, V: Array, method: str, run: int) -> ImfFit:
        rng = self.rng(self.inputs[0].name, self.rank, run)  # The methods share their starts.
        options = {"iterations": self.iterations, "probabilities": self.probabilities, "trials": self.trials}
        return fit_imf(V, self.rank, method, rng, **options)  # type: ignore[arg-type]

    def work(self) -> float:
        return (
            self.inputs[0].values * (self.rank + 15) * self.iterations * (0.7 if self.method == "nmf" else 1)
        )

    def memory(self) -> int:
        return self.inputs[0].values * (32 + 3 * self.rank)

    def _other_storage(self, V: Array, factors: Factors, text: bytes) -> Row:
        if self.method == "nmf":
            W, H = (X.astype(np.float16).astype(np.float64) for X in (factors.W, factors.H))
            return {"float16_snr_db": snr(V, W @ H)}
        return {
            "xz_kb": kilobytes(lzma.compress(text)),
            "bzip2_kb": kilobytes(bz2.compress(text)),
            "differenced_kb": kilobytes(gzipped(to_sequence(factors, differenced=True))),
        }


@dataclass(frozen=True, kw_only=True)
class CodecCell(CompressCell):
    """nmfx's own .imf file at this rank, and the image codecs, each at the SNR of flooradapt's first run."""

    VERSION = 1

    def measure(self, run: int) -> Measured:
        picture = np.ascontiguousarray(self.picture())
        fit = self.fit(to_blocks(picture), "flooradapt", run)
        blocks = Factors(fit.W, fit.H, fit.w_steps, fit.h_steps).product()
        target = snr(picture, from_blocks(blocks, picture.shape))
        files = {"codec": as_imf(picture, target, self.rank, self.seed)}
        files |= {codec: as_image(picture, target, codec) for codec in IMAGE_CODECS}
        return Measured(
            [
                {"method": name, "size_kb": kilobytes(coded[0]), "snr_db": snr(picture, coded[1])}
                if coded
                else {"method": name, "size_kb": math.nan, "snr_db": math.nan}
                for name, coded in files.items()
            ]
        )

    def work(self) -> float:
        return 6 * super().work()


def plan(config: Config, inputs: Inputs) -> Iterator[CompressCell]:
    section = config.compress
    assert section
    for picture, rank, method in product(inputs.pictures.values(), section.ranks, section.methods):
        yield (CodecCell if method == "codec" else CompressCell)(
            seed=config.seed,
            inputs=(picture,),
            runs=1 if method == "codec" else section.runs,
            rank=rank,
            method=method,
            iterations=section.iterations,
            probabilities=tuple(section.probabilities),
            trials=section.trials,
        )


def kilobytes(content: bytes) -> float:
    return len(content) / 1000


def _convergence(fit: ImfFit) -> Row:
    steps, late = np.diff(fit.divergences), fit.trials[EARLY_ITERATIONS:]
    return {
        "divergence": float(fit.divergences[-1]),
        # A rise within float32's round-off is not one.
        "rises": int((steps > 1e-5 * fit.divergences[:-1]).sum()),
        "mean_trials": float(fit.trials.mean()),
        "late_retrials": float((late > 1).mean()) if late.size else math.nan,
    }


def _compact(factors: Factors) -> dict[str, Array]:
    def narrow(X: Array) -> Array:
        return X.astype(np.float32 if X.dtype.kind == "f" else np.min_scalar_type(X.max()))

    return factors._replace(W=narrow(factors.W), H=narrow(factors.H))._asdict()
