"""The files of `nmfx recommend`."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nmfx.apps.ratings.lists import NO_ITEM
from nmfx.apps.ratings.recommender import Recommender
from nmfx.apps.ratings.scoring import FALLBACKS, MEASURES, Scores
from nmfx.apps.ratings.store import write_recommender
from nmfx.io.csv_file import write_csv

MODEL = "model.npz"
FILES = ("top.csv", "predictions.csv", "metrics.csv", MODEL)

log = logging.getLogger(__name__)


def write_files(folder: Path, model: Recommender, scores: Scores | None, top: int) -> None:
    lists, predictions, metrics, saved = (folder / name for name in FILES)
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
