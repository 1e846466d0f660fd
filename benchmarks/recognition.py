"""`train` and `predict` beside scikit-learn's face example, on random halves of each class.

    python -m benchmarks.recognition [--splits N] [--sets orl yaleb scenes]

A time covers reading the files, training with its search, and labelling the other half, on one BLAS thread.
The example runs on the pictures as they are, and again scaled down to nmfx's working size.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import loguniform
from sklearn.decomposition import PCA
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import nmfx
from benchmarks.harness import DATA, show
from nmfx.apps.pictures import read_rows, working_shape
from nmfx.io.folders import list_classes
from nmfx.io.images import MAX_PIXELS

TARGETS = {"orl": "97%", "yaleb": "99%", "scenes": ""}
PLAIN = {"eigenfaces": "the article's eigenfaces", "nmf": "the paper's NMF subspaces"}
Classes = dict[str, list[Path]]


def halves(name: str, seed: int) -> tuple[Classes, Classes]:
    rng = np.random.default_rng(seed)
    listings = list_classes(DATA / name, ["*Ambient*"])
    mixed = {label: list(rng.permutation(listing.images)) for label, listing in listings.items()}
    return {c: p[: len(p) // 2] for c, p in mixed.items()}, {c: p[len(p) // 2 :] for c, p in mixed.items()}


def link(classes: Classes, folder: Path) -> Path:
    for label, paths in classes.items():
        (folder / label).mkdir()
        for path in paths:
            (folder / label / path.name).symlink_to(path.resolve())
    return folder


def flat(classes: Classes) -> tuple[list[Path], np.ndarray]:
    labels = np.repeat(list(classes), [len(paths) for paths in classes.values()])
    return [path for paths in classes.values() for path in paths], labels


def ours(folder: Path, queries: list[Path], **options: str) -> tuple[list[str], float | None]:
    model = nmfx.train(folder, **options)
    return [prediction.label for prediction in nmfx.predict(model, queries)], model.accuracy


def example(known: Classes, queries: list[Path], seed: int, pixels: int) -> tuple[list[str], float | None]:
    paths, labels = flat(known)
    shape = working_shape(paths, pixels)
    space = {"C": loguniform(1e3, 1e5), "gamma": loguniform(1e-4, 1e-1)}
    search = RandomizedSearchCV(SVC(class_weight="balanced"), space, n_iter=10, random_state=seed)
    pca = PCA(150, svd_solver="randomized", whiten=True, random_state=seed)
    pipeline = make_pipeline(StandardScaler(), pca, search).fit(
        read_rows(paths, shape) / np.float32(255), labels
    )
    return pipeline.predict(read_rows(queries, shape) / np.float32(255)), None


def score(job: Callable[[], tuple[list[str], float | None]], truth: np.ndarray) -> list[float]:
    began = time.perf_counter()
    labels, estimate = job()
    return [np.mean(truth == labels), estimate or np.nan, time.perf_counter() - began]


def one_split(name: str, seed: int) -> dict[str, list[float]]:
    known, held = halves(name, seed)
    queries, truth = flat(held)
    with tempfile.TemporaryDirectory() as scratch:
        train = partial(ours, link(known, Path(scratch)), queries)
        jobs = {"nmfx": train, "scikit-learn": partial(example, known, queries, seed, MAX_PIXELS)}
        jobs["scikit-learn, scaled down"] = partial(example, known, queries, seed, 2500)
        jobs |= {title: partial(train, model=model, lighting="none") for model, title in PLAIN.items()}
        return {title: score(job, truth) for title, job in jobs.items()}


def compare(name: str, splits: int) -> list[list[object]]:
    runs = [one_split(name, seed) for seed in range(splits)]
    times = {title: statistics.median(run[title][2] for run in runs) for title in runs[0]}
    rows: list[list[object]] = []
    for title, seconds in times.items():
        accuracy, estimate, _ = np.mean([run[title] for run in runs], axis=0)
        estimated, target = "" if np.isnan(estimate) else f"{estimate:.1%}", TARGETS[name] * (title == "nmfx")
        rows.append(
            [name, title, f"{accuracy:.1%}", target, estimated, seconds, times["scikit-learn"] / seconds]
        )
    return rows


def rejection(name: str, seed: int) -> list[float]:
    """Train on half of the people: the share of their other pictures that is rejected, and of the rest's."""
    known, held = halves(name, seed)
    members = list(np.random.default_rng(seed).permutation(list(known))[: len(known) // 2])
    queries, truth = flat(held)
    with tempfile.TemporaryDirectory() as scratch:
        model = nmfx.train(link({label: known[label] for label in members}, Path(scratch)))
    rejected = np.array([p.label == "unknown" for p in nmfx.predict(model, queries, reject=True)])
    return [rejected[np.isin(truth, members)].mean(), rejected[~np.isin(truth, members)].mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=15)
    parser.add_argument("--sets", nargs="+", choices=TARGETS, default=list(TARGETS))
    asked = parser.parse_args()
    rows = [row for name in asked.sets for row in compare(name, asked.splits)]
    header = ["set", "method", "accuracy", "target", "own estimate", "seconds", "× scikit-learn (target 2)"]
    show(f"Recognition, over {asked.splits} random halves", header, rows)
    faces = [name for name in asked.sets if TARGETS[name]]
    shares = {
        name: np.mean([rejection(name, seed) for seed in range(asked.splits)], axis=0) for name in faces
    }
    rows = [[name, *(f"{share:.0%}" for share in pair)] for name, pair in shares.items()]
    show("Pictures that --reject labels unknown", ["set", "of known people", "of strangers"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
