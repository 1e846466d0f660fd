"""The .imf codec beside the paper's files, the usual image codecs and plain quantization.

One thread. `python -m benchmarks.codec [PART ...]`. The default is `times`. The parts `paper`, `pictures`
and `fits` measure sizes, which do not depend on the machine's load.
"""

import lzma
import math
import sys
import time
import tracemalloc
from bisect import bisect_left
from statistics import geometric_mean

import numpy as np
from threadpoolctl import threadpool_limits

import nmfx
from benchmarks import workloads
from benchmarks.harness import DATA, seconds, show
from nmfx.codec.fits import encode_fit
from nmfx.codec.goal import Goal
from nmfx.factor.residual import squared_error
from nmfx.io.exact_picture import read_exact
from nmfx.io.images import read_grey
from nmfx.io.photographs import photograph
from nmfx.report.published import read_published
from nmfx.study.codecs import IMAGE_CODECS, as_image

PAPER_PICTURES = ("barbara", "peppers")
RANKS = (10, 30, 60)
PSNRS = (30, 36)


def standard(name: str) -> np.ndarray:
    return read_exact(DATA / "images" / f"{name}.png")


def flooradapt(name: str) -> dict[int, tuple[float, float]]:
    """The paper's kB and SNR at each rank."""
    rows = read_published(f"{name}-imf").query("method == 'flooradapt'")
    return {int(row.rank): (row.size_kb, row.snr_db) for row in rows.itertuples()}


def paper() -> None:
    rows = []
    for name in PAPER_PICTURES:
        for rank, (kb, decibels) in flooradapt(name).items():
            file = nmfx.encode(standard(name), rank=rank, snr=decibels)
            rows.append([name, rank, f"{decibels:.2f}", kb, file.size, 1000 * kb / file.size])
    rows.append(["geometric mean (target 15)", *[None] * 4, geometric_mean(row[-1] for row in rows)])
    show("At the paper's rank", ["picture", "rank", "SNR", "paper kB", "bytes", "ratio (target 10)"], rows)


def others() -> dict[str, np.ndarray]:
    """Pictures that the paper did not use."""
    named = {name: standard(name) for name in ("boat", "cameraman", "peppers_colour")}
    named |= {
        name: read_exact(photograph(name)) for name in ("astronaut", "cat", "coffee", "brick", "gravel")
    }
    named |= {
        name: read_exact(photograph("cat").with_name(f"{name}.png")) for name in ("coins", "moon", "text")
    }
    return named | {"face": read_grey(min((DATA / "yaleb").rglob("*A+000E+00*")))}


def beside_image_codecs(name: str, pixels: np.ndarray, quality: str, **goal: float) -> list:
    file = nmfx.encode(pixels, **goal)
    return [
        name,
        quality,
        file.rank,
        file.size,
        *(smallest(pixels, file.snr, codec) for codec in IMAGE_CODECS),
    ]


def smallest(pixels: np.ndarray, decibels: float, codec: str) -> int | None:
    """Bytes at the least quality that reaches that SNR, with halved chroma or, if it is smaller, full."""
    choices = ["4:2:0", "4:4:4"] if pixels.ndim == 3 and codec != "webp" else [None]
    coded = (as_image(pixels, decibels, codec, **({"subsampling": one} if one else {})) for one in choices)
    return min((len(content) for content, _ in filter(None, coded)), default=None)


def show_sizes(title: str, rows: list[list]) -> None:
    means = [geometric_mean(row[i] / row[3] for row in rows if row[i]) for i in range(3, len(rows[0]))]
    last = ["size over .imf, geometric mean", "", "", *(f"{mean:.2f}×" for mean in means)]
    cells = [[*row[:3], *(f"{size:,}" if size else "-" for size in row[3:])] for row in rows]
    show(title, ["picture", "dB", "rank", ".imf", *IMAGE_CODECS], [*cells, last])


def pictures() -> None:
    cells = [(name, flooradapt(name)[rank][1]) for name in PAPER_PICTURES for rank in RANKS]
    rows = [beside_image_codecs(name, standard(name), f"SNR {db:.2f}", snr=db) for name, db in cells]
    show_sizes("Bytes with the rank free, at the paper's SNRs", rows)
    for db in PSNRS:
        rows = [beside_image_codecs(name, pixels, f"PSNR {db}", psnr=db) for name, pixels in others().items()]
        show_sizes("Bytes with the rank free, on other pictures", rows)


def quantized(A, W: np.ndarray, H: np.ndarray, limit: float) -> int:
    """Bytes under xz, with the fewest evenly spaced levels for each component that keep within `limit`."""

    def rounded(X: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
        steps = (X.max(axis=1, keepdims=True) / top).clip(1e-30).astype(np.float32)
        return np.rint(X / steps).astype(np.min_scalar_type(top)), steps

    def is_enough(top: int) -> bool:
        return squared_error(A, np.multiply(*rounded(W.T, top)).T, np.multiply(*rounded(H, top))) <= limit

    top = 1 + bisect_left(range(1, 4096), True, key=is_enough)
    content = b"".join(part.tobytes() for X in (W.T, H) for part in rounded(X, top))
    return len(lzma.compress(content, preset=9 | lzma.PRESET_EXTREME))


def fits() -> None:
    rows = []
    for name in ("orl-10", "orl-30", "news-20"):
        A = (workload := workloads.TUNED[name]).matrix()
        fit = nmfx.factorize(A, workload.rank)
        data = encode_fit(fit.W, fit.H, Goal(max_loss=1), A=A)
        real, stored = squared_error(A, fit.W, fit.H), squared_error(A, *nmfx.decode(data).factors.real())
        floats, xz = 4 * (fit.W.size + fit.H.size), quantized(A, fit.W, fit.H, stored)
        rows.append([name, 10 * math.log10(stored / real), len(data), floats, floats / len(data), xz])
    header = ["fit", "dB lost", ".imf", "float32", "ratio (target 8)", "uniform + xz at the same loss"]
    show("Bytes of stored factorizations, with at most 1 dB of loss", header, rows)


def times() -> None:
    nmfx.decode(nmfx.encode(standard("barbara")[:64, :64]).data).reconstruction()
    rows = []
    for name, rank in (("barbara", 10), ("barbara", 60), ("peppers", 30)):
        pixels, decibels = standard(name), flooradapt(name)[rank][1]
        rows += [timed(name, pixels, snr=decibels, rank=rank), timed(name, pixels, snr=decibels)]
    rows.append(timed("barbara", standard("barbara"), rank=30, max_loss=1))
    rows += [timed(name, standard(name), psnr=db) for name in ("boat", "peppers_colour") for db in PSNRS]
    header = ["picture", "options", "encode s (target 5, or 15 with the rank free)", "decode s (target 0.3)"]
    show("512×512 pictures", header, rows)
    growth()


def timed(name: str, pixels: np.ndarray, **options: float) -> list:
    began = time.perf_counter()
    data = nmfx.encode(pixels, **options).data
    encoding = time.perf_counter() - began
    decoding = seconds(lambda: nmfx.decode(data).reconstruction(), 1, warm_up=False)
    return [name, ", ".join(f"{key}={value}" for key, value in options.items()), encoding, decoding]


def growth() -> None:
    """A mosaic repeats one picture, so that only the size changes."""
    rows = []
    for down, across in ((2, 2), (4, 4), (6, 8)):
        pixels = np.tile(standard("boat"), (down, across))
        tracemalloc.start()
        *_, encoding, decoding = timed("", pixels, psnr=30, rank=30)
        peak, megapixels = tracemalloc.get_traced_memory()[1] / 1e6, pixels.size / 1e6
        tracemalloc.stop()
        rows.append([megapixels, encoding, decoding, round(peak), encoding / megapixels, peak / megapixels])
    header = ["megapixels", "encode s", "decode s", "peak MB", "encode s a megapixel", "MB a megapixel"]
    show("Growth, at rank 30 and a PSNR of 30 dB", header, rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or ["times"]:
            {"paper": paper, "pictures": pictures, "fits": fits, "times": times}[part]()
