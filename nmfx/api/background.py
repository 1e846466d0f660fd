"""Split a clip from a still camera into its background and whatever moves in front of it."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmfx.apps.background import Settings, in_order, with_scenes
from nmfx.apps.masks import Mask, on_black
from nmfx.apps.scene import Scene
from nmfx.errors import InputError, suggest
from nmfx.io import video
from nmfx.io.clips import Clip, Frame, array_clip, folder_clip
from nmfx.io.colour import write_png
from nmfx.io.csv_file import write_csv
from nmfx.io.images import Pixels
from nmfx.io.out_folder import filling

Source = str | Path | NDArray[np.uint8]

_FOREGROUNDS = ("auto", "video", "frames", "none")
_NUMBERED = "[0-9]" * 6 + ".png"
_OUTPUTS = ("background.png", "frames.csv", "foreground.mp4", f"masks/{_NUMBERED}", f"foreground/{_NUMBERED}")
_MAX_FRAMES = 999_999

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Separation:
    """What `background` found: the background, (height, width, 3), and how many masks it wrote."""

    picture: Pixels
    frames: int


def background(
    source: Source,
    out: str | Path,
    *,
    foreground: str = "auto",
    fps: float | None = None,
    source_fps: float | None = None,
    threads: int | None = None,
    **settings: Any,
) -> Separation:
    """Write the background of a clip, a mask for every frame, and the foreground.

    Parameters
    ----------
    source : path, or uint8 array of shape (frames, height, width) or (frames, height, width, 3)
        A video, a folder of frames, or the frames themselves.
    out : path
        The folder for background.png, masks/, frames.csv and the foreground.
    foreground : {"auto", "video", "frames", "none"}
        foreground.mp4, or PNG files with transparency. "auto" is the video where PyAV is installed.
    fps : float, optional
        Use at most this many frames of each second.
    source_fps : float, optional
        The rate of the source. By default a video's own, and 25 for a folder or an array.
    threads : int, optional
        By default, one for each core, up to 8.
    **settings
        `method` ("robust" or "svd"), `rank`, `threshold` (grey levels), `window` (frames) and `seed`.
    """
    options, folder, kind = Settings(**settings), Path(out), _foreground_kind(foreground)
    clip = _open(source, fps, source_fps, folder)
    if clip.count > _MAX_FRAMES:
        raise InputError(f"The clip has more than {_MAX_FRAMES:,} frames, the limit. Cut it, or lower --fps.")
    with filling(folder, "background", _OUTPUTS, clip.files) as draft, _workers(threads) as (pool, ahead):
        output = _Output(draft, kind, clip)
        numbered = enumerate(with_scenes(clip, options, pool), 1)
        jobs = (partial(output.separate, number, *pair) for number, pair in numbered)
        rows = output.finish(in_order(jobs, pool, ahead))
        write_csv(draft / "frames.csv", ["mask", "source", "foreground"], rows)
    return Separation(np.asarray(output.picture), output.count)


def foreground_masks(
    source: Source,
    *,
    fps: float | None = None,
    source_fps: float | None = None,
    threads: int | None = None,
    **settings: Any,
) -> Iterator[Mask]:
    """Each frame's mask as booleans, (height, width), with nothing written. See `background`."""
    options, clip = Settings(**settings), _open(source, fps, source_fps, None)
    with _workers(threads) as (pool, ahead):
        jobs = (partial(_mask, *pair) for pair in with_scenes(clip, options, pool))
        yield from in_order(jobs, pool, ahead)


def _mask(frame: Frame, scene: Scene) -> Mask:
    return scene.mask(frame.load())


def _foreground_kind(asked: str) -> str:
    if asked not in _FOREGROUNDS:
        raise InputError(f"There is no foreground {asked!r}. {suggest(asked, _FOREGROUNDS)}")
    if asked == "video":
        video.require("Writing a video")
    return asked if asked != "auto" else "video" if video.is_available() else "frames"


def _open(source: Source, fps: float | None, source_fps: float | None, out: Path | None) -> Clip:
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"--fps must be a number above 0, not {fps}.")
    if source_fps is not None and not 0.001 <= source_fps <= 10_000:
        raise InputError(f"The frame rate of the source must be from 0.001 to 10,000, not {source_fps}.")
    if isinstance(source, str | Path):
        name, path = str(source), Path(source)
        clip = folder_clip(path, out) if path.is_dir() else video.video_clip(path)
    else:
        name, clip = "the array", array_clip(source)
    if clip.count < 3:
        raise InputError(f"A background needs 3 frames or more, and {name} has {clip.count}.")
    if source_fps is not None:
        clip = clip.at_rate(Fraction(source_fps))
    if fps is not None and (clip := clip.at_most(fps)).count < 3:
        raise InputError(
            f"A background needs 3 frames or more, and --fps {fps:g} leaves {clip.count}. Raise it."
        )
    return clip


@contextmanager
def _workers(threads: int | None) -> Iterator[tuple[Executor, int]]:
    """Threads that take a frame each, and how many frames keep them busy."""
    if threads is not None and threads < 1:
        raise InputError(f"--threads must be 1 or more, not {threads}.")
    count = threads or min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(count) as pool:
        yield pool, 2 * count


@dataclass(frozen=True)
class _Separated:
    source: str | int
    scene: Scene
    share: float
    cut_out: Pixels | None


class _Output:
    """The files of one run. `separate` runs on any thread; `finish` takes its results in order."""

    def __init__(self, folder: Path, kind: str, clip: Clip) -> None:
        self._folder, self._kind, self._clip = folder, kind, clip
        self.picture: Pixels | None = None
        self.count = 0
        self._said = time.monotonic()

    def separate(self, number: int, frame: Frame, scene: Scene) -> _Separated:
        pixels = frame.load()
        mask = scene.mask(pixels)
        alpha = mask * np.uint8(255)
        write_png(self._folder / _mask_name(number), alpha)
        cut_out = None if self._kind == "none" else on_black(pixels, mask)
        if cut_out is not None and self._kind == "frames":
            write_png(self._folder / f"foreground/{number:06}.png", np.dstack([cut_out, alpha]))
            cut_out = None
        return _Separated(frame.name, scene, np.count_nonzero(mask) / mask.size, cut_out)

    def finish(self, results: Iterator[_Separated]) -> Iterator[list[object]]:
        """Record the video and write the background, while giving the rows of frames.csv."""
        with ExitStack() as stack:
            record: Callable[[Pixels], None] | None = None
            for self.count, result in enumerate(results, 1):
                if result.cut_out is not None:
                    path, shape = self._folder / "foreground.mp4", result.cut_out.shape[:2]
                    record = record or stack.enter_context(video.recording(path, shape, self._clip.rate))
                    record(result.cut_out)
                if self.count in (1, self._clip.count // 2):
                    self.picture = result.scene.picture()
                self._say_progress()
                yield [_mask_name(self.count), result.source, result.share]
        write_png(self._folder / "background.png", np.asarray(self.picture))

    def _say_progress(self) -> None:
        if time.monotonic() > self._said + 10:
            self._said = time.monotonic()
            log.info("Frame %d of %d", self.count, self._clip.count)


def _mask_name(number: int) -> str:
    return f"masks/{number:06}.png"
