"""Sample folders of class folders, made from photographs. They show the commands, not the papers' data."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from nmfx.io.atomic import replacing
from nmfx.io.images import Pixels, opened, read_grey, resize
from nmfx.io.photographs import photograph

SIZE = (64, 64)
PER_CLASS = 24


def write_scenes(folder: Path) -> None:
    """Each class is varied crops of one photograph: a hard problem, as the paper's concepts are."""
    for number, name in enumerate(("astronaut", "camera", "cat", "coffee", "rocket")):
        photo, rng = read_grey(photograph(name)), np.random.default_rng(number)
        _write_class(folder / name, lambda: _crop(photo, rng))  # noqa: B023


def write_faces(folder: Path) -> None:
    """Each class is one view of a portrait under varied light. The views are close, so some get confused."""
    portrait, rng = read_grey(photograph("astronaut")), np.random.default_rng(0)
    for number in range(5):
        _write_class(folder / f"view{number + 1}", lambda: _lit(_view(portrait, number, rng), rng))  # noqa: B023


def write_photo(path: Path) -> None:
    with replacing(path) as partial, opened(photograph("cat")) as image:
        image.save(partial, format="PNG")


def _write_class(folder: Path, draw: Callable[[], Pixels]) -> None:
    for number in range(1, PER_CLASS + 1):
        with replacing(folder / f"{number}.png") as partial:
            Image.fromarray(draw()).save(partial)


def _crop(photo: Pixels, rng: np.random.Generator) -> Pixels:
    side = int(min(photo.shape) * rng.uniform(0.25, 0.7))
    top, left = (rng.integers(length - side + 1) for length in photo.shape)
    return resize(photo[top : top + side, left : left + side], SIZE)


def _view(portrait: Pixels, number: int, rng: np.random.Generator) -> Pixels:
    top, left = np.array([50 + 5 * (number % 2), 148 + 4 * number]) + rng.integers(-2, 3, size=2)
    return resize(portrait[top : top + 128, left : left + 128], SIZE)


def _lit(view: Pixels, rng: np.random.Generator) -> Pixels:
    y, x = np.meshgrid(np.linspace(-1, 1, SIZE[0]), np.linspace(-1, 1, SIZE[1]), indexing="ij")
    lamp_y, lamp_x = rng.uniform(-1.2, 1.2, size=2)
    light = 0.15 + np.exp(-((y - lamp_y) ** 2 + (x - lamp_x) ** 2) / 1.5)
    return np.clip(view * light + rng.normal(0, 3, SIZE), 0, 255).astype(np.uint8)
