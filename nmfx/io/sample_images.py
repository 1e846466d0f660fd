"""Sample folders of class folders, made from photographs. They show the commands, not the papers' data."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from nmfx.io.atomic import replacing
from nmfx.io.images import Pixels, Shape, opened, read_grey, resize
from nmfx.io.photographs import photograph

SIZE = (64, 64)
PER_CLASS = 24


def write_scenes(folder: Path, size: Shape = SIZE) -> None:
    """Each class is varied crops of one photograph: a hard problem, as the paper's concepts are."""
    for number, name in enumerate(("astronaut", "camera", "cat", "coffee", "rocket")):
        photo, rng = read_grey(photograph(name)), np.random.default_rng(number)
        _write_class(folder / name, [_crop(photo, size, rng) for _ in range(PER_CLASS)])


def write_faces(folder: Path, size: Shape = SIZE) -> None:
    """Each class is one view of a portrait under varied light. The views are close, so some get confused."""
    portrait, rng = read_grey(photograph("astronaut")), np.random.default_rng(0)
    for number in range(5):
        views = [_lit(_view(portrait, number, size, rng), rng) for _ in range(PER_CLASS)]
        _write_class(folder / f"view{number + 1}", views)


def write_photo(path: Path) -> None:
    with replacing(path) as file, opened(photograph("cat")) as image:
        image.save(file, format="PNG")


def _write_grey(name: str, path: Path) -> None:
    Image.fromarray(read_grey(photograph(name), (256, 256))).save(path)


# What `sample:NAME` means in a study's config. On smaller images, coarsening would have nothing to save.
FOLDERS: dict[str, Callable[[Path], None]] = {
    "scenes": partial(write_scenes, size=(128, 128)),
    "faces": partial(write_faces, size=(128, 128)),
}
PICTURES: dict[str, Callable[[Path], None]] = {
    name: partial(_write_grey, name) for name in ("astronaut", "camera")
}


def _write_class(folder: Path, pictures: list[Pixels]) -> None:
    for number, picture in enumerate(pictures, 1):
        with replacing(folder / f"{number}.png") as file:
            Image.fromarray(picture).save(file)


def _crop(photo: Pixels, size: Shape, rng: np.random.Generator) -> Pixels:
    side = int(min(photo.shape) * rng.uniform(0.25, 0.7))
    top, left = (rng.integers(length - side + 1) for length in photo.shape)
    return resize(photo[top : top + side, left : left + side], size)


def _view(portrait: Pixels, number: int, size: Shape, rng: np.random.Generator) -> Pixels:
    top, left = np.array([50 + 5 * (number % 2), 148 + 4 * number]) + rng.integers(-2, 3, size=2)
    return resize(portrait[top : top + 128, left : left + 128], size)


def _lit(view: Pixels, rng: np.random.Generator) -> Pixels:
    y, x = np.meshgrid(np.linspace(-1, 1, view.shape[0]), np.linspace(-1, 1, view.shape[1]), indexing="ij")
    lamp_y, lamp_x = rng.uniform(-1.2, 1.2, size=2)
    light = 0.15 + np.exp(-((y - lamp_y) ** 2 + (x - lamp_x) ** 2) / 1.5)
    return np.clip(view * light + rng.normal(0, 3, view.shape), 0, 255).astype(np.uint8)
