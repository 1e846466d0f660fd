"""`recommend` beside scikit-surprise, cmfrec and implicit, on a seeded 80/20 split."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from cmfrec import CMF
from scipy import sparse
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
    command,
    command_row,
    function_row,
    kept,
    measure,
    once,
    with_peak_memory,
)
from benchmarks.peers import ratings
from nmfx.apps.ratings.lists import best_items, least_relevant, list_quality
from nmfx.apps.ratings.predictor import METHODS, fit_predictor
from nmfx.apps.ratings.ranker import choose_knee, fit_ranker
from nmfx.apps.ratings.recommender import Trainer
from nmfx.apps.ratings.scoring import split
from nmfx.io.ratings import read_ratings

ITEMS_AT_SCALE = 100_000
MILLIONS = (1, 10)


class Case:
    """One split, with ids replaced by the indices of nmfx's model. What is new in the test is −1."""

    def __init__(self, name: str, path: Path) -> None:
        rng = np.random.default_rng(0)
        train, test = split(read_ratings(path), 0.2, rng)
        model = Trainer("als", None, rng)(train)
        self.name, self.R = f"{name} ({len(train):,} ratings)", model.R
        self.train = pd.DataFrame({"user": train.users, "item": train.items, "rating": train.values})
        users, items = model.users_of(test.user_ids)[test.users], model.items_of(test.item_ids)[test.items]
        self.test = pd.DataFrame({"user": users, "item": items, "rating": test.values})

    def rmse(self, predicted) -> Quality:
        errors = np.clip(predicted, self.R.data.min(), self.R.data.max()) - self.test.rating
        return {"RMSE": np.sqrt(np.mean(errors**2))}

    def judge_model(self, model) -> Quality:
        return self.rmse(model.predict(self.test.user.to_numpy(), self.test.item.to_numpy()))

    def ndcg(self, top: np.ndarray) -> Quality:
        liked = self.test[(self.test.rating >= least_relevant(self.R.data)) & (self.test.user >= 0)]
        return {"NDCG@10": list_quality(top, liked.user.to_numpy(), liked.item.to_numpy())[0]}

    def judge_files(self, _: object) -> Quality:
        top = pd.read_csv(f"{OUT}/top.csv").pivot(index="user", columns="rank", values="item")
        return self.rmse(pd.read_csv(f"{OUT}/predictions.csv").predicted) | self.ndcg(top.to_numpy())

    def our_predictor(self, method: str) -> Score:
        return measure(
            lambda: fit_predictor(self.R, method, None, np.random.default_rng(0)), self.judge_model
        )


def cases() -> Iterator[Case]:
    yield Case("sample", nmfx.sample("ratings", "sample.csv"))
    yield Case("ml-latest-small", DATA / "ml-latest-small/ratings.csv")


def from_files(case: Case) -> Rows:
    case.train.to_csv("train.csv", index=False)
    # A file names a pair once, so each newcomer needs an id of its own.
    new = -1 - case.test.index.to_series()
    case.test.mask(case.test < 0, new, axis=0).to_csv("test.csv", index=False)
    ours, theirs = (
        partial(call, "train.csv", test="test.csv", out=OUT) for call in (nmfx.recommend, ratings.recommend)
    )
    yield from both_rows(case.name, ours, "surprise SVD + implicit ALS", theirs, case.judge_files)
    model = kept("ours")
    once(theirs)
    other = kept("theirs")
    yield function_row(
        case.name, partial(nmfx.load_recommender, model), "implicit", partial(ratings.load, other)
    )
    yield command_row(
        case.name, command("suggest", model, user=0), "implicit", partial(ratings.suggest, other, 0)
    )


def predictors(case: Case) -> Rows:
    def judge(model) -> Quality:
        return case.rmse(
            [model.predict(*pair).est for pair in zip(case.test.user, case.test.item, strict=True)]
        )

    with threadpool_limits(1):
        svd = measure(partial(ratings.svd, ratings.surprise_set(case.train)), judge)
        for method in METHODS:
            yield Row(
                "fit_predictor",
                f"{case.name}, {method}, 1 thread",
                case.our_predictor(method),
                "surprise SVD",
                svd,
            )


def rows() -> Rows:
    for case in cases():
        yield from from_files(case)
    yield from predictors(case)


def beside_cmfrec(case: Case) -> Row:
    def run(penalty: float, weight: float) -> Score:
        penalties = [4, 4, *[penalty] * 4]  # The first two are the biases'.
        model = CMF(50, penalties, add_implicit_features=weight > 0, w_implicit=weight or 1, nthreads=1)
        model.verbose = False
        return once(
            partial(model.fit, case.train.set_axis(["UserId", "ItemId", "Rating"], axis=1)), case.judge_model
        )

    runs = [run(*setting) for setting in product((7, 10, 14, 20), (0, 0.5, 1, 2))]
    best, title = min(runs, key=lambda run: run.quality["RMSE"]), f"{case.name}, bpmf, 1 thread"
    return Row("fit_predictor", title, case.our_predictor("bpmf"), f"cmfrec, the best of {len(runs)}", best)


def beside_implicit(case: Case) -> Row:
    def run(power: float, factors: int, alpha: float, penalty: float) -> Score:
        weights = sparse.csr_matrix(
            ((R.data / R.data.mean()) ** power, R.indices, R.indptr), R.shape, np.float32
        )
        fit = partial(
            ratings.als, weights, factors=factors, alpha=alpha, regularization=alpha * penalty, num_threads=1
        )
        return once(
            fit, lambda model: case.ndcg(best_items(model.user_factors, model.item_factors, R, 10)[0])
        )

    def ranker():
        rng = np.random.default_rng(0)
        return fit_ranker(R, choose_knee(R, rng), rng)

    R = case.R
    runs = [run(*setting) for setting in product((2, 4), (16, 64), (1, 2, 4), (7, 12, 20))]
    best = max(runs, key=lambda run: run.quality["NDCG@10"])
    ours = measure(ranker, lambda model: case.ndcg(model.best(R, 10)[0]))
    return Row("fit_ranker", f"{case.name}, 1 thread", ours, f"implicit ALS, the best of {len(runs)}", best)


def tuned() -> Rows:
    """The peers are tuned on the test ratings themselves, and only their best fit is timed."""
    with threadpool_limits(1):
        for case in cases():
            yield beside_cmfrec(case)
            yield beside_implicit(case)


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


def scale() -> Rows:
    process = command("recommend", "synthetic.csv", out=OUT)
    write_synthetic(Path("synthetic.csv"), 10_000)
    process()  # Compiles the kernels.
    for millions in MILLIONS:
        write_synthetic(Path("synthetic.csv"), int(millions * 1e6))
        title = f"{millions} million synthetic ratings of {ITEMS_AT_SCALE:,} items"
        yield Row("nmfx recommend", title, with_peak_memory(process))
