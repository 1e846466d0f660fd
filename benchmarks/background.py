"""`background` and `foreground_masks` beside OpenCV's subtractors, with the same clean-up."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import nmfx
from benchmarks.harness import DATA, OUT, Judge, Quality, Row, Rows, both_rows, measure, on_threads
from benchmarks.peers import video
from nmfx.apps.masks import clean_up_radius
from nmfx.io.colour import read_colour
from nmfx.io.images import read_grey
from nmfx.io.sample_clip import sample_frames

FIRST_SCORED = 469
FOREGROUND, SHADOW = 255, 50

# The share of the light that each frame gets.
LIGHTS = {
    "sudden light": lambda frame: 0.65 if frame // 150 % 2 else 1,
    "gradual light": lambda frame: 0.75 + np.cos(2 * np.pi * frame / 850) / 4,
}


def f_measure(truths: Sequence[np.ndarray], masks: Iterable[np.ndarray]) -> Quality:
    """The truths are those of the last frames."""
    hits = errors = 0
    for mask, truth in zip(list(masks)[-len(truths) :], truths, strict=True):
        found = mask > 0
        hits += np.count_nonzero(found & (truth == FOREGROUND))
        errors += np.count_nonzero(np.where(found, truth <= SHADOW, truth == FOREGROUND))
    return {"F": 2 * hits / (2 * hits + errors)}


def described(name: str, frames: np.ndarray) -> str:
    return f"{name} ({len(frames)} frames of {frames.shape[2]}×{frames.shape[1]})"


def in_memory(
    name: str,
    frames: np.ndarray,
    judge: Judge | None,
    threads: int = 1,
    method: str = "robust",
    peer: str = "KNN",
) -> Row:
    cv2.setNumThreads(threads)
    theirs = measure(lambda: list(video.masks(frames, clean_up_radius(min(frames.shape[1:3])), peer)), judge)
    cv2.setNumThreads(-1)
    ours = measure(lambda: list(nmfx.foreground_masks(frames, threads=threads, method=method)), judge)
    return Row(
        "foreground_masks",
        f"{described(name, frames)}, {on_threads(threads)}",
        ours,
        f"OpenCV {peer}",
        theirs,
    )


def from_files(name: str, folder: Path, frames: np.ndarray, judge: Judge) -> Rows:
    def judge_files(_: object) -> Quality:
        return judge(map(read_grey, sorted(Path(OUT, "masks").iterdir())))

    ours = partial(nmfx.background, str(folder), out=OUT, foreground="none")
    theirs = partial(video.background, str(folder), clean_up_radius(min(frames.shape[1:3])), OUT)
    return both_rows(described(name, frames), ours, "OpenCV KNN", theirs, judge_files)


def sample() -> Rows:
    frames, truths = map(np.stack, zip(*sample_frames(), strict=True))
    judge = partial(f_measure, FOREGROUND * truths)
    yield in_memory("sample clip", frames, judge)
    yield from from_files("sample clip", nmfx.sample("clip", "clip"), frames, judge)


def rows() -> Rows:
    yield from sample()
    folder = DATA / "highway/input"
    frames = np.stack([read_colour(path) for path in sorted(folder.glob("*.jpg"))])
    truths = sorted((DATA / "highway/groundtruth").glob("*.png"))[FIRST_SCORED:]
    judge = partial(f_measure, list(map(read_grey, truths)))
    yield from from_files("highway", folder, frames, judge)
    yield from (in_memory("highway", frames, judge, threads) for threads in (1, 2))
    yield in_memory("highway, svd", frames, judge, method="svd", peer="MOG2")
    for name, light in LIGHTS.items():
        lit = np.stack([cv2.convertScaleAbs(frame, alpha=light(n)) for n, frame in enumerate(frames)])
        yield in_memory(f"highway, {name}", lit, judge)
    large = np.stack([cv2.resize(frame, (1920, 1080)) for frame in frames[FIRST_SCORED:][:120]])
    yield from (in_memory("highway, scaled up", large, None, threads) for threads in (1, 2))
