"""Pictures as the rows of a matrix: brought to one small size, and evened out for light."""

import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from nmfx.apps.vectors import unit_rows
from nmfx.errors import some
from nmfx.factor.checks import checked_count
from nmfx.factor.loop import Array
from nmfx.io.folders import usual_shape
from nmfx.io.images import Pixels, Shape

log = logging.getLogger(__name__)


def as_patterns(exclude: str | Sequence[str]) -> Sequence[str]:
    return [exclude] if isinstance(exclude, str) else exclude


def working_shape(paths: Sequence[Path], pixels: int) -> Shape:
    """The pictures' commonest shape, scaled down to about `pixels` if it has more."""
    checked_count(pixels, "The number of pixels", least=4)
    (height, width), odd = usual_shape(paths)
    if odd:
        log.info("Most pictures are %d×%d. These are resized to match: %s", height, width, some(odd, 3))
    scale = min(math.sqrt(pixels / (height * width)), 1)
    return max(round(scale * height), 1), max(round(scale * width), 1)


def _as_they_are(rows: Pixels, shape: Shape) -> Array:
    return rows.astype(np.float64)


def _root(rows: Pixels, shape: Shape) -> Array:
    """Square roots lift the shadows, and unit length takes out the exposure."""
    return unit_rows(np.sqrt(rows, dtype=np.float64))


def _local(rows: Pixels, shape: Shape) -> Array:
    """Light varies slowly across a picture, so division by a blurred copy takes out most of it."""
    # The 2 grey levels keep the noise of black areas from being blown up.
    pictures = rows.reshape(-1, shape[1], shape[0]) + 2.0
    sigma = math.sqrt(math.prod(shape)) / 16
    blurred = _blur(shape[1], sigma) @ pictures @ _blur(shape[0], sigma).T
    return unit_rows((pictures / blurred).reshape(rows.shape))


def _blur(length: int, sigma: float) -> Array:
    """A Gaussian blur along one side, as a matrix."""
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(length), np.arange(length)) / sigma) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)


# In the order in which `auto` prefers them.
LIGHTINGS: dict[str, Callable[[Pixels, Shape], Array]] = {
    "root": _root,
    "local": _local,
    "none": _as_they_are,
}
