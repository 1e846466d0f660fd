"""One picture file as grey values, 0-255."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin

from nmfx.errors import InputError, naming

Shape = tuple[int, int]
Pixels = NDArray[np.uint8]

MAX_PIXELS = 2**27
SUFFIXES = frozenset(
    ".avif .bmp .gif .jfif .jp2 .jpe .jpeg .jpg .pbm .pgm .png .pnm .ppm .tif .tiff .webp".split()
)
_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "AVIF")
_SIDEWAYS = (5, 6, 7, 8)  # The EXIF orientations that swap height and width.
_DIMMEST = 16  # Floats that stay below this are more likely a bright 0-1 picture than a black 0-255 one.

# Pillow warns from 89 megapixels. The limit that counts is MAX_PIXELS.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_grey(path: Path, size: Shape | None = None) -> Pixels:
    """The upright picture, on white where it is transparent, resized to (height, width) if given."""
    with opened(path) as image, naming(path):
        grey = _grey(image)
    return grey if size is None else resize(grey, size)


def read_shape(path: Path) -> Shape:
    """The height and width of the upright picture, from its header."""
    with _header(path) as image:
        width, height = image.size
        # Pillow reports a TIFF's size as upright already.
        sideways = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
    return (width, height) if sideways else (height, width)


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """The decoded, upright image in its own mode. Whatever is wrong with the file is an InputError."""
    with _header(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        yield image


def on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def resize(grey: Pixels, size: Shape) -> Pixels:
    """Each new pixel is the mean over the area that it covers, parts of pixels included."""
    if grey.shape == tuple(size):
        return grey
    rows = _area_means(grey.shape[0], size[0]) @ grey
    return np.rint(_area_means(grey.shape[1], size[1]) @ rows.T).T.astype(np.uint8)


@lru_cache(maxsize=64)
def _area_means(old: int, count: int) -> Any:
    """The sparse matrix that takes `old` pixels to `count`. Pillow's box filter would take pixels whole."""
    from scipy import sparse

    # On a line of old × count units, each piece between two edges lies in one old and one new pixel.
    edges = np.union1d(np.arange(old + 1) * count, np.arange(count + 1) * old)
    share = (np.diff(edges) / old).astype(np.float32)
    return sparse.csr_array((share, (edges[:-1] // old, edges[:-1] // count)))


@contextmanager
def _header(path: Path) -> Iterator[Image.Image]:
    too_large = InputError(f"{path} has more than {MAX_PIXELS:,} pixels, the limit. Scale it down.")
    with path.open("rb") as stream:
        try:
            with Image.open(stream, formats=_FORMATS) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise too_large
                yield image
        except InputError:
            raise
        except Image.DecompressionBombError:
            raise too_large from None
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
            cause = "its format is unknown" if isinstance(error, Image.UnidentifiedImageError) else error
            raise InputError(f"{path} cannot be read as an image: {cause}. Replace or remove it.") from None


def _grey(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image, dtype=np.float64))
        grey = np.rint(np.clip(values * (255 / _white(image, values)), 0, 255)).astype(np.uint8)
        return 255 - grey if _is_negative(image) else grey
    return np.asarray(on_white(image).convert("L"))


def _is_negative(image: Image.Image) -> bool:
    """Whether 0 is white, as a TIFF may say. Pillow inverts such a picture only up to 8 bits."""
    photometric = getattr(image, "tag_v2", {}).get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION)
    return photometric == 0 and image.mode.startswith(("I", "F"))


def _white(image: Image.Image, values: NDArray[np.float64]) -> float:
    """The value of white in a deep image. Pillow's own conversion would clip it at 255."""
    bits = getattr(image, "tag_v2", {}).get(TiffImagePlugin.BITSPERSAMPLE, (16,))[0]
    if image.mode != "F" and bits <= 16:
        return 2**bits - 1
    # Floats and 32-bit integers declare no white. Filters overshoot the usual ones a little.
    peak, is_float = values.max(), image.mode == "F"
    if is_float and peak <= 1.5:
        return 1
    if (_DIMMEST if is_float else 0) <= peak <= 1.5 * 255:
        return 255
    raise InputError(
        f"Its 32-bit values reach {peak:g}, so it is not clear which value is white. "
        "Scale them to 0-1 or 0-255, or save it with 8 or 16 bits."
    )
