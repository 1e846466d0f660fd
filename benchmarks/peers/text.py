"""scikit-learn's topic models."""

import csv
from pathlib import Path

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks.peers.matrices import model

WORDS = {"max_df": 0.95, "min_df": 2, "stop_words": "english"}


def pipeline(method: str, k: int) -> Pipeline:
    if method == "LDA":
        return make_pipeline(CountVectorizer(**WORDS), LatentDirichletAllocation(k, random_state=0))
    models = {"KL NMF": model(k, "kl"), "NMF": model(k), "SVD": TruncatedSVD(k, random_state=0)}
    return make_pipeline(TfidfVectorizer(**WORDS, dtype=np.float32), models[method])


def topics(folder: str, k: int, out: str) -> None:
    paths = sorted(Path(folder).glob("*/*"))
    W = pipeline("KL NMF", k).fit_transform([path.read_text("utf-8") for path in paths])
    names = [path.relative_to(folder).as_posix() for path in paths]
    with Path(out, "documents.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("document", "topic"), *zip(names, W.argmax(axis=1), strict=True)])
