"""`train` and `predict` beside scikit-learn's face example, on random halves of each class."""

import shutil
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

import nmfx
from benchmarks.harness import (
    DATA,
    OUT,
    Quality,
    Row,
    Rows,
    Score,
    both_rows,
    function_row,
    kept,
    median,
    once,
)
from benchmarks.peers import faces
from nmfx.io.folders import list_classes

SPLITS = 15
KNOWN, HELD, MODEL = "known", "held", f"{OUT}/model.npz"
PEER = "scikit-learn PCA + SVM"
FACES = {"ORL": DATA / "orl", "Yale B": DATA / "yaleb"}


def write_halves(source: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    for half in (KNOWN, HELD):
        shutil.rmtree(half, ignore_errors=True)
    for label, listing in list_classes(source, ["*Ambient*"]).items():
        for place, path in enumerate(rng.permutation(listing.images)):
            folder = Path(KNOWN if place < len(listing.images) // 2 else HELD, label)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder)


def our_labels(**options: bool) -> dict[Path, str]:
    return {Path(found.path): found.label for found in nmfx.predict(MODEL, HELD, **options)}


def accuracy(labels: dict[Path, str]) -> Quality:
    return {"% right": round(100 * statistics.fmean(path.parent.name == labels[path] for path in labels), 1)}


def saved_accuracy(_: object) -> Quality:
    return accuracy(our_labels() if Path(MODEL).exists() else faces.predict(f"{OUT}/model.joblib", HELD))


def compare(name: str, source: Path) -> Rows:
    write_halves(source, 0)
    title = f"{name} ({len(faces.pictures(KNOWN))} pictures)"
    ours, theirs = partial(nmfx.train, KNOWN, out=MODEL), partial(faces.train, KNOWN, f"{OUT}/model.joblib")
    yield from both_rows(title, ours, PEER, theirs, saved_accuracy)
    model = f"{kept('ours')}/model.npz"
    once(theirs)
    other = f"{kept('theirs')}/model.joblib"
    yield from both_rows(title, partial(nmfx.predict, model, HELD), PEER, partial(faces.predict, other, HELD))
    yield function_row(title, partial(nmfx.load_model, model), "joblib.load", partial(joblib.load, other))


def rows() -> Rows:
    yield from compare("sample faces", nmfx.sample("faces", "faces"))
    yield from compare("Yale B", FACES["Yale B"])


def ours(**options: str) -> dict[Path, str]:
    nmfx.train(KNOWN, MODEL, **options)
    return our_labels()


def example(pixels: int | None) -> dict[Path, str]:
    faces.train(KNOWN, path := f"{OUT}/model.joblib", pixels)
    return faces.predict(path, HELD)


def rejection(seed: int) -> Score:
    """Train on half of the people. Which share of their other pictures is rejected, and of the rest's?"""

    def judge(labels: dict[Path, str]) -> Quality:
        rejected = np.array(list(labels.values())) == "unknown"
        strange = np.array([path.parent in strangers for path in labels])
        return {
            "% of known rejected": 100 * rejected[~strange].mean(),
            "of strangers": 100 * rejected[strange].mean(),
        }

    people = np.random.default_rng(seed).permutation(sorted(Path(HELD).iterdir()))
    strangers = set(people[len(people) // 2 :])
    for person in strangers:
        shutil.rmtree(Path(KNOWN, person.name))
    return once(lambda: (nmfx.train(KNOWN, MODEL), our_labels(reject=True))[1], judge)


def over_splits(source: Path, run: Callable[[int], Score]) -> Score:
    scores = []
    for seed in range(SPLITS):
        write_halves(source, seed)
        with threadpool_limits(1):
            scores.append(run(seed))
    return median(scores, statistics.fmean)


def splits() -> Rows:
    def scored(source: Path, job: Callable, **options: object) -> Score:
        return over_splits(source, lambda _: once(partial(job, **options), accuracy))

    for name, source in FACES.items():
        call, title, mine = "train, predict", f"{name}, {SPLITS} splits, 1 thread", scored(source, ours)
        yield Row(call, title, mine, PEER, scored(source, example, pixels=None))
        yield Row(call, title, mine, f"{PEER}, at nmfx's 2,500 pixels", scored(source, example, pixels=2500))
        for model in ("eigenfaces", "nmf"):
            yield Row(call, f"{title}, plain {model}", scored(source, ours, model=model, lighting="none"))
        yield Row(call, f"{title}, half of the people", over_splits(source, rejection))
