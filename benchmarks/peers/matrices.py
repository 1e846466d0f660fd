"""scikit-learn's NMF, with its defaults."""

from types import SimpleNamespace

import numpy as np
from scipy import sparse
from sklearn.decomposition import NMF, non_negative_factorization


def model(rank: int, loss: str = "frobenius", seed: int = 0, **options) -> NMF:
    kl = {"solver": "mu", "beta_loss": "kullback-leibler"} if loss == "kl" else {}
    return NMF(rank, random_state=seed, **kl, **options)


def factorize_file(path: str, rank: int, loss: str, out: str) -> None:
    """scikit-learn refuses missing values, so they become zeros."""
    if path.endswith(".npz"):
        A = sparse.load_npz(path)
    elif path.endswith(".csv"):
        A = np.loadtxt(path, np.float32, delimiter=",")
    else:
        A = np.nan_to_num(np.load(path), copy=False)
    nmf = model(rank, loss)
    np.savez(out, W=nmf.fit_transform(A), H=nmf.components_)


def load(path: str) -> tuple[np.ndarray, np.ndarray]:
    with np.load(path) as fit:
        return fit["W"], fit["H"]


def project(A: np.ndarray, W: np.ndarray) -> np.ndarray:
    return non_negative_factorization(A.T, H=np.ascontiguousarray(W.T, A.dtype), update_H=False)[0].T


def best_of(A: np.ndarray, rank: int, restarts: int) -> SimpleNamespace:
    models = [model(rank, seed=seed, init="random" if seed else None) for seed in range(restarts)]
    W, best = min(((nmf.fit_transform(A), nmf) for nmf in models), key=lambda run: run[1].reconstruction_err_)
    return SimpleNamespace(W=W, H=best.components_)


def choose_rank(A: np.ndarray, ranks: list[int], folds: int = 4) -> SimpleNamespace:
    """Bi-cross-validation, as in `nmfx.choose_rank`."""

    def held_out(rank: int, i: np.ndarray, j: np.ndarray) -> float:
        nmf = model(rank)
        W, H = nmf.fit_transform(A[~i][:, ~j]), nmf.components_
        return np.sum(
            (A[i][:, j] - (A[i][:, ~j] @ np.linalg.pinv(H)) @ (np.linalg.pinv(W) @ A[~i][:, j])) ** 2
        )

    rows, columns = (np.random.default_rng(0).permutation(size) % folds for size in A.shape)
    errors = {k: sum(held_out(k, rows == fold, columns == fold) for fold in range(folds)) for k in ranks}
    return SimpleNamespace(best=min(errors, key=errors.get))
