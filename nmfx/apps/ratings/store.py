"""A recommender as an .npz file."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from scipy.sparse import csr_array

from nmfx.apps.ratings.predictor import Predictor
from nmfx.apps.ratings.ranker import Ranker
from nmfx.apps.ratings.recommender import Recommender
from nmfx.io.archive import Arrays, assembling, from_json_array, to_json_array, write_archive

KIND, VERSION = "recommender", 1
_NOTES = ("user_ids", "item_ids", "titles", "metrics")
_RATINGS = ("data", "indices", "indptr")


def write_recommender(path: Path, model: Recommender) -> None:
    notes = to_json_array({name: getattr(model, name) for name in _NOTES})
    arrays = {name: getattr(model.R, name) for name in _RATINGS} | {"notes": notes}
    predictor = vars(model.predictor) if model.predictor else {}
    write_archive(path, KIND, VERSION, arrays | vars(model.ranker) | predictor)


def read_recommender(path: Path) -> Recommender:
    with assembling(path, KIND, VERSION, "Train it again.") as arrays:
        return _assembled(arrays)


def _assembled(arrays: Arrays) -> Recommender:
    notes = from_json_array(arrays["notes"])
    m, n = len(notes["user_ids"]), len(notes["item_ids"])
    R = csr_array(tuple(arrays[name] for name in _RATINGS), shape=(m, n))
    R.check_format(full_check=True)
    ranker, predictor = _part(Ranker, arrays), _part(Predictor, arrays) if "P" in arrays else None
    items = {len(ranker.inputs), len(ranker.outputs), len(ranker.popularity)}
    if items != {n} or (predictor and (len(predictor.P), len(predictor.Q)) != (m + 1, n + 1)):
        raise ValueError("its sizes do not agree")
    return Recommender(R=R, ranker=ranker, predictor=predictor, **notes)


def _part(kind: Any, arrays: Arrays) -> Any:
    return kind(*(arrays[field.name][()] for field in fields(kind)))
