"""New data on a saved fit: one factor is kept, and the other is solved for."""

import logging
from dataclasses import replace
from typing import Any

from nmfx.errors import InputError, some
from nmfx.io.fit_file import SavedFit
from nmfx.io.labelled import Labels, Matrix

log = logging.getLogger(__name__)


def project_on(fit: SavedFit, new: Matrix, keep: str | None = None) -> tuple[SavedFit, Any]:
    """The fit of `new`, and its values in the order of that fit. `keep` is "W", "H", or None to look."""
    if (keep or _factor_that_suits(fit, new)) == "W":
        log.info("Keeping W, and finding H for %d new columns.", new.values.shape[1])
        A = _aligned(new.values, new.labels.rows, fit.labels.rows, len(fit.W), "rows")
        labels = replace(fit.labels, columns=new.labels.columns)
        return SavedFit(fit.W, _solve(A, fit.W, fit.settings, "H"), labels, fit.settings), A
    log.info("Keeping H, and finding W for %d new rows.", new.values.shape[0])
    A = _aligned(new.values.T, new.labels.columns, fit.labels.columns, fit.H.shape[1], "columns")
    labels = Labels(new.labels.rows, fit.labels.columns, new.labels.image_shape)
    return SavedFit(_solve(A, fit.H.T, fit.settings, "W").T, fit.H, labels, fit.settings), A.T


def _solve(A: Any, kept: Any, settings: dict[str, Any], free: str) -> Any:
    from nmfx.factor.project import project

    l1, l2 = (settings.get(f"{penalty}_{free}", 0.0) for penalty in ("l1", "l2"))
    return project(A, kept, loss=settings.get("loss", "frobenius"), l1=l1, l2=l2)


def _factor_that_suits(fit: SavedFit, new: Matrix) -> str:
    """Shared labels say most, and then an equal size. A tie goes to W, which holds the parts."""
    m, n = new.values.shape
    rows = _overlap(new.labels.rows, fit.labels.rows), m == len(fit.W)
    columns = _overlap(new.labels.columns, fit.labels.columns), n == fit.H.shape[1]
    if not any(rows + columns):
        raise InputError(
            f"it is {m}×{n}, but the fit is of a {len(fit.W)}×{fit.H.shape[1]} matrix. "
            "New data must have the fit's rows or its columns."
        )
    return "W" if rows >= columns or new.labels.image_shape else "H"


def _overlap(labels: list[str] | None, known: list[str] | None) -> float:
    return len(set(labels) & set(known)) / len(set(known)) if labels and known else 0


def _aligned(A: Any, labels: list[str] | None, known: list[str] | None, count: int, axis: str) -> Any:
    """The rows of A in the order of the `known` labels."""
    if not labels or not known or labels == known:
        if A.shape[0] != count:
            raise InputError(f"it has {A.shape[0]} {axis}, but the fit has {count}. Give it the same {axis}.")
        return A
    position = {label: index for index, label in enumerate(labels)}
    if absent := [label for label in known if label not in position]:
        raise InputError(f"it lacks the fit's {axis} {some(absent)}. Add them, with empty cells if unknown.")
    if len(position) < len(labels) or len(set(known)) < count:
        raise InputError(
            f"the labels of the {axis} repeat, so they must come in the same order as the fit's."
        )
    if others := sorted(position.keys() - known):
        log.warning("Left out %d %s that the fit does not have: %s", len(others), axis, some(others))
    return A[[position[label] for label in known]]
