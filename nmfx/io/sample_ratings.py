"""Sample ratings, made up: users with a few tastes, who mostly rate the kinds of item that they like."""

from pathlib import Path

import numpy as np

from nmfx.io.csv_file import write_csv

_KINDS = ("comedy", "drama", "thriller", "western", "musical", "documentary")
_USERS, _ITEMS = 300, 240


def write_ratings(path: Path) -> None:
    rng = np.random.default_rng(0)
    kinds = np.arange(_ITEMS) % len(_KINDS)
    items = [f"{_KINDS[kind]}-{index // len(_KINDS) + 1}" for index, kind in enumerate(kinds)]
    quality, fame = rng.normal(0, 0.4, _ITEMS), rng.normal(0, 0.7, _ITEMS)
    rows = []
    for user in range(1, _USERS + 1):
        liking = rng.normal(0, 0.7, len(_KINDS))[kinds] + quality
        urge = fame + 2 * liking + rng.gumbel(size=_ITEMS)
        stars = np.clip(np.rint(rng.normal(2.9, 0.3) + liking + rng.normal(0, 0.5, _ITEMS)), 1, 5)
        rows += [(user, items[item], int(stars[item])) for item in np.argsort(-urge)[: rng.integers(12, 60)]]
    write_csv(path, ["user", "item", "rating"], rows)
