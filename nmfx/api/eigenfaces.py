"""What a folder of faces is made of."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nmfx.apps.face_space import FaceSpace, face_space
from nmfx.apps.pictures import as_patterns, working_shape
from nmfx.errors import InputError
from nmfx.factor.checks import checked_count
from nmfx.io.folders import pictures_under, read_rows
from nmfx.io.images import Pixels, read_grey
from nmfx.io.out_folder import filling_if

MAX_VALUES = 2**29
_OUTPUTS = (
    *("mean.png", "gallery.png", "variance.png", "variance.csv", "coordinates.csv"),
    *("reconstruction.png", "similar.png", "similar.csv"),  # For a query.
)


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
    checked_count(rank, "The rank")
    if query is not None and out is None:
        raise InputError("The results for a query are files: give `out` too.")
    root = Path(folder)
    paths = pictures_under(root, as_patterns(exclude))
    with filling_if(out, "eigenfaces", _OUTPUTS, paths if query is None else [*paths, Path(query)]) as draft:
        faces = _read_faces(paths, pixels, root)
        asked = None if query is None else read_grey(Path(query), faces.shape[1:])
        space = face_space(faces, [path.relative_to(root).as_posix() for path in paths], rank)
        if draft is not None:
            from nmfx.apps import face_files  # matplotlib is slow to import.

            face_files.write_space(draft, space, faces, seed)
            if asked is not None:
                face_files.write_query(draft, space, faces, asked)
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
