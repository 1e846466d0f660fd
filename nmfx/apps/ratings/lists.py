"""Each user's best unseen items, and how good such lists are."""

from typing import Any

import numpy as np

from nmfx.apps.ratings.kernels import keep_best
from nmfx.factor.loop import Array

NO_ITEM = -1
_USERS_AT_ONCE, _ITEMS_AT_ONCE = 1024, 512


def best_items(P: Array, Q: Array, seen: Any, count: int) -> tuple[Array, Array]:
    """The `count` largest of each row of P @ Qᵀ, outside the entries of the CSR array `seen`.

    Returns the items and their scores, each (users, count). A list that runs out ends in NO_ITEM.
    """
    P, Q = P.astype(np.float32, copy=False), Q.astype(np.float32, copy=False)
    top, best = np.full((len(P), count), NO_ITEM), np.full((len(P), count), -np.inf, np.float32)
    # A score is at most ‖p‖‖q‖. With the items in order of ‖q‖, most lists are final long before the last.
    user_lengths, item_lengths = np.linalg.norm(P, axis=1), np.linalg.norm(Q, axis=1)
    order = np.argsort(-item_lengths, kind="stable")
    users = np.arange(len(P))
    for first in range(0, len(Q), _ITEMS_AT_ONCE):
        items = order[first : first + _ITEMS_AT_ONCE]
        users = users[user_lengths[users] * item_lengths[items[0]] > best[users, -1]]
        Qt = Q[items].T
        for start in range(0, len(users), _USERS_AT_ONCE):
            some = users[start : start + _USERS_AT_ONCE]
            keep_best(P[some] @ Qt, some, items, seen.indptr, seen.indices, top, best)
    return top, best


def list_quality(top: Array, users: Array, items: Array) -> tuple[float, float]:
    """The mean NDCG and recall of the lists `top`, over those users that have a relevant (user, item) pair.

    A relevant item that no list can hold, as it was not in training, has a negative index.
    """
    count, width = top.shape[1], max(top.max(), items.max()) + 1
    relevant = users[items >= 0].astype(np.int64) * width + items[items >= 0]
    hits = np.isin(np.arange(len(top))[:, None] * width + top, relevant) & (top != NO_ITEM)
    wanted = np.bincount(users, minlength=len(top))
    hits, wanted = hits[wanted > 0], wanted[wanted > 0]
    gains = 1 / np.log2(np.arange(2, count + 2))
    ideal = np.cumsum(gains)[np.minimum(wanted, count) - 1]
    return float(np.mean(hits @ gains / ideal)), float(np.mean(hits.sum(axis=1) / wanted))


def least_relevant(values: Array) -> float:
    """The rating from which an item counts as liked: the top quarter of the scale, so 4 out of 5.

    On a scale with a long tail, such as play counts, it is lowered to take in a tenth of the ratings.
    """
    return float(min(0.25 * values.min() + 0.75 * values.max(), np.quantile(values, 0.9)))
