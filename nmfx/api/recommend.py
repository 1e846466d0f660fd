"""`recommend`: from a file of ratings to top-N lists, scores and a saved model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nmfx.apps.checks import check_up_to
from nmfx.apps.ratings.files import FILES, MODEL, write_files
from nmfx.apps.ratings.predictor import MAX_RANK, METHODS
from nmfx.apps.ratings.recommender import Recommender, Trainer
from nmfx.apps.ratings.scoring import Scores, score, split
from nmfx.apps.ratings.store import read_recommender
from nmfx.errors import InputError, some
from nmfx.factor.checks import checked_choice
from nmfx.io.out_folder import file_in, filling_if
from nmfx.io.ratings import Ratings, read_ratings, read_titles

MAX_TOP = 1000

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
    method = checked_choice(method, "method", METHODS)
    _check(rank, top, holdout)
    inputs = [Path(path) for path in (ratings, test, items) if path is not None]
    with filling_if(out, "recommend", FILES, inputs) as draft:
        known = read_ratings(Path(ratings), columns)
        titles = {} if items is None else _titles(Path(items), known.item_ids)
        unseen = None if test is None else read_ratings(Path(test), columns)
        train = Trainer(method, rank, np.random.default_rng(seed))
        model, scores = _train_and_score(train, known, unseen, holdout, relevant)
        model = replace(model, titles=titles, metrics=scores.metrics if scores else {})
        if draft is not None:
            write_files(draft, model, scores, top)
    return model


def load_recommender(path: str | Path) -> Recommender:
    """Open the model.npz that `recommend` wrote, or the folder that holds it."""
    return read_recommender(file_in(Path(path), MODEL))


def _check(rank: int | None, top: int, holdout: float) -> None:
    if rank is not None:
        check_up_to(rank, "The rank", MAX_RANK)
    check_up_to(top, "The length of a list", MAX_TOP)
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
