"""The figures of `nmfx eigenfaces`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from nmfx.apps.face_space import FaceSpace
from nmfx.factor.loop import Array
from nmfx.io.plots import curve_axes

Tile = tuple[str, NDArray]  # A caption and a picture.

_COUNTS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_INCHES = 1.3


def gallery(space: FaceSpace, parts: Array) -> Figure:
    """The top eigenfaces, with zero as mid-grey, beside as many NMF parts, with zero as black."""
    across = math.ceil(math.sqrt(len(parts)))
    figure = _sized(2 * across, math.ceil(len(parts) / across), space)
    left, right = figure.subfigures(1, 2, squeeze=False, wspace=0.05)[0]
    faces = zip(space.shares, space.components[: len(parts)], strict=False)
    eigenfaces = [
        (f"{n}: {share:.1%}", face / np.abs(face).max()) for n, (share, face) in enumerate(faces, 1)
    ]
    _tile(left, "Eigenfaces, and their shares of the variance", eigenfaces, across, vmin=-1, vmax=1)
    _tile(right, "NMF parts", [(str(n), part) for n, part in enumerate(parts, 1)], across, vmin=0)
    return figure


def variance(space: FaceSpace) -> Figure:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = curve_axes(figure, "eigenfaces", "variance explained")
    counts = np.arange(1, len(space.shares) + 1)
    axes.plot(counts, space.shares.cumsum(), marker=".", label="together")
    axes.plot(counts, space.shares, marker=".", label="each")
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="center right")
    return figure


def reconstruction(space: FaceSpace, query: NDArray) -> Figure:
    rank = len(space.shares)
    counts = [0, *(count for count in _COUNTS if count < rank), rank]
    steps = [(str(count or "mean"), space.rebuild(query, count)) for count in counts]
    return _strip("The query from more and more eigenfaces", [*steps, ("query", query)], space)


def similar(space: FaceSpace, query: NDArray, nearest: Sequence[Tile]) -> Figure:
    tiles = [(name if len(name) <= 18 else f"…{name[-17:]}", face) for name, face in nearest]
    return _strip("The most similar faces", [("query", query), *tiles], space)


def _strip(title: str, tiles: Sequence[Tile], space: FaceSpace) -> Figure:
    figure = _sized(len(tiles), 1, space)
    _tile(figure, title, tiles, len(tiles), vmin=0, vmax=255)
    return figure


def _sized(across: int, down: int, space: FaceSpace) -> Figure:
    aspect = np.clip(np.divide(*space.mean.shape), 0.3, 3)
    return Figure(figsize=(max(_INCHES * across, 7), (_INCHES * aspect + 0.2) * down + 0.4))


def _tile(figure: Figure | SubFigure, title: str, tiles: Sequence[Tile], across: int, **limits: Any) -> None:
    # Margins by hand: a layout engine would take longer than all the mathematics.
    down, inch = math.ceil(len(tiles) / across), figure.dpi / figure.bbox.height
    grid = figure.add_gridspec(
        down, across, left=0.01, right=0.99, bottom=0.05 * inch, top=1 - 0.55 * inch, wspace=0.05, hspace=0.2
    )
    figure.suptitle(title, y=1 - 0.08 * inch, fontsize=11)
    for index, (caption, picture) in enumerate(tiles):
        axes = figure.add_subplot(grid[index])
        axes.imshow(picture, cmap="gray", **limits)
        axes.set_axis_off()
        printable = caption.encode(errors="replace").decode()
        axes.set_title(printable, fontsize=8, y=1, pad=3, parse_math=False)
