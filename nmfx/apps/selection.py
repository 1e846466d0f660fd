"""Choose a model and a lighting, and estimate the accuracy of that choice, by nested cross-validation.

The pictures of a fold are labelled by a model that was both chosen and fitted without them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from nmfx.apps.classifiers import MODELS, Classifier, Labels, Measures
from nmfx.apps.pictures import LIGHTINGS
from nmfx.factor.loop import Array
from nmfx.factor.principal import principal_scores
from nmfx.io.images import Pixels, Shape

FOLDS = 5
NEVER_HELD_OUT = -1
_SEARCH_AXES = 200


@dataclass(frozen=True)
class Candidate:
    model: str
    lighting: str
    rank: int


def assign_folds(rows: Pixels, y: Labels, rng: np.random.Generator) -> Labels:
    """Deal out each class's pictures. Copies of one stay together, or they would find each other."""
    folds, dealt = np.full(len(y), NEVER_HELD_OUT), 0
    for owner in np.unique(y):
        seen: dict[bytes, int] = {}
        originals = [seen.setdefault(row.tobytes(), len(seen)) for row in rows[y == owner]]
        if len(seen) > 1:
            folds[y == owner] = (dealt + rng.permutation(len(seen))[originals]) % FOLDS
            dealt += len(seen)
    return folds


class Validation:
    """The training pictures, `rows` of classes `y` in rising order, and every trial that is made on them."""

    def __init__(
        self, rows: Pixels, y: Labels, shape: Shape, candidates: Sequence[Candidate], seed: int
    ) -> None:
        self._y, self._shape, self._candidates, self._seed = y, shape, candidates, seed
        self._classes = int(y[-1]) + 1
        self.folds = assign_folds(rows, y, np.random.default_rng(seed))
        self._used = [fold for fold in range(FOLDS) if fold in self.folds]
        self._lit = cache(lambda lighting: LIGHTINGS[lighting](rows, shape))
        self._reduced = cache(self._reduce)
        self._mistakes = cache(self._rehearse)
        self._held_out = cache(self._try_on)

    def choose(self, without: frozenset[int] = frozenset()) -> Candidate:
        """The first candidate within a standard error of the best, judged `without` some folds."""

        judged = max(np.isin(self.folds, [*without, NEVER_HELD_OUT], invert=True).sum(), 1)

        def running_errors(candidate: Candidate) -> Iterator[int]:
            folds = (fold for fold in self._used if fold not in without)
            return accumulate(
                (self._mistakes(candidate, without | {fold})[fold] for fold in folds), initial=0
            )

        def will_do(candidate: Candidate) -> bool:
            errors = max(running_errors(candidate))
            bar = errors - math.sqrt(errors * (1 - errors / judged))
            # A rival's trials stop as soon as its errors reach the bar, which spares most of them.
            return all(any(count >= bar for count in running_errors(rival)) for rival in self._candidates)

        return self._candidates[0] if len(self._candidates) == 1 else next(filter(will_do, self._candidates))

    def fit(self, candidate: Candidate, pictures: NDArray[np.bool_] | slice = slice(None)) -> Classifier:
        X, y = self._lit(candidate.lighting)[pictures], self._y[pictures]
        return MODELS[candidate.model].fit(X, y, candidate.rank, self._shape, self._seed)

    def confusion(self) -> NDArray[np.int64]:
        """How often a held-out picture of each class (row) was given each label (column)."""
        counts = np.zeros((self._classes, self._classes), np.int64)
        for fold in self._used:
            measures = self._held_out(self.choose(frozenset({fold})), fold)
            np.add.at(counts, (self._y[self.folds == fold], measures.distances.argmin(axis=1)), 1)
        return counts

    def held_out(self, candidate: Candidate) -> Iterator[Measures]:
        """For each fold, how far its pictures are from the classes that the other folds teach."""
        return (self._held_out(candidate, fold) for fold in self._used)

    def _try_on(self, candidate: Candidate, fold: int) -> Measures:
        held = self.folds == fold
        return self.fit(candidate, ~held).measure(self._lit(candidate.lighting)[held], self._classes)

    def _rehearse(self, candidate: Candidate, folds: frozenset[int]) -> dict[int, int]:
        """The wrong labels in each of `folds`, all left out. One such fit serves two outer folds."""
        model, held = MODELS[candidate.model], np.isin(self.folds, list(folds))
        X = self._reduced(candidate.lighting)[:, : candidate.rank if model.is_principal else None]
        classifier = model.rehearse(X[~held], self._y[~held], candidate.rank)
        wrong = classifier.measure(X[held], self._classes).distances.argmin(axis=1) != self._y[held]
        return {fold: int(wrong[self.folds[held] == fold].sum()) for fold in folds}

    def _reduce(self, lighting: str) -> Array:
        """The pictures in few coordinates, found without their labels, in which a rehearsal is cheap."""
        return principal_scores(self._lit(lighting), _SEARCH_AXES)
