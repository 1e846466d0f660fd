"""The words that a model knows, and the weights that they get in a document: sublinear tf-idf."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from nmfx.factor.loop import Array

MAX_TERMS = 200_000
_FEW_DOCUMENTS = 20


@dataclass(frozen=True)
class Vocabulary:
    """Terms, the commonest first, and the inverse document frequency of each."""

    terms: list[str]
    idf: Array

    def weigh(self, counts: csr_array, words: Sequence[str]) -> csr_array:
        """(documents, terms): (1 + log count) × idf, in rows of length 1. Other words are left out."""
        numbers = {term: number for number, term in enumerate(self.terms)}
        columns = np.array([numbers.get(word, -1) for word in words], np.int32)[counts.indices]
        known = np.flatnonzero(columns >= 0)
        starts, columns = np.searchsorted(known, counts.indptr).astype(np.int32), columns[known]
        values = (1 + np.log(counts.data[known])) * self.idf[columns]
        X = csr_array((values, columns, starts), shape=(counts.shape[0], len(self.terms)))
        squares = csr_array((values**2, columns, starts), shape=X.shape).sum(axis=1)
        X.data /= np.repeat(np.sqrt(squares), np.diff(starts))
        return X


def learn_vocabulary(
    counts: csr_array, words: Sequence[str], stop_words: Collection[str], least: int | None, most_share: float
) -> Vocabulary:
    """The words that are in `least` documents or more, and in at most `most_share` of them."""
    documents = max(int(np.count_nonzero(np.diff(counts.indptr))), 1)
    if least is None:
        least = 1 if documents < _FEW_DOCUMENTS else max(2, int(math.log10(documents)))
    frequency = np.bincount(counts.indices, minlength=len(words))
    usable = np.flatnonzero((frequency >= least) & (frequency <= max(most_share * documents, 1)))
    # Common terms side by side stay in the cache together.
    usable = usable[np.argsort(-frequency[usable], kind="stable")]
    kept = [column for column in usable.tolist() if words[column] not in stop_words][:MAX_TERMS]
    # With no constant added, the commonest words of any language weigh next to nothing.
    idf = np.log((1 + documents) / frequency[kept])
    return Vocabulary([words[column] for column in kept], idf.astype(np.float32))
