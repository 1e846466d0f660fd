"""A topic model: learned from documents, saved, and applied to other documents."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from nmfx.apps.text.coherence import coherence
from nmfx.apps.text.methods import METHODS
from nmfx.apps.text.vocabulary import Vocabulary, learn_vocabulary
from nmfx.apps.text.words import count_words
from nmfx.errors import InputError
from nmfx.factor.checks import checked_count
from nmfx.factor.loop import Array
from nmfx.io.archive import assembling, write_archive

_KIND, _VERSION = "topic model", 1
_COHERENCE_TERMS = 10


@dataclass(frozen=True)
class TopicModel:
    """Topics, the largest first.

    Attributes
    ----------
    method : str
    vocabulary : Vocabulary
    H : (topics, terms) array
        Each row sums to 1. With "svd" it has length 1, and signs.
    shares : (topics,) array
        Each topic's part of the documents that it was learned from.
    coherence : (topics,) array
        The NPMI of each topic's ten best terms in those documents.
    """

    method: str
    vocabulary: Vocabulary
    H: Array
    shares: Array
    coherence: Array

    def top_terms(self, count: int = 10) -> list[dict[str, float]]:
        """For each topic, up to `count` terms and their weights, the best first."""
        checked_count(count, "The number of terms")
        weights = METHODS[self.method].term_weights(self.H, self.shares)
        return [{self.vocabulary.terms[i]: float(row[i]) for i in _best(row, count)} for row in weights]

    def mixtures(self, texts: Sequence[str]) -> Array:
        """(documents, topics). A document with none of the model's terms gets zeros."""
        X = self.vocabulary.weigh(*count_words(texts))
        filled = np.flatnonzero(np.diff(X.indptr))
        mixtures = np.zeros((len(texts), len(self.H)))
        if len(filled):
            mixtures[filled] = METHODS[self.method].mixtures(X[filled], self.H)
        return mixtures

    def save(self, path: str | Path) -> None:
        arrays = {"H": self.H, "shares": self.shares, "coherence": self.coherence, "idf": self.vocabulary.idf}
        # One string of UTF-8 is many times smaller than an array of strings as wide as the longest.
        terms = np.frombuffer(" ".join(self.vocabulary.terms).encode(), np.uint8)
        write_archive(Path(path), _KIND, _VERSION, {"method": self.method, "terms": terms, **arrays})

    @classmethod
    def load(cls, path: str | Path) -> "TopicModel":
        with assembling(Path(path), _KIND, _VERSION, "Learn it again.") as arrays:
            terms, idf = arrays["terms"].tobytes().decode().split(), arrays["idf"].astype(np.float32)
            method, H, shares, npmi = (
                str(arrays["method"]),
                arrays["H"],
                arrays["shares"],
                arrays["coherence"],
            )
            k, n = len(H), len(terms)
            if (H.shape, shares.shape, npmi.shape, idf.shape) != ((k, n), (k,), (k,), (n,)):
                raise ValueError("its sizes do not agree")
            if method not in METHODS:
                raise ValueError(f"there is no method {method!r}")
            return cls(method, Vocabulary(terms, idf), H, shares, npmi)


@dataclass(frozen=True)
class Topics:
    """A model, and the documents in its terms.

    Attributes
    ----------
    model : TopicModel
    names : list of str
    mixtures : (documents, topics) array
        Each row sums to 1, or is zero if the document has no term. With "svd" it holds cosines.
    """

    model: TopicModel
    names: list[str]
    mixtures: Array

    @property
    def main(self) -> Array:
        """Each document's main topic, numbered from 1 as in the files, or 0 if it has none."""
        return np.where(self.mixtures.any(axis=1), self.mixtures.argmax(axis=1) + 1, 0)


def learn(
    texts: Sequence[str],
    k: int,
    rng: np.random.Generator,
    *,
    method: str,
    stop_words: Collection[str],
    min_documents: int | None,
    max_share: float,
) -> tuple[TopicModel, Array]:
    """The model, and the documents' mixtures (documents, k). One with no terms gets zeros."""
    counts, words = count_words(texts)
    vocabulary = learn_vocabulary(counts, words, stop_words, min_documents, max_share)
    X = vocabulary.weigh(counts, words)
    filled = np.flatnonzero(np.diff(X.indptr))
    X = X[filled]
    _require_room(X, k)
    W, H = METHODS[method].fit(X, k, rng)

    sizes = np.abs(W).sum(axis=0, dtype=np.float64)
    order = np.argsort(-sizes, kind="stable")
    H, shares, mixtures = H[order], sizes[order] / sizes.sum(), np.zeros((len(texts), k))
    mixtures[filled] = W[:, order]
    best = [_best(row, _COHERENCE_TERMS) for row in METHODS[method].term_weights(H, shares)]
    return TopicModel(method, vocabulary, H, shares, coherence(X, best)), mixtures


def _require_room(X: csr_array, k: int) -> None:
    documents, terms = X.shape
    if k > min(documents, terms):
        raise InputError(
            f"{k} topics need at least as many documents and terms, but there are {terms} usable terms in "
            f"{documents} documents. Give more text, a lower -k or --min-documents, or a higher --max-share."
        )


def _best(weights: Array, count: int) -> Array:
    """The places of up to `count` positive weights, the highest first."""
    places = np.flatnonzero(weights >= np.partition(weights, -min(count, len(weights)))[-count:].min())
    places = places[np.argsort(-weights[places], kind="stable")[:count]]
    return places[weights[places] > 0]
