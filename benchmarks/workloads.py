"""The matrices on which factorizations are timed.

Pixels are scaled to 0-1. On 0-255, scikit-learn's stop rule fires after a few iterations, far too early.
"""

import tarfile
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import load_digits, load_iris
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.harness import DATA
from benchmarks.peers.text import WORDS
from nmfx.factor.blocks import to_blocks
from nmfx.io.folders import list_images, read_columns
from nmfx.io.images import read_grey

ORL_SHAPE, YALE_SHAPE = (112, 92), (48, 42)


class Workload(NamedTuple):
    make: Callable[[], Any]
    rank: int
    loss: str = "frobenius"
    image_shape: tuple[int, int] | None = None

    def matrix(self) -> Any:
        A = self.make().astype(np.float32)
        return np.ascontiguousarray(A) if isinstance(A, np.ndarray) else A


def digits():
    return load_digits().data


def barbara():
    return to_blocks(read_grey(DATA / "images/barbara.png")) / 255


@cache
def pictures(folder: str, shape: tuple[int, int]):
    return read_columns(list_images(DATA / folder, ["*Ambient*"]).images, shape) / np.float32(255)


def orl():
    return pictures("orl", ORL_SHAPE)


def yale():
    return pictures("yaleb", YALE_SHAPE)


@cache
def posts() -> dict[str, str]:
    """20 Newsgroups, by path."""
    with tarfile.open(DATA / "20news-train.tar.gz") as archive:
        return {f.name: archive.extractfile(f).read().decode("latin-1") for f in archive if f.isfile()}


@cache
def newsgroups():
    bodies = [post.partition("\n\n")[2] for post in posts().values()]
    return TfidfVectorizer(**WORDS).fit_transform(bodies)


def iris():
    return load_iris().data


def counts():
    """Poisson counts around sparse parts, in the shape of a gene-expression table: 40 × 100,000."""
    rng = np.random.default_rng(0)
    return rng.poisson(rng.gamma(0.5, 2, (40, 8)) @ rng.gamma(0.5, 2, (8, 100_000)))


def scenes():
    return pictures("scenes", (64, 64))


def highway():
    """Ten times as many values as ORL: 24,300 × 1,700."""
    return pictures("highway/input", (135, 180))


def yale_with_holes():
    A = yale().astype(np.float32)
    A[np.random.default_rng(0).random(A.shape) < 0.2] = np.nan
    return A


TUNED = {
    "digits-10": Workload(digits, 10),
    "barbara-10": Workload(barbara, 10),
    "barbara-30": Workload(barbara, 30),
    "orl-10": Workload(orl, 10, image_shape=ORL_SHAPE),
    "orl-30": Workload(orl, 30, image_shape=ORL_SHAPE),
    "yale-30": Workload(yale, 30, image_shape=YALE_SHAPE),
    "news-20": Workload(newsgroups, 20),
    "kl-barbara-30": Workload(barbara, 30, "kl"),
    "kl-news-20": Workload(newsgroups, 20, "kl"),
}
UNTUNED = {
    "tiny-3": Workload(iris, 3),
    "wide-8": Workload(counts, 8),
    "scenes-100": Workload(scenes, 100),
    "large-10": Workload(highway, 10),
    "missing-10": Workload(yale_with_holes, 10),
}
WORKLOADS = TUNED | UNTUNED
