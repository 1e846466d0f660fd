"""Saved fits, in whichever format their path names: .npz, .imf, or a folder of labelled CSV."""

import math
from pathlib import Path
from typing import Any

from nmfx.errors import InputError
from nmfx.factor.loop import Fit
from nmfx.io.atomic import replacing
from nmfx.io.fit_file import SavedFit, from_notes, read_fit, to_notes, write_fit
from nmfx.io.fit_tables import TABLES, write_tables

_IN_FOLDER = "fit.npz"
_NOT_FOLDERS = (".csv", ".tsv", ".txt", ".npy", ".mat", ".mtx", ".png", ".json", ".xlsx", ".pkl", ".h5")


def load_fit(path: str | Path) -> SavedFit:
    """Open a fit from an .npz file, an .imf file or a folder that `save_fit` wrote."""
    path = Path(path)
    if path.suffix.lower() == ".imf":
        from nmfx.codec.container import naming
        from nmfx.codec.fits import decode_fit

        with naming(path):
            return from_notes(*decode_fit(path.read_bytes()))
    return read_fit(path / _IN_FOLDER if path.is_dir() else path)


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
    path = Path(path)
    file = files_of(path)[0]
    if isinstance(fit, Fit):
        fit = SavedFit(fit.W, fit.H, errors=fit.errors, outcome=str(fit.outcome))
    if file.suffix.lower() == ".imf":
        _write_imf(file, fit, A)
        return
    write_fit(file, fit)
    if file != path:
        write_tables(path, fit)


def files_of(path: Path) -> list[Path]:
    """The files that saving a fit to `path` may write. The first holds the fit itself."""
    if path.suffix.lower() in (".npz", ".imf"):
        return [path]
    if path.is_file() or (path.suffix.lower() in _NOT_FOLDERS and not path.is_dir()):
        raise InputError(
            f"A fit cannot be saved as {path}. Give FIT.npz, FIT.imf, or a folder for CSV files."
        )
    return [path / name for name in (_IN_FOLDER, *TABLES)]


def _write_imf(path: Path, fit: SavedFit, A: Any) -> None:
    from nmfx.codec.fits import encode_fit
    from nmfx.codec.goal import Goal

    if A is None and math.isnan(fit.residual):
        raise InputError(f"{path}: the loss of an .imf file is measured on the matrix. Pass it as `A`.")
    measure = {"residual": fit.residual} if A is None else {"A": A}
    data = encode_fit(fit.W, fit.H, Goal(max_loss=1.0), notes=to_notes(fit), **measure)
    with replacing(path) as partial:
        partial.write_bytes(data)
