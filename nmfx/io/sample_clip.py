"""A sample clip: two cut-outs cross a photograph, and the light drops halfway."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nmfx.io.colour import read_colour, write_png
from nmfx.io.images import Pixels
from nmfx.io.photographs import photograph

FRAMES = 60
HEIGHT, WIDTH = 160, 240


def write_clip(folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, (frame, _) in enumerate(sample_frames(), 1):
        write_png(folder / f"{number:03}.png", frame)


def sample_frames() -> Iterator[tuple[Pixels, NDArray[np.bool_]]]:
    """Each frame, with its true mask."""
    scene, cat, astronaut = map(_scaled, ("rocket", "cat", "astronaut"))
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    rng = np.random.default_rng(0)
    for time in np.linspace(0, 1, FRAMES):
        frame, mask = scene.copy(), np.zeros((HEIGHT, WIDTH), bool)
        bounce = abs(np.sin(3 * np.pi * time))
        places = [
            (cat, (85, 125), 120 - 45 * bounce, WIDTH * time),
            (astronaut, (42, 105), 36, WIDTH * (1 - time)),
        ]
        for photo, (photo_y, photo_x), centre_y, centre_x in places:
            disc = np.hypot(y - centre_y, x - centre_x) < 24
            moved = np.roll(photo, (round(centre_y) - photo_y, round(centre_x) - photo_x), axis=(0, 1))
            frame[disc] = moved[disc]
            mask |= disc
        light = 1 if time < 0.5 else 0.7
        yield np.clip(light * frame + rng.normal(0, 2, frame.shape), 0, 255).astype(np.uint8), mask


def _scaled(name: str) -> Pixels:
    return np.asarray(Image.fromarray(read_colour(photograph(name))).resize((WIDTH, HEIGHT)))
