"""Rating models by a truncated SVD: SVD itself, and PCA. Their contract is that of `alternating`."""

from typing import Any

import numpy as np

from nmfx.apps.ratings.alternating import row_biases
from nmfx.apps.ratings.rows import folded, products
from nmfx.factor.loop import Array
from nmfx.factor.sketch import sketch
from nmfx.factor.sparse_matrix import Sparse

_SPARE_VECTORS = 32  # They make the leading ones accurate.


def singular_triplets(X: Any, rank: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """U, s and V with X ≈ U diag(s) Vᵀ, for a float32 CSR array. Beyond X's rank there are no columns."""
    found = sketch(Sparse(X), rank + _SPARE_VECTORS, rng)
    left, right = (np.linalg.norm(vectors, axis=1) for vectors in (found.U, found.V))
    s = left * right
    kept = np.flatnonzero(s[:rank] > 1e-3 * s.max())
    return found.U[kept].T / left[kept], s[kept], found.V[kept].T / right[kept]


def svd(R: Any, rank: int, rng: np.random.Generator, refills: int = 10) -> tuple[Array, Array]:
    """The truncated SVD of the table in which each missing rating is the mean, and then its own estimate.

    That table is P @ Qᵀ plus the sparse errors E, so it is never formed. Each refill fits the known
    ratings more closely, and stopping early is what keeps the model general.
    """
    E, (users, items) = R.copy(), R.tocoo().coords
    U, s, Q = singular_triplets(R, rank, rng)
    P = U * s
    for _ in range(refills):
        E.data = R.data - products(P, Q, users, items)
        basis = np.linalg.qr(E.T @ P + Q @ (P.T @ P))[0]
        P, Q = E @ basis + P @ (Q.T @ basis), basis
    return P, Q


def pca(R: Any, rank: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """The same SVD, after each user's mean and then each item's is taken out."""
    centred, (users, items) = R.copy(), R.tocoo().coords
    user_means = row_biases(centred)
    centred.data -= user_means[users]
    item_means = row_biases(centred.T.tocsr())
    centred.data -= item_means[items]
    P, Q = svd(centred, rank, rng, refills=2)
    return folded(np.column_stack([P, user_means]), np.column_stack([Q, item_means]))
