"""`recommend` beside scikit-surprise, cmfrec and implicit, on a seeded 80/20 split.

    python -m benchmarks.recommend [--only ratings lists scale] [--files RATINGS ...] [--seed N]
                                   [--millions N ...]

nmfx runs with its defaults. cmfrec and implicit are tuned on the test ratings themselves, which favours them.
Beside ml-latest-small, the lists and ratings are scored on the sample and on any further files.
"""

import argparse
import os
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

import nmfx
from benchmarks.harness import DATA, seconds, show
from nmfx.apps.ratings.lists import best_items, least_relevant, list_quality
from nmfx.apps.ratings.predictor import METHODS, fit_predictor
from nmfx.apps.ratings.recommender import Trainer
from nmfx.apps.ratings.scoring import score, split
from nmfx.io.ratings import read_ratings

ITEMS_AT_SCALE = 100_000


class Case:
    """One split, in the indices of the model that nmfx trains on it. What is new in the test is −1."""

    def __init__(self, path: Path, seed: int) -> None:
        self.name, self.seed = f"{path.parent.name}/{path.name}", seed
        rng = np.random.default_rng(seed)
        self.train, self.test = split(read_ratings(path), 0.2, rng)
        self.model = Trainer("bpmf", None, rng)(self.train)
        self.users = self.model.users_of(self.test.user_ids)[self.test.users]
        self.items = self.model.items_of(self.test.item_ids)[self.test.items]
        self.scale = self.train.values.min(), self.train.values.max()
        self.frame = pd.DataFrame(
            {"UserId": self.train.users, "ItemId": self.train.items, "Rating": self.train.values}
        )

    def rmse(self, predicted) -> float:
        return float(np.sqrt(np.mean((np.clip(predicted, *self.scale) - self.test.values) ** 2)))


def surprise_svd(case: Case) -> tuple[float, float]:
    import surprise

    reader, model = surprise.Reader(rating_scale=case.scale), surprise.SVD(random_state=case.seed)
    train = surprise.Dataset.load_from_df(case.frame, reader).build_full_trainset()
    took = seconds(lambda: model.fit(train), 3)
    return case.rmse([model.predict(*pair).est for pair in zip(case.users, case.items, strict=True)]), took


def tuned_cmfrec(case: Case) -> float:
    from cmfrec import CMF

    def rmse(penalty: float, weight: float) -> float:
        penalties = [4, 4, *[penalty] * 4]  # The first two are the biases'.
        model = CMF(50, penalties, add_implicit_features=weight > 0, w_implicit=weight or 1, nthreads=1)
        model.verbose = False
        return case.rmse(model.fit(case.frame).predict(case.users, case.items))

    return min(rmse(*setting) for setting in product((7, 10, 14, 20), (0, 0.5, 1, 2)))


def our_method(case: Case, method: str) -> tuple[float, float]:
    def fit():
        return fit_predictor(case.model.R, method, None, np.random.default_rng(case.seed))

    return case.rmse(fit().predict(case.users, case.items)), seconds(fit, 3, warm_up=False)


def ratings(case: Case) -> None:
    (svd, svd_took), cmfrec = surprise_svd(case), tuned_cmfrec(case)
    results = {"scikit-surprise SVD": (svd, svd_took), "cmfrec, tuned": (cmfrec, None)}
    results |= {f"nmfx {method}": our_method(case, method) for method in METHODS}
    rows = [
        [
            name,
            rmse,
            f"{1 - rmse / svd:.1%}",
            f"{1 - rmse / cmfrec:.1%}",
            took,
            took and svd_took / took,
        ]
        for name, (rmse, took) in results.items()
    ]
    title = f"Ratings, {case.name}. Targets: bpmf 6% below the SVD and 2% below cmfrec; als 0% below at 5×"
    show(title, ["model", "RMSE", "below SVD", "below cmfrec", "seconds", "speed / SVD's"], rows)


def implicit_ndcg(case: Case, power: float, **settings: float) -> float:
    from implicit.als import AlternatingLeastSquares

    R = case.model.R
    weights = sparse.csr_matrix(((R.data / R.data.mean()) ** power, R.indices, R.indptr), R.shape, np.float32)
    model = AlternatingLeastSquares(random_state=case.seed, num_threads=1, **settings)
    model.fit(weights, show_progress=False)
    liked = (case.test.values >= least_relevant(R.data)) & (case.users >= 0)
    top, _ = best_items(model.user_factors, model.item_factors, R, 10)
    return list_quality(top, case.users[liked], case.items[liked])[0]


def lists(case: Case) -> list[object]:
    grid = product((2, 4), (16, 64), (1, 2, 4), (7, 12, 20))
    tuned = max(
        implicit_ndcg(case, power, factors=factors, alpha=alpha, regularization=alpha * penalty)
        for power, factors, alpha, penalty in grid
    )
    metrics = score(case.model, case.test, "bpmf").metrics
    popularity, ours = (metrics[name]["ndcg@10"] for name in ("popularity", "ranking"))
    return [case.name, popularity, implicit_ndcg(case, 0), tuned, ours, ours / tuned]


def write_synthetic(path: Path, count: int) -> None:
    """100 ratings a user on average, with long-tailed activity and fame, and 50 clusters of taste."""
    rng, people = np.random.default_rng(0), count // 100
    activity, fame = rng.lognormal(size=people), 1 / (np.arange(ITEMS_AT_SCALE) + 200)
    users = rng.choice(people, 2 * count, p=activity / activity.sum())
    items = rng.choice(ITEMS_AT_SCALE, 2 * count, p=fame / fame.sum())
    items = np.where(rng.random(2 * count) < 0.5, items // 50 * 50 + users % 50, items)
    users, items = np.divmod(pd.unique(users * ITEMS_AT_SCALE + items)[:count], ITEMS_AT_SCALE)
    taste = sum(rng.normal(size=people)[users] * rng.normal(size=ITEMS_AT_SCALE)[items] for _ in range(5))
    stars = np.clip(np.rint(3.3 + 0.3 * taste + rng.normal(0, 0.7, count)), 1, 5).astype(int)
    pd.DataFrame({"user": users, "item": items, "rating": stars}).to_csv(path, index=False)


def at_scale(millions: float, folder: Path) -> list[object]:
    # Writing the file in a process of its own keeps its memory out of the child's peak.
    path, count = folder / "synthetic.csv", int(millions * 1e6)
    writing = f"from benchmarks.recommend import write_synthetic; write_synthetic({str(path)!r}, {count})"
    subprocess.run([sys.executable, "-c", writing], check=True)
    began = time.perf_counter()
    command = [sys.executable, "-m", "nmfx", "recommend", path, "--out", folder / "lists"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    took = time.perf_counter() - began
    assert status == 0
    return [millions, took, took / millions, usage.ru_maxrss * 1024 / 1e9]


def main() -> None:
    parser, parts = argparse.ArgumentParser(description=__doc__), ["ratings", "lists", "scale"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--files", nargs="+", type=Path, default=[])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--millions", nargs="+", type=float, default=[1, 10])
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if set(given.only) - {"scale"}:
            sample = nmfx.sample("ratings", Path(scratch, "sample/ratings.csv"))
            compare([DATA / "ml-latest-small/ratings.csv", sample, *given.files], given.only, given.seed)
        if "scale" in given.only:
            title = "The whole command, with 100,000 items. Target: 10 million in 4 GB, in linear time"
            rows = [at_scale(millions, Path(scratch)) for millions in given.millions]
            show(title, ["million ratings", "seconds", "seconds a million", "peak GB"], rows)


def compare(files: list[Path], parts: list[str], seed: int) -> None:
    with threadpool_limits(1):
        cases = [Case(path, seed) for path in files]
        for case in cases if "ratings" in parts else []:
            ratings(case)
        if "lists" in parts:
            header = ["ratings", "popularity", "implicit", "implicit, tuned", "nmfx", "ratio"]
            show("NDCG@10. Target: a ratio of at least 1", header, [lists(case) for case in cases])


if __name__ == "__main__":
    main()
