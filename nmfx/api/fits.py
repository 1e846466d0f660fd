"""Saved fits, in whichever format their path names: .npz, .imf, or a folder of labelled CSV."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nmfx.errors import InputError, naming
from nmfx.factor.loop import Fit
from nmfx.io.atomic import replacing
from nmfx.io.fit_file import SavedFit, from_notes, read_fit, to_notes, write_fit
from nmfx.io.fit_tables import TABLES, write_tables
from nmfx.io.out_folder import file_in, filling
from nmfx.io.outputs import spare_inputs

_IN_FOLDER = "fit.npz"
_PICTURES = ("errors", "parts", "ranks")
_NOT_FOLDERS = (".csv", ".tsv", ".txt", ".npy", ".mat", ".mtx", ".png", ".json", ".xlsx", ".pkl", ".h5")


def load_fit(path: str | Path) -> SavedFit:
    """Open a fit from an .npz file, an .imf file or a folder that `save_fit` wrote."""
    path = Path(path)
    if path.suffix.lower() == ".imf":
        from nmfx.codec.container import read_file
        from nmfx.codec.fits import decode_fit

        with naming(path):
            return from_notes(*decode_fit(read_file(path)))
    return read_fit(file_of(path))


def save_fit(fit: Fit | SavedFit, path: str | Path, *, A: Any = None) -> None:
    """Store a fit.

    Parameters
    ----------
    fit : Fit or SavedFit
    path : path
        FIT.npz holds the fit exactly. FIT.imf holds it in small integers, at an error at most 1 dB higher.
        Any other name is a folder for W.csv, H.csv, components.csv and fit.npz.
    A : (m, n) array, optional
        The matrix, on which an .imf file's loss is measured. A fit that knows its residual can do without.
    """
    if isinstance(fit, Fit):
        fit = SavedFit(fit.W, fit.H, errors=fit.errors, outcome=str(fit.outcome))
    with reserving(Path(path), []) as place:
        store(fit, place, A, plot=False)


def file_of(path: Path) -> Path:
    """The file that holds the fit saved as `path`."""
    return file_in(path, _IN_FOLDER)


@contextmanager
def reserving(path: Path, inputs: list[Path]) -> Iterator[Path]:
    """Where to `store` a fit that is to appear at `path`. What must not be replaced is refused at once."""
    if path.is_dir() or not (path.exists() or path.suffix.lower() in (".npz", ".imf", *_NOT_FOLDERS)):
        files = [_IN_FOLDER, *TABLES, *(f"{name}.png" for name in _PICTURES)]
        with filling(path, "factorize", files, inputs) as draft:
            yield draft
    elif path.suffix.lower() in (".npz", ".imf"):
        spare_inputs([path], inputs)
        yield path
    else:
        raise InputError(f"A fit cannot be saved as {path}. Give FIT.npz, FIT.imf, or a folder for CSV.")


def store(fit: SavedFit, place: Path, A: Any, *, plot: bool) -> None:
    """Write the fit, and its pictures in place of an earlier fit's. A rank curve is always drawn."""
    if place.suffix.lower() == ".imf":
        _write_imf(place, fit, A)
    elif place.is_dir():
        write_fit(place / _IN_FOLDER, fit)
        write_tables(place, fit)
    else:
        write_fit(place, fit)
    wanted = {"errors": plot and len(fit.errors) > 0, "parts": plot, "ranks": fit.rank_curve is not None}
    for name in _PICTURES:
        path = place / f"{name}.png" if place.is_dir() else place.with_name(f"{place.name}.{name}.png")
        path.unlink(missing_ok=True)
        if wanted[name]:
            from nmfx.io.fit_pictures import draw

            draw(name, fit, path)


def _write_imf(path: Path, fit: SavedFit, A: Any) -> None:
    from nmfx.codec.fits import encode_fit
    from nmfx.codec.goal import Goal

    if A is None and math.isnan(fit.residual):
        raise InputError(f"{path}: the loss of an .imf file is measured on the matrix. Pass it as `A`.")
    measure = {"residual": fit.residual} if A is None else {"A": A}
    data = encode_fit(fit.W, fit.H, Goal(max_loss=1.0), notes=to_notes(fit), **measure)
    with replacing(path) as partial:
        partial.write_bytes(data)
