"""One picture file as red, green and blue, 0-255."""

from pathlib import Path

import numpy as np
from PIL import Image

from nmfx.io.images import Pixels, on_white, opened, read_grey


def read_colour(path: Path) -> Pixels:
    """The upright picture as (height, width, 3), on white where it is transparent."""
    with opened(path) as image:
        if Image.getmodebase(image.mode) == "L" and image.mode != "P":
            return np.repeat(read_grey(path)[..., None], 3, axis=2)
        image = on_white(image)
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def write_png(path: Path, pixels: Pixels) -> None:
    """Write grey, RGB or RGBA pixels, favouring speed over size."""
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path, format="PNG", compress_level=1)
