"""The model for top-N lists. It predicts what a user will choose and like, which a predicted rating does not.

Y holds the interactions, each weighted by its rating. The model regresses Y on itself, through the SVD
U diag(s) Vᵀ of Y with its rows and columns scaled. As in ridge regression, weak directions are damped:

    scores = U diag(s³ / (s³ + knee³)) Uᵀ Y

That is a users × items table of low rank, and a new user's row needs only that user's ratings.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nmfx.apps.ratings.lists import best_items, least_relevant, list_quality
from nmfx.apps.ratings.rows import with_values
from nmfx.apps.ratings.spectral import singular_triplets
from nmfx.factor.loop import Array

# The knee is the singular value at one of these places. Directions past 8 times as far hardly count.
_KNEES = (2, 4, 8, 16, 32, 64, 128)
_DIRECTIONS = 256
_MOST_JUDGES = 3000
_TIE_BREAK = 1e-2


@dataclass(frozen=True)
class Ranker:
    """A user's scores are (weights of the user's items @ inputs) @ outputsᵀ; both are (items, directions).

    `levels` are the ratings that occur, rising, and `level_weights` what each weighs as an interaction.
    """

    inputs: Array
    outputs: Array
    levels: Array
    level_weights: Array
    popularity: Array

    def best(self, R: Any, count: int) -> tuple[Array, Array]:
        """The best unrated items of each row of ratings, and their scores."""
        X = with_values(R, np.interp(R.data, self.levels, self.level_weights))
        # A trace of popularity orders the items on which the user's own ratings have no bearing.
        P = np.insert(X @ self.inputs, 0, _TIE_BREAK, axis=1)
        Q = np.insert(self.outputs, 0, _TIE_BREAK * self.popularity / self.popularity.max(), axis=1)
        return best_items(P, Q, R, count)

    def similarities(self, item: int) -> Array:
        """Cosines between items, shrunk where few users vouch for the other item."""
        # Evening out the directions half-way lets a shared niche count for more than a shared fame.
        X = self.outputs / np.sqrt(np.linalg.norm(self.outputs, axis=0))
        lengths = np.maximum(np.linalg.norm(X, axis=1), 1e-12)
        cosines = X @ X[item] / (lengths * lengths[item])
        return cosines * self.popularity / (self.popularity + 5)


class _Spectrum:
    """The one SVD from which the ranker of any knee follows."""

    def __init__(self, R: Any, rng: np.random.Generator) -> None:
        # A rating weighs the share of all ratings that it beats, so that any scale will do.
        self._levels, counts = np.unique(R.data, return_counts=True)
        self._weights = (np.cumsum(counts) - counts / 2) / R.nnz
        weights = np.interp(R.data, self._levels, self._weights)
        users, items = R.tocoo().coords
        self._popularity = np.bincount(items, minlength=R.shape[1])
        # Scaling keeps the busiest users and the best-known items from setting every direction.
        by_user = (np.bincount(users, weights**2, R.shape[0]) + 0.25) ** -0.25
        by_item = (np.bincount(items, weights**2, R.shape[1]) + 0.5) ** -0.125
        X = with_values(R, weights * by_user[users] * by_item[items])
        U, self.s, _ = singular_triplets(X, _DIRECTIONS, rng)
        self._inputs = X.T @ U * (by_item[:, None] / self.s**2).astype(np.float32)
        self._outputs = with_values(R, weights * by_user[users]).T @ U

    def ranker(self, knee: int) -> Ranker:
        s = self.s[: 8 * knee]
        damping = 1 / (1 + (s[min(knee, len(s) - 1)] / s) ** 3)
        outputs = self._outputs[:, : len(s)] * damping
        return Ranker(
            self._inputs[:, : len(s)].copy(), outputs, self._levels, self._weights, self._popularity
        )


def fit_ranker(R: Any, knee: int, rng: np.random.Generator) -> Ranker:
    """R is a (users, items) CSR array of ratings, which are all 1 for plain interactions."""
    return _Spectrum(R, rng).ranker(knee)


def choose_knee(R: Any, rng: np.random.Generator) -> int:
    """The knee whose lists best find a hidden fifth of some users' ratings."""
    users, items = R.tocoo().coords
    is_judge = rng.permutation(R.shape[0]) < _MOST_JUDGES
    hidden = is_judge[users] & (rng.random(R.nnz) < 0.2)
    liked = hidden & (R.data >= least_relevant(R.data))
    if not liked.any() or hidden.all():
        return _KNEES[0]
    rest = type(R)((R.data[~hidden], (users[~hidden], items[~hidden])), shape=R.shape)
    spectrum, judges = _Spectrum(rest, rng), rest[is_judge]
    pairs = (np.cumsum(is_judge) - 1)[users[liked]], items[liked]
    quality = {knee: list_quality(spectrum.ranker(knee).best(judges, 50)[0], *pairs)[0] for knee in _KNEES}
    # All the ratings support more directions than four fifths of them, so a near tie goes to the higher.
    return max(knee for knee in _KNEES if quality[knee] >= 0.98 * max(quality.values()))
