"""Split a clip from a still camera into its background and whatever moves in front of it."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmfx.apps.background import Settings, in_order, with_scenes
from nmfx.apps.background_files import FILES, MAX_FRAMES, Output
from nmfx.apps.masks import Mask
from nmfx.apps.scene import Scene
from nmfx.errors import InputError
from nmfx.factor.checks import checked_choice, checked_count
from nmfx.io import video
from nmfx.io.clips import Clip, Frame, array_clip, folder_clip
from nmfx.io.images import Pixels
from nmfx.io.out_folder import filling

Source = str | Path | NDArray[np.uint8]

_FOREGROUNDS = ("auto", "video", "frames", "none")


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
    if clip.count > MAX_FRAMES:
        raise InputError(f"The clip has more than {MAX_FRAMES:,} frames, the limit. Cut it, or lower --fps.")
    with filling(folder, "background", FILES, clip.files) as draft, _workers(threads) as (pool, ahead):
        output = Output(draft, kind, clip)
        numbered = enumerate(with_scenes(clip, options, pool), 1)
        jobs = (partial(output.separate, number, *pair) for number, pair in numbered)
        output.finish(in_order(jobs, pool, ahead))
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
    asked = checked_choice(asked, "foreground", _FOREGROUNDS)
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
    count = min(os.cpu_count() or 1, 8) if threads is None else checked_count(threads, "--threads")
    with ThreadPoolExecutor(count) as pool:
        yield pool, 2 * count
