"""A clip: frames that can be gone through more than once, and are decoded only when asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import chain, compress, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nmfx.errors import InputError, some
from nmfx.io.colour import read_colour
from nmfx.io.folders import common_shape, list_images, say_skipped
from nmfx.io.images import Pixels, Shape
from nmfx.io.out_folder import images_outside

MAX_FRAME_PIXELS = 2**25  # 8K video


class Frame(NamedTuple):
    name: str | int  # Its file, or its number in the source, from 1.
    load: Callable[[], Pixels]  # RGB, (height, width, 3)


@dataclass(frozen=True)
class Clip:
    frames: Callable[[], Iterator[Frame]]
    count: int  # A video may decode to a few more or fewer.
    rate: Fraction = Fraction(25)  # Frames a second, on average.
    files: Sequence[Path] = ()
    times: NDArray[np.float64] | None = None  # Seconds from the first frame, where the source tells them.

    def at_rate(self, rate: Fraction) -> "Clip":
        return replace(self, rate=rate, times=None)

    def at_most(self, fps: float) -> "Clip":
        """The first frame of every 1/fps seconds."""
        times = np.arange(self.count) / float(self.rate) if self.times is None else self.times
        # Many files round their times to milliseconds.
        slots = np.floor((times + min(1e-3, 0.25 / self.rate)) * fps)
        kept = np.diff(slots, prepend=-1) > 0
        count = int(kept.sum())
        # A file with pauses leaves some slots empty.
        rate = self.rate if kept.all() else Fraction(fps) * count / (int(slots[-1]) + 1)
        return Clip(lambda: compress(self.frames(), chain(kept, repeat(True))), count, rate, self.files)


def folder_clip(folder: Path, out: Path | None) -> Clip:
    """The pictures of one folder in natural order. Whatever is under `out` is no frame."""
    listing = list_images(folder)
    paths = images_outside(out, listing.images, folder)
    if not paths:
        raise InputError(f"{folder} holds no pictures. Give a folder of frames, or a video file.")
    if len(parents := dict.fromkeys(path.parent for path in paths)) > 1:
        raise InputError(
            f"There are pictures in several folders: {some(parents)}. Give the one with the frames."
        )
    say_skipped(listing.skipped, folder)
    check_size(common_shape(paths, "All frames need the same size."), folder)
    return Clip(lambda: (Frame(p.name, partial(read_colour, p)) for p in paths), len(paths), files=paths)


def array_clip(frames: ArrayLike) -> Clip:
    """Frames in memory: bytes of shape (count, height, width), or (count, height, width, 3) for RGB."""
    array = np.asarray(frames)
    if array.dtype != np.uint8 or array.ndim < 3 or array.shape[3:] not in ((), (3,)) or array.size == 0:
        raise InputError(
            "Frames must be uint8, of shape (count, height, width) or (count, height, width, 3), "
            f"not {array.dtype} of shape {array.shape}."
        )
    rgb = np.broadcast_to(array.reshape(*array.shape[:3], -1), (*array.shape[:3], 3))
    return Clip(
        lambda: (Frame(n, partial(np.ascontiguousarray, frame)) for n, frame in enumerate(rgb, 1)),
        len(rgb),
    )


def check_size(shape: Shape, source: Path) -> None:
    if shape[0] * shape[1] > MAX_FRAME_PIXELS:
        raise InputError(
            f"The frames of {source} have over {MAX_FRAME_PIXELS:,} pixels, the limit. Scale them down."
        )
