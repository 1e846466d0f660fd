"""A fit as it is saved: the factors, and notes on what they stand for."""

import math
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmfx.errors import InputError
from nmfx.io.archive import assembling, from_json_array, to_json_array, write_archive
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
    residual : float
        ‖A − WH‖ over the known entries, in the Frobenius norm whatever the loss. NaN if A was not at hand.
    errors : (iterations,) array
        The solver's monitored error after each iteration.
    outcome : str, or None
        Why the iterations ended.
    stability : (k,) array, or None
        How alike each component came out over restarts, from 0 to 1.
    rank_curve : (ranks, 3) array, or None
        Each rank that was tried, its held-out error and its training error.
    """

    W: NDArray[Any]
    H: NDArray[Any]
    labels: Labels = field(default_factory=Labels)
    settings: dict[str, Any] = field(default_factory=dict)
    residual: float = math.nan
    errors: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    outcome: str | None = None
    stability: NDArray[Any] | None = None
    rank_curve: NDArray[Any] | None = None

    @property
    def component_names(self) -> list[str]:
        return [f"c{number}" for number in range(1, len(self.H) + 1)]

    @property
    def shares(self) -> NDArray[Any]:
        """Each component's share of the sum of W @ H."""
        sums = self.W.sum(axis=0, dtype=np.float64) * self.H.sum(axis=1, dtype=np.float64)
        return sums / (sums.sum() or 1)


def write_fit(path: Path, fit: SavedFit) -> None:
    arrays = {name: value for name, value in vars(fit).items() if isinstance(value, np.ndarray)}
    write_archive(path, KIND, VERSION, arrays | {"notes": to_json_array(to_notes(fit))})


def read_fit(path: Path) -> SavedFit:
    with assembling(path, KIND, VERSION, "Factorize the matrix again.") as arrays:
        records = {name: arrays[name] for name in ("errors", "stability", "rank_curve") if name in arrays}
        return from_notes(arrays["W"], arrays["H"], from_json_array(arrays["notes"]), **records)


def is_fit(path: Path) -> bool:
    """Whether `path` is an .npz file with a fit in it, as against a matrix."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {"kind.npy", "notes.npy", "W.npy", "H.npy"} <= set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def to_notes(fit: SavedFit) -> dict[str, Any]:
    """What a fit holds besides arrays, as JSON values."""
    notes = {
        "row_labels": fit.labels.rows,
        "column_labels": fit.labels.columns,
        "image_shape": fit.labels.image_shape,
        "settings": fit.settings,
        "residual": None if math.isnan(fit.residual) else fit.residual,
        "outcome": fit.outcome,
    }
    return {name: value for name, value in notes.items() if value is not None}


def from_notes(W: NDArray[Any], H: NDArray[Any], notes: Any, **records: Any) -> SavedFit:
    """The inverse of `to_notes`. Raises InputError if the parts do not belong together."""
    try:
        shape = notes.get("image_shape")
        labels = Labels(notes.get("row_labels"), notes.get("column_labels"), shape and (shape[0], shape[1]))
        settings, residual = dict(notes.get("settings", {})), float(notes.get("residual", math.nan))
        sound = _is_sound(W, H, labels)
    except (AttributeError, LookupError, TypeError, ValueError):
        sound = False
    if not sound:
        raise InputError("its factors and labels do not make a nonnegative factorization")
    return SavedFit(W, H, labels, settings, residual, outcome=notes.get("outcome"), **records)


def _is_sound(W: NDArray[Any], H: NDArray[Any], labels: Labels) -> bool:
    (m, k), (rank, n) = W.shape, H.shape
    sizes = (
        len(labels.rows or range(m)),
        math.prod(labels.image_shape or [m]),
        len(labels.columns or range(n)),
    )
    return (k, *sizes) == (rank, m, m, n) and all(np.isfinite(X).all() and X.min() >= 0 for X in (W, H))
