"""What every figure shares."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from nmfx.factor.loop import Array

STYLE = {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False, "text.parse_math": False}
COLOURS = {"standard": "#0072b2", "multiscale": "#d55e00"}
DPI = 110


@dataclass(frozen=True)
class Plot:
    subject: str
    topic: str
    caption: str
    figure: Figure


def panels(rows: int, columns: int, height: float = 2.4, **shared: bool | str) -> tuple[Figure, Array]:
    """A figure as wide as a page, and its (rows, columns) axes."""
    figure = Figure(figsize=(9, rows * height + 0.3), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)  # type: ignore[call-overload]


def plain_log_labels(axis: Axis) -> None:
    """Label a logarithmic axis 0.2 and 5,000, with more labels where it spans few decades."""
    low, high = axis.get_view_interval()
    steps = [1] if high / low > 100 else [1, 2, 5] if high / low > 5 else range(1, 10)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(StrMethodFormatter("{x:,.8g}"))
    axis.set_minor_formatter(NullFormatter())


def spread(values: list[int], most: int) -> list[int]:
    """At most `most` of the values, evenly from the least to the greatest."""
    ordered = sorted(values)
    return [ordered[index] for index in np.unique(np.linspace(0, len(ordered) - 1, most).round().astype(int))]


def mosaic(pictures: list[Array], across: int) -> Array:
    """Pictures of one size in rows, each scaled to its own brightest pixel, with white between."""
    height, width = pictures[0].shape
    gap = max(1, width // 30)
    sheet = np.ones((math.ceil(len(pictures) / across) * (height + gap) - gap, across * (width + gap) - gap))
    for index, picture in enumerate(pictures):
        top, left = index // across * (height + gap), index % across * (width + gap)
        sheet[top : top + height, left : left + width] = picture / (picture.max() or 1)
    return sheet
