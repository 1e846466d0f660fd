"""A recommender's scores on ratings that it has not seen, beside those of the baselines."""

import logging
from dataclasses import dataclass

import numpy as np

from nmfx.apps.ratings.lists import best_items, least_relevant, list_quality
from nmfx.apps.ratings.predictor import UNKNOWN
from nmfx.apps.ratings.recommender import Recommender
from nmfx.apps.ratings.rows import with_values
from nmfx.factor.loop import Array
from nmfx.io.ratings import Ratings

MEASURES = ("rmse", "mae", "ndcg@10", "recall@10")
FALLBACKS = ("", "new user", "new item", "new user and item")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scores:
    """`predicted` has a rating for each test pair, or NaN, and `fallbacks` an index into FALLBACKS."""

    test: Ratings
    predicted: Array
    fallbacks: Array
    metrics: dict[str, dict[str, float]]


def split(ratings: Ratings, share: float, rng: np.random.Generator) -> tuple[Ratings, Ratings]:
    """The training ratings and the test ratings."""
    hidden = rng.permutation(len(ratings)) < round(share * len(ratings))
    return ratings.select(~hidden), ratings.select(hidden)


def score(model: Recommender, test: Ratings, method: str, relevant: float | None = None) -> Scores:
    """`relevant` is the least test rating that a list should find. By default it follows from the scale."""
    rows = model.users_of(test.user_ids)
    users, items = rows[test.users], model.items_of(test.item_ids)[test.items]
    fallbacks = (users == UNKNOWN) + 2 * (items == UNKNOWN)
    _describe(model, users, items, fallbacks)
    predicted = model.predictor.predict(users, items) if model.predictor else np.full(len(test), np.nan)
    metrics, liked = {}, np.ones(len(test), bool)
    if model.predictor and test.values is not None:
        metrics[method] = _errors(predicted - test.values)
        metrics["mean"] = _errors(model.predictor.mean - test.values)
        relevant = least_relevant(model.R.data) if relevant is None else relevant
    if relevant is not None and test.values is not None:
        log.info("A list should find the test ratings of %g or more.", relevant)
        liked = test.values >= relevant
    if liked.any():
        metrics |= _list_metrics(model, rows, test.users[liked], items[liked])
    else:
        log.warning("No test rating is %g or more, so the lists are not scored. Lower --relevant.", relevant)
    return Scores(test, predicted, fallbacks, metrics)


def _errors(differences: Array) -> dict[str, float]:
    return {"rmse": float(np.sqrt(np.mean(differences**2))), "mae": float(np.mean(np.abs(differences)))}


def _list_metrics(model: Recommender, rows: Array, users: Array, items: Array) -> dict[str, dict[str, float]]:
    """`rows` are the test users' rows of the model, and `users` index them."""
    seen = model.R.copy()
    seen.resize(seen.shape[0] + 1, seen.shape[1])  # UNKNOWN indexes this last, empty row.
    seen = seen[rows]
    popular = best_items(np.ones((len(rows), 1)), model.ranker.popularity[:, None], seen, 10)
    lists = {"ranking": model.ranker.best(seen, 10), "popularity": popular}
    return {
        name: dict(zip(MEASURES[2:], list_quality(top, users, items), strict=True))
        for name, (top, _) in lists.items()
    }


def _describe(model: Recommender, users: Array, items: Array, fallbacks: Array) -> None:
    known = fallbacks == 0
    if not known.all():
        log.info("%d of %d test pairs have a user or an item that is new.", (~known).sum(), len(known))
    rated = with_values(model.R, np.ones(model.R.nnz))
    if known.any() and (repeats := int(rated[users[known], items[known]].sum())):
        log.warning("%d test pairs are in the training ratings too, which distorts the scores.", repeats)
