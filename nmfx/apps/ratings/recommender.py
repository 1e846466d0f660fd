"""A trained recommender: the ratings, a model that ranks items, and one that predicts ratings."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nmfx.apps.ratings.lists import NO_ITEM
from nmfx.apps.ratings.predictor import UNKNOWN, Predictor, fit_predictor
from nmfx.apps.ratings.ranker import Ranker, choose_knee, fit_ranker
from nmfx.errors import InputError, some
from nmfx.factor.checks import checked_count
from nmfx.factor.loop import Array
from nmfx.io.ratings import Ratings

log = logging.getLogger(__name__)


class Suggestion(NamedTuple):
    """`score` orders the list. `predicted` is the rating that the user would give."""

    item: str
    score: float
    predicted: float | None
    title: str | None


@dataclass(frozen=True)
class Recommender:
    """Answers for a known user, for an item and for a new user.

    Attributes
    ----------
    user_ids, item_ids : list of str
    R : (users, items) CSR array
        The training ratings.
    predictor : Predictor, or None for plain interactions
    titles : dict
    metrics : dict
        For each model and baseline that was scored, its measures by name.
    """

    user_ids: list[str]
    item_ids: list[str]
    R: Any
    ranker: Ranker
    predictor: Predictor | None
    titles: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, dict[str, float]] = field(default_factory=dict)

    def for_user(self, user: str, count: int = 10) -> list[Suggestion]:
        """The best items that `user` has not rated."""
        (row,) = self.users_of([user])
        if row == UNKNOWN:
            raise InputError(
                f"The model has no user {user!r}. For a new user, give some ratings with --rated."
            )
        items, scores = self._best(self.R[[row]], count)
        predicted = self.predictor.predict(np.full_like(items, row), items) if self.predictor else None
        return self._suggestions(items, scores, predicted)

    def for_new_user(self, rated: Mapping[str, float | None], count: int = 10) -> list[Suggestion]:
        """The best other items for someone who gave these ratings. None stands for the highest rating."""
        codes = self._known_items(list(rated))
        values = np.array([self.ranker.levels[-1] if value is None else value for value in rated.values()])
        if not np.isfinite(values).all():
            raise InputError("A rating is not finite. Give each as a number.")
        codes, values = codes[codes != UNKNOWN], values[codes != UNKNOWN]
        if len(set(codes)) < len(codes):
            raise InputError("An item is rated by its id and by its title. Give it once.")
        row = _as_matrix(np.zeros_like(codes), codes, values, (1, len(self.item_ids)))
        items, scores = self._best(row, count)
        predicted = self.predictor.predict_for_new(codes, values, items) if self.predictor else None
        return self._suggestions(items, scores, predicted)

    def like(self, item: str, count: int = 10) -> list[Suggestion]:
        """The items that are most liked by the same kind of user as `item`."""
        (code,) = self._known_items([item])
        scores = self.ranker.similarities(code)
        order = np.argsort(-scores, kind="stable")
        items = order[order != code][: self._length(count)]
        return self._suggestions(items, scores[items], None)

    def predict(self, users: Sequence[str], items: Sequence[str]) -> Array:
        """The rating of each item by the user beside it. An unknown one is taken for a typical newcomer."""
        if self.predictor is None:
            raise InputError("This model learned from interactions without ratings, so it predicts none.")
        if len(users) != len(items):
            raise InputError(f"Give a user for each item, not {len(users)} for {len(items)}.")
        return self.predictor.predict(self.users_of(users), self.items_of(items))

    def users_of(self, ids: Sequence[str]) -> Array:
        return np.array([self._user_codes.get(str(name), UNKNOWN) for name in ids], np.int32)

    def items_of(self, ids: Sequence[str]) -> Array:
        return np.array([self._item_codes.get(str(name), UNKNOWN) for name in ids], np.int32)

    @cached_property
    def _user_codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.user_ids)}

    @cached_property
    def _item_codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.item_ids)}

    def _known_items(self, names: list[str]) -> Array:
        """The codes of items named by id or by title. It is enough that one is known."""
        codes = self.items_of([self._id_of(str(name)) for name in names])
        unknown = some(repr(name) for name, code in zip(names, codes, strict=True) if code == UNKNOWN)
        if (codes == UNKNOWN).all():
            raise InputError(f"The model has no item {unknown}. Give ids such as {some(self.item_ids[:3])}.")
        if unknown:
            log.warning("Left out items that the model does not have: %s", unknown)
        return codes

    def _id_of(self, name: str) -> str:
        if name in self._item_codes:
            return name
        ids = [item for item, title in self.titles.items() if title == name]
        if len(ids) > 1:
            raise InputError(f"Several items have the title {name!r}. Give one of their ids: {some(ids)}.")
        return ids[0] if ids else name

    def _length(self, count: int) -> int:
        return min(checked_count(count, "The length of a list"), len(self.item_ids))

    def _best(self, row: Any, count: int) -> tuple[Array, Array]:
        (items,), (scores,) = self.ranker.best(row, self._length(count))
        return items[items != NO_ITEM], scores[items != NO_ITEM]

    def _suggestions(self, items: Array, scores: Array, predicted: Array | None) -> list[Suggestion]:
        names = [self.item_ids[item] for item in items]
        ratings = [None] * len(names) if predicted is None else predicted.tolist()
        return list(map(Suggestion, names, scores.tolist(), ratings, map(self.titles.get, names)))


@dataclass
class Trainer:
    """Trains recommenders alike. What the first learns about the data's knee, the next takes over."""

    method: str
    rank: int | None
    rng: np.random.Generator
    knee: int | None = None

    def __call__(self, ratings: Ratings) -> Recommender:
        values = np.ones(len(ratings)) if ratings.values is None else ratings.values
        R = _as_matrix(ratings.users, ratings.items, values, (len(ratings.user_ids), len(ratings.item_ids)))
        self.knee = self.knee or choose_knee(R, self.rng)
        ranker = fit_ranker(R, self.knee, self.rng)
        predictor = fit_predictor(R, self.method, self.rank, self.rng) if np.ptp(values) else None
        return Recommender(ratings.user_ids, ratings.item_ids, R, ranker, predictor)


def _as_matrix(users: Array, items: Array, values: Array, shape: tuple[int, int]) -> Any:
    return csr_array((values, (users, items)), shape=shape, dtype=np.float64)
