"""scikit-surprise's SVD for ratings, and implicit's ALS for lists."""

import numpy as np
from scipy import sparse


def surprise_set(frame):
    """From the columns user, item and rating."""
    from surprise import Dataset, Reader

    scale = frame.iloc[:, 2].min(), frame.iloc[:, 2].max()
    return Dataset.load_from_df(frame, Reader(rating_scale=scale)).build_full_trainset()


def svd(train):
    from surprise import SVD

    return SVD(random_state=0).fit(train)


def als(weights: sparse.csr_matrix, **settings: float):
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):  # As implicit asks: it has threads of its own.
        model = AlternatingLeastSquares(random_state=0, **settings)
        model.fit(weights, show_progress=False)
    return model


def recommend(ratings: str, test: str, out: str) -> None:
    import pandas as pd

    known, unseen = pd.read_csv(ratings), pd.read_csv(test)
    predictor = svd(surprise_set(known))
    unseen["predicted"] = [
        predictor.predict(*pair).est for pair in zip(unseen.user, unseen.item, strict=True)
    ]
    unseen.to_csv(f"{out}/predictions.csv", index=False)
    (rows, users), (columns, items) = pd.factorize(known.user), pd.factorize(known.item)
    seen = sparse.csr_matrix((np.ones(len(known), np.float32), (rows, columns)))
    ranker = als(seen)
    top, _ = ranker.recommend(np.arange(len(users)), seen)
    lists = {"user": users.repeat(10), "rank": np.tile(range(1, 11), len(users)), "item": items[top.ravel()]}
    pd.DataFrame(lists).to_csv(f"{out}/top.csv", index=False)
    ranker.save(f"{out}/model.npz")
    sparse.save_npz(f"{out}/seen.npz", seen)


def load(folder: str):
    from implicit.cpu.als import AlternatingLeastSquares

    return AlternatingLeastSquares.load(f"{folder}/model.npz"), sparse.load_npz(f"{folder}/seen.npz")


def suggest(folder: str, row: int) -> np.ndarray:
    ranker, seen = load(folder)
    return ranker.recommend(row, seen[row])[0]
