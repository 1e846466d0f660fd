"""What a folder of faces is made of."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nmfx.apps.face_space import FaceSpace, face_space, nmf_parts
from nmfx.apps.pictures import pictures_under, read_rows, working_shape
from nmfx.errors import InputError
from nmfx.io.colour import write_png
from nmfx.io.csv_file import write_csv
from nmfx.io.images import Pixels, read_grey
from nmfx.io.out_folder import filling

MAX_VALUES = 2**29
_SHOWN, _SIMILAR = 16, 8
_OUTPUTS = "mean.png gallery.png variance.png variance.csv coordinates.csv".split()
_QUERY_OUTPUTS = "reconstruction.png similar.png similar.csv".split()


def eigenfaces(
    folder: str | Path,
    out: str | Path | None = None,
    *,
    query: str | Path | None = None,
    rank: int = 100,
    pixels: int = 16384,
    exclude: str | Sequence[str] = (),
    seed: int = 0,
) -> FaceSpace:
    """Find the eigenfaces of the pictures in `folder` and below.

    Parameters
    ----------
    folder : path
    out : path, optional
        A folder for the mean face, the gallery, the variance explained and the coordinates.
    query : path, optional
        A picture to rebuild, and to find the most similar faces to, in `out`.
    rank : int
        The most eigenfaces to keep.
    pixels : int
        Pictures are scaled down to about this many.
    exclude : patterns
        Files or folders to leave out.
    seed : int
        For the NMF parts.
    """
    if rank < 1:
        raise InputError(f"The rank must be 1 or more, not {rank}.")
    if query is not None and out is None:
        raise InputError("The results for a query are files: give `out` too.")
    root, target = Path(folder), None if out is None else Path(out)
    paths = pictures_under(root, exclude)
    faces = _read_faces(paths, pixels, root)
    asked = None if query is None else read_grey(Path(query), faces.shape[1:])
    space = face_space(faces, [path.relative_to(root).as_posix() for path in paths], rank)
    if target is not None:
        inputs = paths if query is None else [*paths, Path(query)]
        with filling(target, "eigenfaces", _OUTPUTS + _QUERY_OUTPUTS, inputs) as draft:
            _write_space(draft, space, faces, seed)
            if asked is not None:
                _write_query(draft, space, faces, asked)
    return space


def _read_faces(paths: Sequence[Path], pixels: int, root: Path) -> Pixels:
    too_few = InputError(f"Eigenfaces need two different pictures or more, and {root} has fewer.")
    if len(paths) < 2:
        raise too_few
    height, width = working_shape(paths, pixels)
    if len(paths) * height * width > MAX_VALUES:
        raise InputError(f"The pictures of {root} have over {MAX_VALUES:,} pixels in all. Lower --pixels.")
    rows = read_rows(paths, (height, width))
    if (rows == rows[0]).all():
        raise too_few
    return np.ascontiguousarray(rows.reshape(-1, width, height).mT)


def _write_space(folder: Path, space: FaceSpace, faces: Pixels, seed: int) -> None:
    from nmfx.apps import face_figures as figures

    numbers = range(1, len(space.shares) + 1)
    write_png(folder / "mean.png", np.rint(space.mean).astype(np.uint8))
    parts = nmf_parts(faces, min(len(numbers), _SHOWN), seed)
    figures.save(figures.gallery(space, parts), folder / "gallery.png")
    figures.save(figures.variance(space), folder / "variance.png")
    shares = zip(numbers, space.shares.tolist(), space.shares.cumsum().tolist(), strict=True)
    write_csv(folder / "variance.csv", ["eigenface", "share", "cumulative"], shares)
    rows = ([name, *row.tolist()] for name, row in zip(space.names, space.coordinates, strict=True))
    write_csv(folder / "coordinates.csv", ["path", *(f"eigenface_{n}" for n in numbers)], rows)


def _write_query(folder: Path, space: FaceSpace, faces: Pixels, query: Pixels) -> None:
    from nmfx.apps import face_figures as figures

    figures.save(figures.reconstruction(space, query), folder / "reconstruction.png")
    ranking = space.similar(query)
    nearest = [(space.names[index], faces[index]) for index, _ in ranking[:_SIMILAR]]
    figures.save(figures.similar(space, query, nearest), folder / "similar.png")
    rows = ([place, space.names[index], distance] for place, (index, distance) in enumerate(ranking, 1))
    write_csv(folder / "similar.csv", ["rank", "path", "distance"], rows)
