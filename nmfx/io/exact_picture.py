"""One picture file as 8-bit grey or colour, for a use that may drop nothing."""

import logging
from pathlib import Path

import numpy as np
from PIL import Image

from nmfx.errors import InputError
from nmfx.io.images import Pixels, opened

log = logging.getLogger(__name__)


def read_exact(path: Path) -> Pixels:
    """The upright picture, (height, width) or (height, width, 3). What 8-bit RGB cannot hold is refused."""
    with opened(path) as image:
        if image.mode.startswith(("I", "F")) or _is_deep(path, image):
            raise InputError(
                f"{path} has more than 8 bits a channel, which would be lost. Convert it to 8 bits, or save "
                "its values as an .npy matrix."
            )
        if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:  # An MPO's others are previews.
            raise InputError(f"{path} has several frames or pages. Save each as a picture of its own.")
        if image.has_transparency_data and image.convert("RGBA").getchannel("A").getextrema()[0] != 255:
            raise InputError(f"{path} has transparent pixels, whose alpha would be lost. Flatten it first.")
        if image.info.get("icc_profile"):
            log.info("%s has a colour profile. Only its pixel values are kept.", path)
        is_palette = image.mode in ("P", "PA")
        pixels = np.asarray(image.convert("RGB" if is_palette else Image.getmodebase(image.mode)))
    return pixels[..., 0] if is_palette and (pixels == pixels[..., :1]).all() else pixels


def _is_deep(path: Path, image: Image.Image) -> bool:
    """Pillow reads deep colour as 8 bits without a word, so ask how it would have unpacked the file."""
    with Image.open(path, formats=[str(image.format)]) as unread:
        arguments = unread.tile[0].args if unread.tile else None
    if image.format == "PPM" and isinstance(arguments, tuple) and isinstance(arguments[-1], int):
        return arguments[-1] > 255
    return image.format in ("PNG", "TIFF") and ";16" in str(arguments)
