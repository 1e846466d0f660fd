"""A fit as it is saved: an .npz file, or a folder of labelled CSV."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmfx.errors import InputError
from nmfx.io.archive import Arrays, read_archive, write_archive
from nmfx.io.labelled import Labels

KIND, VERSION = "fit", 1


@dataclass(frozen=True)
class SavedFit:
    """A ≈ W @ H, with what it takes to read the factors and to project new data on them.

    Attributes
    ----------
    W : (m, k) array
    H : (k, n) array
    labels : Labels
        Those of A.
    settings : dict
        The loss and the penalties, as keywords of `factorize`.
    errors : (iterations,) array
    """

    W: NDArray[Any]
    H: NDArray[Any]
    labels: Labels = field(default_factory=Labels)
    settings: dict[str, Any] = field(default_factory=dict)
    errors: NDArray[Any] = field(default_factory=lambda: np.empty(0))


def write_fit(path: Path, fit: SavedFit) -> None:
    labels = {name: value for name, value in vars(fit.labels).items() if value is not None}
    arrays = {"W": fit.W, "H": fit.H, "errors": fit.errors, "settings": json.dumps(fit.settings)}
    write_archive(path, KIND, VERSION, arrays | labels)


def read_fit(path: Path) -> SavedFit:
    arrays = read_archive(path, KIND, VERSION)
    try:
        return _checked(arrays)
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path} is a damaged fit ({error}). Factorize the matrix again.") from None


def is_fit(path: Path) -> bool:
    """Whether `path` is an .npz file with a fit in it, as against a matrix."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return {"kind.npy", "W.npy", "H.npy"} <= set(archive.namelist())


def _checked(arrays: Arrays) -> SavedFit:
    W, H = arrays["W"], arrays["H"]
    (m, k), (rank, n) = W.shape, H.shape
    rows, columns, shape = (arrays[name].tolist() if name in arrays else None for name in vars(Labels()))
    sizes = [(k, rank), (m, len(rows) if rows else m), (n, len(columns) if columns else n)]
    if any(a != b for a, b in sizes) or (shape and shape[0] * shape[1] != m):
        raise ValueError("its sizes do not agree")
    if not all(np.isfinite(factor).all() and (factor >= 0).all() for factor in (W, H)):
        raise ValueError("a factor is negative or not finite")
    labels = Labels(rows, columns, (shape[0], shape[1]) if shape else None)
    return SavedFit(W, H, labels, dict(json.loads(str(arrays["settings"]))), arrays["errors"])
