"""`recommend`: from a file of ratings to top-N lists, scores and a saved model."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from nmfx.apps.ratings.lists import NO_ITEM
from nmfx.apps.ratings.predictor import MAX_RANK, METHODS
from nmfx.apps.ratings.recommender import Recommender, Trainer
from nmfx.apps.ratings.scoring import FALLBACKS, MEASURES, Scores, score, split
from nmfx.apps.ratings.store import read_recommender, write_recommender
from nmfx.errors import InputError, some, suggest
from nmfx.io.csv_file import write_csv
from nmfx.io.out_folder import file_in, filling
from nmfx.io.ratings import Ratings, read_ratings, read_titles

MAX_TOP = 1000
_MODEL = "model.npz"
_FILES = ("top.csv", "predictions.csv", "metrics.csv", _MODEL)

log = logging.getLogger(__name__)


def recommend(
    ratings: str | Path,
    *,
    out: str | Path | None = None,
    test: str | Path | None = None,
    holdout: float = 0.2,
    method: str = "bpmf",
    rank: int | None = None,
    top: int = 10,
    items: str | Path | None = None,
    columns: Sequence[str] | None = None,
    relevant: float | None = None,
    seed: int = 0,
) -> Recommender:
    """Learn from ratings or plain interactions, score the result, and list the best items for every user.

    Parameters
    ----------
    ratings : path
        Delimited text with a user, an item and, optionally, a rating in each row.
    out : path, optional
        A folder for top.csv, predictions.csv, metrics.csv and model.npz.
    test : path, optional
        Ratings to score on, in place of a held-out share.
    holdout : float
        The share to hold out for scoring. The model that is returned then learns from all the ratings.
    method : {"bpmf", "als", "pmf", "nmf", "pca", "svd"}
        How ratings are predicted. Lists come from a ranking model, whatever the method.
    rank : int, optional
        The method's number of factors. By default it grows with the ratings for each user and item.
    top : int
        The length of each list.
    items : path, optional
        A table of item ids and titles.
    columns : sequence of str, optional
        The names or numbers of the user, item and rating columns. Give two for plain interactions.
    relevant : float, optional
        The least test rating that a list should find. By default, the top quarter of the scale.

    Returns
    -------
    Recommender
        With `for_user`, `for_new_user`, `like`, `predict` and `metrics`.
    """
    _check(method := method.lower(), rank, top, holdout)
    inputs = [Path(path) for path in (ratings, test, items) if path is not None]
    with nullcontext() if out is None else filling(Path(out), "recommend", _FILES, inputs) as draft:
        known = read_ratings(Path(ratings), columns)
        titles = {} if items is None else _titles(Path(items), known.item_ids)
        unseen = None if test is None else read_ratings(Path(test), columns)
        train = Trainer(method, rank, np.random.default_rng(seed))
        model, scores = _train_and_score(train, known, unseen, holdout, relevant)
        model = replace(model, titles=titles, metrics=scores.metrics if scores else {})
        if draft is not None:
            _write(draft, model, scores, top)
    return model


def load_recommender(path: str | Path) -> Recommender:
    """Open the model.npz that `recommend` wrote, or the folder that holds it."""
    return read_recommender(file_in(Path(path), _MODEL))


def _check(method: str, rank: int | None, top: int, holdout: float) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    if rank is not None and not 1 <= rank <= MAX_RANK:
        raise InputError(f"The rank must be from 1 to {MAX_RANK}, not {rank}.")
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"A list must have from 1 to {MAX_TOP:,} items, not {top}.")
    if not 0 <= holdout < 1:
        raise InputError(f"The held-out share must be at least 0 and below 1, not {holdout}.")


def _titles(path: Path, item_ids: list[str]) -> dict[str, str]:
    titles = read_titles(path)
    untitled = [item for item in item_ids if item not in titles]
    if len(untitled) == len(item_ids):
        raise InputError(
            f"{path} has none of the rated items, such as {some(item_ids[:3])}. Use the same ids."
        )
    if untitled:
        log.warning("%s has no title for %d items: %s", path, len(untitled), some(untitled))
    return {item: titles[item] for item in item_ids if item in titles}


def _train_and_score(
    train: Trainer, known: Ratings, test: Ratings | None, holdout: float, relevant: float | None
) -> tuple[Recommender, Scores | None]:
    if test is not None:
        model = train(known)
        return model, score(model, test, train.method, relevant)
    scores, (kept, hidden) = None, split(known, holdout, train.rng)
    if len(kept) and len(hidden):
        log.info("Scoring on %s held-out rows, then learning from all.", f"{len(hidden):,}")
        scores = score(train(kept), hidden, train.method, relevant)
    return train(known), scores


def _write(folder: Path, model: Recommender, scores: Scores | None, top: int) -> None:
    lists, predictions, metrics, saved = (folder / name for name in _FILES)
    write_csv(lists, ["user", "rank", "item", "score", *["title"] * bool(model.titles)], _lists(model, top))
    write_csv(predictions, ["user", "item", "rating", "predicted", "fallback"], _predictions(scores))
    write_csv(
        metrics,
        ["model", *MEASURES],
        ([name, *map(row.get, MEASURES)] for name, row in model.metrics.items()),
    )
    write_recommender(saved, model)


def _lists(model: Recommender, count: int) -> Iterator[list[object]]:
    top, best = model.ranker.best(model.R, min(count, len(model.item_ids)))
    if short := np.count_nonzero((top != NO_ITEM).sum(axis=1) < count):
        log.info("%d users have fewer than %d unrated items, so their lists are shorter.", short, count)
    for user, items, scores in zip(model.user_ids, top, best, strict=True):
        names = [model.item_ids[item] for item in items.tolist() if item != NO_ITEM]
        for place, (name, value) in enumerate(zip(names, scores, strict=False), 1):
            yield [user, place, name, value, *([model.titles.get(name)] if model.titles else [])]


def _predictions(scores: Scores | None) -> Iterator[tuple[object, ...]]:
    if scores is None:
        return iter(())
    test = scores.test
    users, items = map(test.user_ids.__getitem__, test.users), map(test.item_ids.__getitem__, test.items)
    values = [None] * len(test) if test.values is None else test.values.tolist()
    fallbacks = map(FALLBACKS.__getitem__, scores.fallbacks)
    return zip(users, items, values, scores.predicted.tolist(), fallbacks, strict=True)
