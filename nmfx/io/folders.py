"""Folders of pictures, and folders of such folders, as matrices with a picture in each column."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nmfx.errors import InputError, some
from nmfx.io.images import SUFFIXES, Pixels, Shape, read_grey, read_shape
from nmfx.io.names import is_hidden, natural_key
from nmfx.io.out_folder import STUDY_MARK, written_by

MAX_MATRIX_VALUES = 2**31
_BATCH = 8  # Handing a thread one small picture would take as long as decoding it.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listing:
    """The pictures under a folder in natural order, and the files there that were passed over."""

    images: list[Path]
    skipped: list[Path]


def list_images(folder: Path, exclude: Sequence[str] = ()) -> Listing:
    """Look through `folder` and below. `exclude` holds patterns for a name or the end of a path."""
    _require_folder(folder)
    listing, seen = Listing(images=[], skipped=[]), {folder.resolve()}
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        below = [Path(parent, name) for name in sorted(folders, key=natural_key)]
        listing.skipped.extend(path for path in below if is_excluded(path, exclude))
        # A link may lead to a folder that is listed already, even to one above it.
        folders[:] = [path.name for path in below if _is_open(path, exclude) and _is_new(path, seen)]
        figures = written_by("eigenfaces", Path(parent))
        for name in sorted(files, key=natural_key):
            path = Path(parent, name)
            unwanted = is_hidden(name) or name in figures or is_excluded(path, exclude)
            is_image = path.suffix.lower() in SUFFIXES and not unwanted
            (listing.images if is_image else listing.skipped).append(path)
    return listing


def pictures_under(folder: Path, exclude: Sequence[str] = ()) -> list[Path]:
    """The pictures of `list_images`, which must find some. A message tells of the other files."""
    listing = list_images(folder, exclude)
    if not listing.images:
        remedy = "Give a folder of images" + (", or exclude fewer." if exclude else ".")
        raise InputError(f"{folder} holds no pictures. {remedy}")
    say_skipped(listing.skipped, folder)
    return listing.images


def list_classes(root: Path, exclude: Sequence[str] = ()) -> dict[str, Listing]:
    """Each subfolder of `root` that holds pictures is a class. They come in natural order."""
    _require_folder(root)
    entries = sorted(root.iterdir(), key=lambda path: natural_key(path.name))
    folders = [path for path in entries if path.is_dir() and _is_open(path, exclude)]
    listings = {path.name: list_images(path, exclude) for path in folders}
    classes = {name: listing for name, listing in listings.items() if listing.images}
    if not classes:
        raise InputError(f"{root} has no class folders with pictures. Put each class in its own subfolder.")
    if others := [path.name for path in entries if path.name not in classes]:
        log.info("Not classes, in %s: %s", root, some(others))
    return classes


def is_excluded(path: Path, patterns: Sequence[str]) -> bool:
    return any(path.match(pattern) for pattern in patterns if pattern not in ("", "."))


def say_skipped(skipped: Sequence[Path], where: Path) -> None:
    if skipped:
        names = some(dict.fromkeys(path.name for path in skipped))
        log.info("Skipped %d excluded or non-image files in %s: %s", len(skipped), where, names)


def usual_shape(paths: Sequence[Path]) -> tuple[Shape, list[str]]:
    """The commonest size of the pictures, and for a message, each one that has another."""
    shapes = [read_shape(path) for path in paths]
    usual = Counter(shapes).most_common(1)[0][0]
    return usual, [f"{path} ({h}×{w})" for path, (h, w) in zip(paths, shapes, strict=True) if (h, w) != usual]


def common_shape(paths: Sequence[Path], remedy: str) -> Shape:
    """The size that all the pictures have. If they differ, the message names the odd ones and `remedy`."""
    usual, odd = usual_shape(paths)
    if odd:
        raise InputError(f"Most pictures are {usual[0]}×{usual[1]}, but not {some(odd)}. {remedy}")
    return usual


class OddSizeError(InputError):
    """A picture is not of the size expected. `common_shape` can name all such."""


def read_columns(
    paths: Sequence[Path], size: Shape, threads: int | None = None, *, resizing: bool = True
) -> Pixels:
    """The matrix of `read_rows`, as (pixels, pictures)."""
    return np.ascontiguousarray(read_rows(paths, size, threads, resizing=resizing).T)


def read_rows(
    paths: Sequence[Path], size: Shape, threads: int | None = None, *, resizing: bool = True
) -> Pixels:
    """A (pictures, pixels) matrix, columns stacked. Each picture is resized to `size`, or must have it."""
    if size[0] * size[1] * len(paths) > MAX_MATRIX_VALUES:
        raise InputError(
            f"{len(paths):,} pictures of {size[0]}×{size[1]} from {paths[0].parent} are more than "
            f"{MAX_MATRIX_VALUES:,} values, the limit. Choose a smaller size."
        )
    pictures = np.empty((len(paths), size[1], size[0]), np.uint8)

    def read(first: int) -> None:
        for index, path in enumerate(paths[first : first + _BATCH], first):
            grey = read_grey(path, size if resizing else None)
            if grey.shape != tuple(size):
                raise OddSizeError(f"{path} is not {size[0]}×{size[1]}, as the other pictures are.")
            pictures[index] = grey.T

    with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
        list(pool.map(read, range(0, len(paths), _BATCH)))
    return pictures.reshape(len(paths), -1)


def as_picture(column: np.ndarray, size: Shape) -> np.ndarray:
    """A column of such a matrix as a (height, width) picture."""
    return column.reshape(size, order="F")


def _require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")


def _is_open(folder: Path, exclude: Sequence[str]) -> bool:
    """Whether to look inside. A study's figures are not data."""
    return not (is_hidden(folder.name) or is_excluded(folder, exclude) or (folder / STUDY_MARK).exists())


def _is_new(folder: Path, seen: set[Path]) -> bool:
    is_new = (real := folder.resolve()) not in seen
    seen.add(real)
    return is_new


def _raise(error: OSError) -> None:
    raise error
