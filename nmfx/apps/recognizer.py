"""A trained classifier with its labels and preprocessing: how it is made, used and stored."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmfx.apps.classifiers import MODELS, Classifier, Labels, Measures
from nmfx.apps.pictures import LIGHTINGS
from nmfx.apps.selection import Candidate, Validation
from nmfx.errors import InputError
from nmfx.factor.checks import checked_choice, checked_count
from nmfx.io.archive import Arrays, assembling, write_archive
from nmfx.io.images import Pixels, Shape

UNKNOWN = "unknown"
_KIND, _VERSION = "model", 1


class Verdict(NamedTuple):
    label: str
    score: float
    runner_up: str


@dataclass(frozen=True, repr=False)
class Recognizer:
    """A trained model.

    Attributes
    ----------
    labels : list of str
    shape : (height, width)
        The size to which every picture is brought.
    model, lighting : str
        What was chosen.
    confusion : (classes, classes) int array
        How often a held-out picture of each class (row) was given each label (column).
    limits : (distance, unexplained)
        Past either, a picture is far from every class.
    """

    labels: list[str]
    shape: Shape
    model: str
    lighting: str
    classifier: Classifier
    confusion: NDArray[np.int64]
    limits: tuple[float, float]

    def __repr__(self) -> str:
        return f"<Recognizer: {self.model}, {self.lighting} lighting, {len(self.labels)} classes>"

    @property
    def accuracy(self) -> float:
        """The share of held-out pictures that were labelled right. NaN if none could be held out."""
        return float(self.confusion.trace() / self.confusion.sum()) if self.confusion.any() else math.nan

    def judge(self, rows: Pixels, *, reject: bool = False) -> list[Verdict]:
        """A verdict on each row, which is a picture of size `shape` with its columns stacked."""
        if reject:
            self._check_can_reject()
        distances, unexplained = self.classifier.measure(
            LIGHTINGS[self.lighting](rows, self.shape), len(self.labels)
        )
        order = np.argsort(distances, axis=1, kind="stable")[:, :2]
        nearest, second = np.take_along_axis(distances, order, axis=1).T
        scores = 1 - np.divide(nearest, second, out=np.ones(len(rows)), where=second > 0)
        rejected = reject & ((nearest > self.limits[0]) | (unexplained > self.limits[1]))
        return [
            Verdict(UNKNOWN, 0.0, self.labels[best])
            if is_far
            else Verdict(self.labels[best], score, self.labels[other])
            for (best, other), score, is_far in zip(order, scores.tolist(), rejected, strict=True)
        ]

    def _check_can_reject(self) -> None:
        if UNKNOWN in self.labels:
            raise InputError(
                f"--reject would clash with the class {UNKNOWN!r}. Rename its folder and train again."
            )
        if not self.confusion.any():
            raise InputError(
                "--reject needs to know how far apart a class's pictures lie. Train on two or more of each."
            )

    def save(self, path: str | Path) -> None:
        """Store the model as an .npz file."""
        own = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "classifier"}
        write_archive(Path(path), _KIND, _VERSION, own | vars(self.classifier))


def load_model(path: str | Path) -> Recognizer:
    """Open a model that `train` stored."""
    with assembling(Path(path), _KIND, _VERSION, "Train it again.") as arrays:
        recognizer = _from_arrays(arrays)
        recognizer.judge(np.zeros((1, math.prod(recognizer.shape)), np.uint8))  # Its parts must fit together.
    return recognizer


def _from_arrays(arrays: Arrays) -> Recognizer:
    model, (height, width), limits = str(arrays["model"]), arrays["shape"].tolist(), arrays["limits"].tolist()
    kind = MODELS[model].kind
    parts = [arrays[field.name] for field in fields(kind)]
    if len(parts[0]) != height * width:
        raise ValueError("its sizes do not agree")
    labels, lighting = arrays["labels"].tolist(), str(arrays["lighting"])
    return Recognizer(
        labels, (height, width), model, lighting, kind(*parts), arrays["confusion"], tuple(limits)
    )


def candidates(model: str, lighting: str, rank: int | None) -> list[Candidate]:
    """What the options leave to choose from, in order of preference."""
    models, lightings = _named("model", model, MODELS), _named("lighting", lighting, LIGHTINGS)
    if rank is not None:
        checked_count(rank, "The rank")
        if len(models) > 1:
            raise InputError("--rank means something else in each model. Give --model too.")
    return [Candidate(name, light, rank or MODELS[name].rank) for name in models for light in lightings]


def _named(option: str, name: str, names: Collection[str]) -> list[str]:
    chosen = checked_choice(name, option, ["auto", *names])
    return list(names) if chosen == "auto" else [chosen]


def learn(
    rows: Pixels, y: Labels, labels: Sequence[str], shape: Shape, choices: Sequence[Candidate], seed: int
) -> Recognizer:
    """Choose among `choices`, and fit the choice to all the pictures. `y` is in rising order."""
    validation = Validation(rows, y, shape, choices, seed)
    chosen = validation.choose()
    limits = _limits(list(validation.held_out(chosen)))
    classifier, confusion = validation.fit(chosen), validation.confusion()
    return Recognizer(list(labels), shape, chosen.model, chosen.lighting, classifier, confusion, limits)


def _limits(folds: Sequence[Measures]) -> tuple[float, float]:
    """Limits that about 19 in 20 pictures of known classes stay within."""
    if not folds:
        return math.inf, math.inf
    nearest = np.concatenate([fold.distances.min(axis=1) for fold in folds])
    unexplained = np.concatenate([fold.unexplained for fold in folds])
    # This quantile is the one that a further picture has the stated chance to stay under.
    return float(np.quantile(nearest, 0.95, method="weibull")), float(1.1 * unexplained.max() + 1e-4)
