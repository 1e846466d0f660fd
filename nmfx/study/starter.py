"""A first config for a folder of class folders."""

import json
import math
import os
import shlex
from pathlib import Path

from nmfx.errors import InputError
from nmfx.factor.multiscale import coarse_shape
from nmfx.io.folders import list_classes, say_skipped, usual_shape
from nmfx.io.images import Shape
from nmfx.study.classify import held_out_count

_MOST_PIXELS = 240 * 320  # The larger of the paper's two sizes.
_MOST_VALUES = 2**26  # Of one class: half a gigabyte in a worker.
_SAMPLED = 200

_TEMPLATE = """\
# yaml-language-server: $schema={schema}
# See what this will take with `nmfx replicate {config} --dry-run`, then run it without --dry-run.
seed: 0

datasets:
  {name}:
    # {classes} classes of {counts} images, mostly {height}x{width}. The path is relative to this file.
    source: {source}
    size: [{size[0]}, {size[1]}]  # height, width: every image is resized to this
    ranks: {ranks}  # the values of k
    # classes: 10  # only the first N, or a list of names
    # per_class: 48  # only the first N images of each
    # exclude: ["*_mask.png"]

method:
  solvers: [als]  # the paper's solver; add hals to set the modern one beside it
  levels: {levels}  # how many times 2x2 pixels are averaged
  inits: [random, QRColPivot]
  max_iter: 25
  tol: 0.01  # converged when the error changes by at most this share

# A section that is left out is not run. Raise `runs` later, and only the new ones are run.
sweep:
  protocols: [stopStandard, stopConverged, errors]
  runs: 10  # the paper has 100
{classify}
stats:
  alpha: 0.05
  alternative: two-sided
"""
_CLASSIFY = """
classify:
  runs: 20  # the paper has 100
  test_fraction: 0.25
"""
_NO_CLASSIFY = "\n# There is no `classify`: it needs two classes, with two images or more in each.\n"


def starter_config(folder: Path, config: Path, schema: Path) -> str:
    """Commented YAML, to be saved as `config`, that runs as it is."""
    listings = list_classes(folder)
    say_skipped([path for listing in listings.values() for path in listing.skipped], folder)
    images = [path for listing in listings.values() for path in listing.images]
    counts = sorted(len(listing.images) for listing in listings.values())
    usual = usual_shape(images[:: math.ceil(len(images) / _SAMPLED)])[0]
    size = _shrunk(usual, min(_MOST_PIXELS, _MOST_VALUES // counts[-1]))
    classifies = len(counts) > 1 and counts[0] > 1
    ranks = _ranks(counts[0] - held_out_count(counts[0], 0.25) if classifies else counts[0], size)
    return _TEMPLATE.format(
        schema=schema.name,
        config=shlex.quote(config.name),
        name=_quoted(folder.resolve().name[:60] or "images"),
        source=_quoted(os.path.relpath(folder.resolve(), config.resolve().parent)),
        classes=len(counts),
        counts=counts[0] if counts[0] == counts[-1] else f"{counts[0]} to {counts[-1]}",
        height=usual[0],
        width=usual[1],
        size=size,
        ranks=ranks,
        levels=_levels(size, ranks[-1]),
        classify=_CLASSIFY if classifies else _NO_CLASSIFY,
    )


def _shrunk(shape: Shape, most_pixels: int) -> Shape:
    if most_pixels < 64:
        raise InputError("A class has too many images for a study. Keep fewer than a million in each.")
    scale = min(1, math.sqrt(most_pixels / (shape[0] * shape[1])))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def _ranks(images: int, size: Shape) -> list[int]:
    """Three ranks, each twice the last, up to about half of the images, as the paper's are."""
    top = max(1, min(20, math.ceil(images * 0.55), math.prod(coarse_shape(size, 1)) // 4))
    return sorted({math.ceil(top / 4), math.ceil(top / 2), top})


def _levels(size: Shape, rank: int) -> list[int]:
    """The two deepest, up to the paper's 3, that leave several pixels for each component."""
    return [level for level in (1, 2, 3) if math.prod(coarse_shape(size, level)) >= 4 * rank][-2:] or [1]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
