"""What the tools' matplotlib figures have in common."""

import warnings
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nmfx.io.atomic import replacing


def save_figure(figure: Figure, path: Path, dpi: int = 100) -> None:
    with warnings.catch_warnings(), replacing(path) as partial:
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A user's label may be in any script.
        figure.savefig(partial, dpi=dpi)


def curve_axes(figure: Figure, across: str, up: str) -> Axes:
    """Axes for a curve over a count, with these two labels."""
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(alpha=0.3)
    return axes
