"""`background` beside OpenCV's subtractors, with the same clean-up, on frames that are already in memory.

    python -m benchmarks.background [--only quality speed] [--clips VIDEO ...]

Quality is the F-measure on CDnet's highway.
Speed is timed on it, on any further clips, and on the last of these at 1080p.
"""

import argparse
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import DATA, seconds, show
from nmfx.api.background import foreground_masks
from nmfx.apps.masks import clean_up_radius
from nmfx.io.colour import read_colour
from nmfx.io.images import read_grey
from nmfx.io.video import video_clip

FIRST_SCORED = 469
FOREGROUND, SHADOW = 255, 50

# The share of the light that each frame gets, and the target.
LIGHTS = {
    "as filmed": (lambda frame: 1, 0.95),
    "sudden: to 65% and back, every 150 frames": (lambda frame: 0.65 if frame // 150 % 2 else 1, 0.94),
    "gradual: to 50% and back, over 850 frames": (
        lambda frame: 0.75 + np.cos(2 * np.pi * frame / 850) / 4,
        0.94,
    ),
}


def opencv(create: Callable[..., cv2.BackgroundSubtractor], frames: np.ndarray, threads: int = 1) -> Iterator:
    cv2.setNumThreads(threads)
    # Its test for shadows is off, as that lowers its score here.
    subtractor, side = create(detectShadows=False), 2 * clean_up_radius(min(frames.shape[1:3])) + 1
    square = np.ones((side, side), np.uint8)
    for frame in frames:
        yield cv2.morphologyEx(cv2.medianBlur(subtractor.apply(frame), side), cv2.MORPH_CLOSE, square)


METHODS = {
    "nmfx": foreground_masks,
    "nmfx svd": partial(foreground_masks, method="svd"),
    "KNN": partial(opencv, cv2.createBackgroundSubtractorKNN),
    "MOG2": partial(opencv, cv2.createBackgroundSubtractorMOG2),
}


def f_measure(masks: Iterable[np.ndarray], truths: list[np.ndarray]) -> float:
    hits = errors = 0
    for mask, truth in islice(zip(masks, truths, strict=True), FIRST_SCORED, None):
        found = mask > 0
        hits += np.count_nonzero(found & (truth == FOREGROUND))
        errors += np.count_nonzero(np.where(found, truth <= SHADOW, truth == FOREGROUND))
    return 2 * hits / (2 * hits + errors)


def quality(frames: np.ndarray) -> None:
    truths = [read_grey(path) for path in sorted((DATA / "highway/groundtruth").glob("*.png"))]
    rows = []
    for title, (light, target) in LIGHTS.items():
        lit = np.stack([cv2.convertScaleAbs(frame, alpha=light(n)) for n, frame in enumerate(frames)])
        rows.append([title, target, *(f_measure(method(lit), truths) for method in METHODS.values())])
    show("F-measure on highway", ["light", "target", *METHODS], rows)


def speed(name: str, frames: np.ndarray) -> Iterator[list[object]]:
    def rate(method: str, threads: int) -> float:
        deque(METHODS[method](frames[:5], threads=threads), 0)
        return len(frames) / seconds(
            lambda: deque(METHODS[method](frames, threads=threads), 0), 3, warm_up=False
        )

    for threads in sorted({1, min(os.cpu_count() or 1, 8)}):
        ours, theirs = rate("nmfx", threads), rate("KNN", threads)
        size = "{2}×{1}, {0} frames".format(*frames.shape)
        yield [name, size, threads, f"{ours:.0f}", f"{theirs:.0f}", ours / theirs]


def timed_clips(highway: np.ndarray, videos: list[Path]) -> Iterator[tuple[str, np.ndarray]]:
    yield "highway", highway
    frames, name = highway[FIRST_SCORED:], "highway"
    for path in videos:
        name, frames = path.name, np.stack([frame.load() for frame in islice(video_clip(path).frames(), 400)])
        yield name, frames
    yield f"{name}, scaled up", np.stack([cv2.resize(frame, (1920, 1080)) for frame in frames[:120]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["quality", "speed"], default=["quality", "speed"])
    parser.add_argument("--clips", nargs="+", type=Path, default=[])
    asked = parser.parse_args()
    highway = np.stack([read_colour(path) for path in sorted((DATA / "highway/input").glob("*.jpg"))])
    if "quality" in asked.only:
        quality(highway)
    if "speed" in asked.only:
        rows = [row for clip in timed_clips(highway, asked.clips) for row in speed(*clip)]
        header = ["clip", "size", "threads", "nmfx", "KNN", "ratio (target 2)"]
        show("Frames a second, learning included", header, rows)


if __name__ == "__main__":
    main()
