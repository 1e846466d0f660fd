"""Train a model on a folder of class folders, and label new pictures with it."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nmfx.apps.pictures import as_patterns, working_shape
from nmfx.apps.recognizer import Recognizer, candidates, learn, load_model
from nmfx.errors import InputError, some
from nmfx.io.folders import is_excluded, list_classes, pictures_under, read_rows, say_skipped

MAX_PICTURES, MAX_CLASSES = 100_000, 5_000
_BATCH = 512

log = logging.getLogger(__name__)


class Prediction(NamedTuple):
    """`score` is 1 − (distance to `label`) / (distance to `runner_up`): 0 is a toss-up, 1 a perfect match."""

    path: str
    label: str
    score: float
    runner_up: str


def train(
    folder: str | Path,
    out: str | Path | None = None,
    *,
    model: str = "auto",
    lighting: str = "auto",
    rank: int | None = None,
    pixels: int = 2500,
    exclude: str | Sequence[str] = (),
    seed: int = 0,
) -> Recognizer:
    """Learn to tell apart the classes of pictures in the subfolders of `folder`.

    Parameters
    ----------
    folder : path
        Each subfolder is a class, and its name is the label.
    out : path, optional
        Where to store the model, as .npz.
    model : {"auto", "fisherfaces", "nmf", "eigenfaces"}
    lighting : {"auto", "root", "local", "none"}
        "auto" chooses by cross-validation.
    rank : int, optional
        Components a class for "nmf" (10), or principal axes for "eigenfaces" (50) and "fisherfaces" (150).
    pixels : int
        Pictures are scaled down to about this many.
    exclude : patterns
        Files or folders to leave out, such as "*Ambient*".
    seed : int

    Returns
    -------
    Recognizer
        With its estimated `accuracy` and `confusion`.
    """
    choices = candidates(model, lighting, rank)
    if out is not None and Path(out).suffix.lower() != ".npz":
        raise InputError(f"A model is an .npz file, and {out} is not. Give --out a name such as model.npz.")
    classes = _class_files(Path(folder), as_patterns(exclude))
    paths = [path for files in classes.values() for path in files]
    shape = working_shape(paths, pixels)
    y = np.repeat(np.arange(len(classes)), [len(files) for files in classes.values()])
    recognizer = learn(read_rows(paths, shape), y, list(classes), shape, choices, seed)
    if untested := [label for label, row in zip(classes, recognizer.confusion, strict=True) if not row.any()]:
        log.info("Left out of the estimate, as they have only one distinct picture: %s", some(untested))
    if out is not None:
        recognizer.save(out)
    return recognizer


def predict(
    model: Recognizer | str | Path,
    paths: str | Path | Iterable[str | Path],
    *,
    reject: bool = False,
    exclude: str | Sequence[str] = (),
) -> list[Prediction]:
    """Label pictures, of any size and format.

    Parameters
    ----------
    model : Recognizer, or the path of a stored one
    paths : one or more paths
        Pictures, and folders to look through.
    reject : bool
        Label a picture "unknown" if it is far from every class. Its `runner_up` is then the nearest one.
    exclude : patterns
        Files or folders to leave out.
    """
    recognizer = model if isinstance(model, Recognizer) else load_model(model)
    given = [paths] if isinstance(paths, str | Path) else paths
    files = _queries([Path(path) for path in given], as_patterns(exclude))
    batches = (read_rows(files[i : i + _BATCH], recognizer.shape) for i in range(0, len(files), _BATCH))
    verdicts = (verdict for rows in batches for verdict in recognizer.judge(rows, reject=reject))
    return [Prediction(str(file), *verdict) for file, verdict in zip(files, verdicts, strict=True)]


def _class_files(folder: Path, exclude: Sequence[str]) -> dict[str, list[Path]]:
    listings = list_classes(folder, exclude)
    say_skipped([path for listing in listings.values() for path in listing.skipped], folder)
    classes = {label: listing.images for label, listing in listings.items()}
    if len(classes) < 2:
        raise InputError(f"Training needs two or more class folders with pictures, and {folder} has fewer.")
    if len(classes) > MAX_CLASSES or sum(map(len, classes.values())) > MAX_PICTURES:
        raise InputError(
            f"{folder} has over {MAX_PICTURES:,} pictures or {MAX_CLASSES:,} classes, the limit."
        )
    return classes


def _queries(paths: Sequence[Path], exclude: Sequence[str]) -> list[Path]:
    """The pictures at `paths`. The patterns apply to the paths too, as a shell's `*` may have made them."""
    wanted = [path for path in paths if not is_excluded(path, exclude)]
    if skipped := len(paths) - len(wanted):
        log.info("Skipped %d excluded paths of the %d given.", skipped, len(paths))
    return [file for path in wanted for file in (pictures_under(path, exclude) if path.is_dir() else [path])]
