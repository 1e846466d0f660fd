"""`factorize_file`: from a matrix on disk to a saved fit and its pictures."""

import logging
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nmfx.api.fits import file_of, load_fit, reserving, store
from nmfx.api.projection import project_on
from nmfx.errors import InputError, naming, some
from nmfx.factor.factorize import factorize
from nmfx.factor.loop import Fit
from nmfx.factor.residual import distance
from nmfx.io.fit_file import SavedFit
from nmfx.io.labelled import Matrix
from nmfx.io.matrices import read_matrix

_PENALTIES = ("l1_W", "l1_H", "l2_W", "l2_H")
# With fewer known entries than this for each value in W and H, a fit predicts the others badly.
_LEAST_KNOWN = 3

log = logging.getLogger(__name__)


def factorize_file(
    source: str | Path,
    rank: int | str | None = None,
    *,
    out: str | Path | None = None,
    plot: bool = False,
    restarts: int = 1,
    project: str | Path | None = None,
    keep: str | None = None,
    labels: str = "auto",
    variable: str | None = None,
    size: tuple[int, int] | None = None,
    seed: int = 0,
    **options: Any,
) -> SavedFit:
    """Factorize the matrix in a file, or the pictures in a folder, or project them on a saved fit.

    Parameters
    ----------
    source : path
        An .npy, .npz, .mtx, .mat, CSV or TSV file, or a folder of images.
    rank : int or "auto"
        "auto" takes the rank that best predicts held-out entries.
    out : path, optional
        FIT.npz, FIT.imf, or a folder for labelled CSV.
    plot : bool
        Draw the error curve and the parts, beside or in `out`.
    restarts : int
        Keep the best of this many runs, and measure each component's stability over them.
    project : path, optional
        A saved fit, which then settles the rank, the loss and the penalties.
    keep : {"W", "H"}, optional
        The factor of that fit to keep. By default, the one whose labels or size the new data shares.
    labels, variable, size
        How to read the source: see `nmfx.io.matrices.read_matrix`.
    **options
        Keywords of `nmfx.factorize`, such as `loss`, `solver` and `l1_H`.

    Returns
    -------
    SavedFit
        W (m, rank) and H (rank, n), with the labels of the matrix.
    """
    source = Path(source)
    _check_request(rank, restarts, project, keep, options)
    if plot and out is None:
        raise InputError("The pictures go beside the fit. Give `out` too.")
    if out and (plot or rank == "auto") and Path(out).resolve().is_relative_to(source.resolve()):
        raise InputError(f"Plots in {source} would be read as its pictures. Choose an --out outside it.")
    inputs = [source] if project is None else [source, file_of(Path(project))]
    with nullcontext() if out is None else reserving(Path(out), inputs) as place:
        saved = None if project is None else load_fit(project)
        size = size or (saved.labels.image_shape if saved and source.is_dir() else None)
        matrix = read_matrix(source, labels=labels, variable=variable, size=size)
        _describe(source, matrix)
        with naming(source):
            if saved is None:
                fit, A = _fit(matrix, rank, restarts, seed, options), matrix.values
            else:
                fit, A = project_on(saved, matrix, keep)
        fit = replace(fit, residual=distance(A, fit.W, fit.H))
        if place is not None:
            store(fit, place, A, plot=plot)
    return fit


def _check_request(rank: object, restarts: int, project: object, keep: str | None, options: dict) -> None:
    if project is None and rank is None:
        raise InputError("Give the number of components, such as -k 10, or -k auto.")
    if keep not in ((None,) if project is None else (None, "W", "H")):
        raise InputError("--keep names the factor of a saved fit, W or H. Give it with --project FIT.")
    given = [*(["rank"] * (rank is not None)), *(["restarts"] * (restarts != 1)), *options]
    if project is not None and given:
        raise InputError(f"{project} settles how new data is projected. Leave out: {some(given)}.")


def _describe(source: Path, matrix: Matrix) -> None:
    labelled = " and ".join(axis for axis in ("rows", "columns") if getattr(matrix.labels, axis))
    note = f", with labelled {labelled}" if labelled else ""
    log.info("Read %s: %d rows × %d columns%s.", source, *matrix.values.shape, note)


def _fit(matrix: Matrix, rank: Any, restarts: int, seed: int, options: dict[str, Any]) -> SavedFit:
    A, options = matrix.values, {"image_shape": matrix.labels.image_shape, "seed": seed, **options}
    curve = stability = None
    if rank == "auto":
        from nmfx.factor.rank import choose_rank

        tried = choose_rank(A, **options)
        rank, curve = tried.best, np.column_stack([tried.ranks, tried.held_out, tried.training])
        log.info("The held-out errors choose rank %d.", rank)
    if restarts == 1:
        fit = factorize(A, rank, **options)
    else:
        from nmfx.factor.restarts import best_of

        fit = best = best_of(A, rank, restarts=restarts, **options)
        stability = best.stability
    penalties = {name: float(options[name]) for name in _PENALTIES if name in options}
    _warn_of_weak_fit(A, fit, {name for name, weight in penalties.items() if weight})
    settings = {"loss": options.get("loss", "frobenius").lower(), **penalties}
    saved = SavedFit(fit.W, fit.H, matrix.labels, settings, errors=fit.errors, outcome=str(fit.outcome))
    return replace(saved, stability=stability, rank_curve=curve)


def _warn_of_weak_fit(A: Any, fit: Fit, penalties: set[str]) -> None:
    if len({name[-1] for name in penalties}) == 1:
        log.warning("A penalty on one factor fades as the scale moves to the other. Penalize both W and H.")
    if penalties and (removed := np.count_nonzero(~fit.H.any(axis=1))):
        log.warning(
            "The penalties removed %d of %d components. Lower them to keep more.", removed, len(fit.H)
        )
    if not penalties and isinstance(A, np.ndarray) and np.isnan(A.max()):
        known = sum(np.count_nonzero(line == line) for line in (A.T if A.flags.f_contiguous else A))
        if known < min(_LEAST_KNOWN * (fit.W.size + fit.H.size), A.size / 2):
            remedy = "Lower -k, or give --l2-w and --l2-h."
            log.warning(
                "Only %d entries are known: too few to trust estimates of the rest. %s", known, remedy
            )
