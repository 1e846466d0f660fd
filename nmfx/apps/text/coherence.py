"""How well a topic's terms go together: normalized pointwise mutual information (Bouma 2009)."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from nmfx.factor.loop import Array


def coherence(X: csr_array, topics: Sequence[Array]) -> Array:
    """For each list of columns of X (documents, terms), the mean NPMI of its pairs.

    That is −1 for terms that never share a document, 0 by chance, and 1 for terms that always do.
    """
    used = np.unique(np.concatenate(topics))
    present = (X[:, used] != 0).astype(np.float64).tocsc()
    return np.array([_mean_npmi(present[:, np.searchsorted(used, terms)]) for terms in topics])


def _mean_npmi(present: csr_array) -> float:
    if present.shape[1] < 2:
        return math.nan
    shares = (present.T @ present).toarray() / present.shape[0]
    i, j = np.triu_indices(len(shares), 1)
    both = shares[i, j]
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(both / (shares[i, i] * shares[j, j])) / -np.log(both)
    return float(np.select([both == 0, both == 1], [-1, 1], npmi).mean())
