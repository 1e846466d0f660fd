"""OpenCV's background subtractors, with nmfx's clean-up: a median filter and a closing."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

SUBTRACTORS = {"KNN": cv2.createBackgroundSubtractorKNN, "MOG2": cv2.createBackgroundSubtractorMOG2}


def masks(frames: Iterable[np.ndarray], radius: int, method: str = "KNN") -> Iterator[np.ndarray]:
    # The test for shadows is off, as it lowers the score here.
    subtractor, side = SUBTRACTORS[method](detectShadows=False), 2 * radius + 1
    square = np.ones((side, side), np.uint8)
    for frame in frames:
        yield cv2.morphologyEx(cv2.medianBlur(subtractor.apply(frame), side), cv2.MORPH_CLOSE, square)


def background(folder: str, radius: int, out: str) -> None:
    Path(out, "masks").mkdir()
    for number, mask in enumerate(masks(map(cv2.imread, sorted(Path(folder).iterdir())), radius), 1):
        cv2.imwrite(f"{out}/masks/{number:06}.png", mask)
