"""A recommender as an .npz file."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nmfx.apps.ratings.predictor import Predictor
from nmfx.apps.ratings.ranker import Ranker
from nmfx.apps.ratings.recommender import Recommender
from nmfx.errors import InputError
from nmfx.io.archive import Arrays, read_archive, write_archive

KIND, VERSION = "recommender", 1
_NOTES = ("user_ids", "item_ids", "titles", "metrics")
_RATINGS = ("data", "indices", "indptr")


def write_recommender(path: Path, model: Recommender) -> None:
    notes = json.dumps({name: getattr(model, name) for name in _NOTES}).encode()
    arrays = {name: getattr(model.R, name) for name in _RATINGS} | {"notes": np.frombuffer(notes, np.uint8)}
    predictor = vars(model.predictor) if model.predictor else {}
    write_archive(path, KIND, VERSION, arrays | vars(model.ranker) | predictor)


def read_recommender(path: Path) -> Recommender:
    arrays = read_archive(path, KIND, VERSION)
    try:
        return _assembled(arrays)
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path} is a damaged recommender ({error}). Train it again.") from None


def _assembled(arrays: Arrays) -> Recommender:
    notes = json.loads(arrays["notes"].tobytes())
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
