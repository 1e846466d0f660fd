"""The files of `nmfx eigenfaces`."""

from pathlib import Path

import numpy as np

from nmfx.apps import face_figures as figures
from nmfx.apps.face_space import FaceSpace, nmf_parts
from nmfx.io.colour import write_png
from nmfx.io.csv_file import write_csv
from nmfx.io.images import Pixels
from nmfx.io.plots import save_figure

_SHOWN, _SIMILAR = 16, 8


def write_space(folder: Path, space: FaceSpace, faces: Pixels, seed: int) -> None:
    numbers = range(1, len(space.shares) + 1)
    write_png(folder / "mean.png", np.rint(space.mean).astype(np.uint8))
    parts = nmf_parts(faces, min(len(numbers), _SHOWN), seed)
    save_figure(figures.gallery(space, parts), folder / "gallery.png")
    save_figure(figures.variance(space), folder / "variance.png")
    shares = zip(numbers, space.shares.tolist(), space.shares.cumsum().tolist(), strict=True)
    write_csv(folder / "variance.csv", ["eigenface", "share", "cumulative"], shares)
    rows = ([name, *row.tolist()] for name, row in zip(space.names, space.coordinates, strict=True))
    write_csv(folder / "coordinates.csv", ["path", *(f"eigenface_{n}" for n in numbers)], rows)


def write_query(folder: Path, space: FaceSpace, faces: Pixels, query: Pixels) -> None:
    save_figure(figures.reconstruction(space, query), folder / "reconstruction.png")
    ranking = space.similar(query)
    nearest = [(space.names[index], faces[index]) for index, _ in ranking[:_SIMILAR]]
    save_figure(figures.similar(space, query, nearest), folder / "similar.png")
    rows = ([place, space.names[index], distance] for place, (index, distance) in enumerate(ranking, 1))
    write_csv(folder / "similar.csv", ["rank", "path", "distance"], rows)
