"""Pictures of a fit: its error curve, its parts, and the curve that chose its rank."""

import math
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from nmfx.io.fit_file import SavedFit
from nmfx.io.folders import as_picture
from nmfx.io.plots import curve_axes, save_figure

_MOST_PARTS, _MOST_TICKS, _MOST_CELLS = 100, 40, 600


def draw(name: str, fit: SavedFit, path: Path) -> None:
    """Write the picture "errors", "parts" or "ranks" as a PNG."""
    with rc_context({"text.parse_math": False}):  # A label with dollar signs is text.
        figure = Figure(figsize=(6, 4), layout="constrained")
        {"errors": _errors, "parts": _parts, "ranks": _ranks}[name](figure, fit)
        save_figure(figure, path, dpi=130)


def _errors(figure: Figure, fit: SavedFit) -> None:
    axes = curve_axes(figure, "iteration", "relative error")
    axes.plot(np.arange(1, len(fit.errors) + 1), fit.errors, marker=".")
    axes.set_title(f"Rank {len(fit.H)}, {fit.settings['loss']} loss: {fit.outcome}".replace("_", " "))


def _ranks(figure: Figure, fit: SavedFit) -> None:
    assert fit.rank_curve is not None
    ranks, held_out, training = fit.rank_curve.T
    axes = curve_axes(figure, "rank", "relative error")
    axes.plot(ranks, held_out, marker="o", label="held-out entries")
    axes.plot(ranks, training, marker=".", linestyle="--", label="training entries")
    axes.axvline(len(fit.H), color="grey", linewidth=1, label=f"chosen: {len(fit.H)}")
    axes.legend()


def _parts(figure: Figure, fit: SavedFit) -> None:
    if fit.labels.image_shape:
        _gallery(figure, fit, fit.labels.image_shape)
    else:
        _heat_maps(figure, fit)


def _gallery(figure: Figure, fit: SavedFit, shape: tuple[int, int]) -> None:
    count = min(len(fit.H), _MOST_PARTS)
    across = min(count, math.ceil(1.3 * math.sqrt(count)))
    down, aspect = math.ceil(count / across), min(max(shape[0] / shape[1], 0.3), 3)
    figure.set_size_inches(1.5 * across + 0.5, (1.5 * aspect + 0.3) * down + 0.4)
    figure.suptitle("Columns of W" if count == len(fit.H) else f"The first {count} columns of W")
    for index, (name, share) in enumerate(zip(fit.component_names[:count], fit.shares, strict=False)):
        axes = figure.add_subplot(down, across, index + 1, xticks=[], yticks=[])
        axes.imshow(as_picture(fit.W[:, index], shape), cmap="gray", vmin=0)
        axes.set_title(f"{name}: {share:.0%}", fontsize=9)


def _heat_maps(figure: Figure, fit: SavedFit) -> None:
    figure.set_size_inches(min(7 + 0.4 * len(fit.H), 18), 7)
    left, right = figure.subplots(1, 2)
    _heat_map(left, fit.W, fit.labels.rows, fit.component_names, "W, by row of the matrix")
    _heat_map(right, fit.H.T, fit.labels.columns, fit.component_names, "H, by column of the matrix")
    figure.colorbar(left.images[0], ax=[left, right], label="share of the component's largest value")


def _heat_map(axes: Axes, X: NDArray, labels: list[str] | None, components: list[str], title: str) -> None:
    # A line of the picture shows the largest of the rows that it covers, so that no peak is lost.
    lines = np.maximum.reduceat(X, np.arange(0, len(X), math.ceil(len(X) / _MOST_CELLS)))
    peaks = lines.max(axis=0)
    extent = (-0.5, len(components) - 0.5, len(X) - 0.5, -0.5)
    shares = lines / np.where(peaks > 0, peaks, 1)
    axes.imshow(shares, aspect="auto", interpolation="nearest", vmin=0, vmax=1, extent=extent)
    down, across = (range(0, count, math.ceil(count / _MOST_TICKS)) for count in X.shape)
    axes.set_yticks(down, [labels[row][:30] if labels else str(row + 1) for row in down], fontsize=8)
    axes.set_xticks(across, [components[column] for column in across], fontsize=8, rotation=90)
    axes.set_title(title)
