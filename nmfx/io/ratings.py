"""Ratings, or plain interactions, from delimited text; and the titles of items."""

import logging
import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmfx.errors import InputError, some
from nmfx.io.delimited import Table
from nmfx.io.rating_columns import Columns, find_columns, find_title_columns

MAX_RATING = 1e15

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ratings:
    """Who rated what. No pair occurs twice.

    Attributes
    ----------
    user_ids, item_ids : list of str
    users, items : (ratings,) arrays
        Indices into the ids.
    values : (ratings,) array, or None for plain interactions
    """

    user_ids: list[str]
    item_ids: list[str]
    users: NDArray[np.int32]
    items: NDArray[np.int32]
    values: NDArray[np.float64] | None

    def __len__(self) -> int:
        return len(self.users)

    def select(self, chosen: NDArray[Any]) -> "Ratings":
        """Some of the ratings, with only the ids that they use."""
        user_ids, users = _compacted(self.user_ids, self.users[chosen])
        item_ids, items = _compacted(self.item_ids, self.items[chosen])
        return Ratings(user_ids, item_ids, users, items, None if self.values is None else self.values[chosen])


def read_ratings(path: Path, columns: Sequence[str] | None = None) -> Ratings:
    """`columns` are the names or numbers of the user, item and, if any, rating columns. None: look."""
    table = Table(path)
    found = find_columns(table, columns)
    ratings = _read_rows(table, found)
    if not len(ratings):
        raise InputError(f"{path} holds no ratings. Give a row for each: user, item and rating.")
    ratings = _last_of_each_pair(ratings, path)
    sizes = f"{len(ratings):,}", f"{len(ratings.user_ids):,}", f"{len(ratings.item_ids):,}"
    kind = "interactions" if ratings.values is None else "ratings"
    log.info("Read %s: %s %s of %s users and %s items (%s).", path, sizes[0], kind, *sizes[1:], found)
    return ratings


def read_titles(path: Path) -> dict[str, str]:
    """Each item's title, from a table with the item's id and its title or name."""
    table = Table(path)
    item, title, has_header = find_title_columns(table)
    return {cells[item]: cells[title] for _, cells in table.rows(skip=has_header)}


def _read_rows(table: Table, at: Columns) -> Ratings:
    user_codes: dict[str, int] = {}
    item_codes: dict[str, int] = {}
    users, items, values, unrated = array("i"), array("i"), array("d"), []
    line = 0

    @lru_cache(maxsize=1024)  # Most files spell only a handful of ratings.
    def value_of(cell: str) -> float:
        if abs(value := table.number(cell, line)) > MAX_RATING:
            raise table.fault(line, f"the rating {cell} is beyond ±{MAX_RATING:g}, the limit. Correct it.")
        return value

    for line, cells in table.rows(skip=at.has_header):
        user, item = cells[at.user], cells[at.item]
        if not (user and item):
            raise table.fault(
                line, f"the {'item' if user else 'user'} is empty. Fill it in, or remove the row."
            )
        if at.rating is not None:
            if math.isnan(value := value_of(cells[at.rating])):
                unrated.append(line)
                continue
            values.append(value)
        users.append(user_codes.setdefault(user, len(user_codes)))
        items.append(item_codes.setdefault(item, len(item_codes)))
    if unrated:
        log.warning(
            "Skipped %d rows of %s that have no rating: lines %s.", len(unrated), table.path, some(unrated)
        )
    rated = None if at.rating is None else np.asarray(values)
    return Ratings(list(user_codes), list(item_codes), np.asarray(users), np.asarray(items), rated)


def _last_of_each_pair(ratings: Ratings, path: Path) -> Ratings:
    pairs = ratings.users.astype(np.int64) * len(ratings.item_ids) + ratings.items
    last = len(pairs) - 1 - np.unique(pairs[::-1], return_index=True)[1]
    if len(last) == len(pairs):
        return ratings
    log.info("%d rows of %s repeat a user and item. The last counts.", len(pairs) - len(last), path)
    return ratings.select(np.sort(last))


def _compacted(ids: list[str], codes: NDArray[np.int32]) -> tuple[list[str], NDArray[np.int32]]:
    used = np.bincount(codes, minlength=len(ids)) > 0
    return [ids[code] for code in np.flatnonzero(used)], (np.cumsum(used, dtype=np.int32) - 1)[codes]
