"""The functions around `factorize`, beside what a user of scikit-learn would write."""

from functools import partial

import numpy as np

import nmfx
from benchmarks.harness import OUT, Quality, Row, Rows, function_row, kept, measure
from benchmarks.peers import matrices
from benchmarks.workloads import yale
from nmfx.io.matrices import read_matrix

RESTARTS = 3
PEER = "scikit-learn"


def compare(name: str, A: np.ndarray, rank: int, ranks: list[int]) -> Rows:
    def error(W: np.ndarray, H: np.ndarray) -> Quality:
        return {"error": float(np.linalg.norm(A - W.astype(float) @ H))}

    def estimator(model, method: str):
        return measure(partial(getattr(model, method), A), lambda W: error(W, model.components_))

    shape = f"{name} ({A.shape[0]}×{A.shape[1]})"
    title, ours, theirs = f"{shape}, k={rank}", nmfx.NMF(rank, random_state=0), matrices.model(rank)
    for method in ("fit_transform", "transform"):
        yield Row(f"NMF.{method}", title, estimator(ours, method), PEER, estimator(theirs, method))

    fit = nmfx.factorize(A, rank)
    ours, theirs = partial(nmfx.project, A, fit.W), partial(matrices.project, A, fit.W)
    yield function_row(title, ours, PEER, theirs, partial(error, fit.W))
    ours, theirs = partial(nmfx.best_of, A, rank, RESTARTS), partial(matrices.best_of, A, rank, RESTARTS)
    yield function_row(f"{title}, {RESTARTS} runs", ours, PEER, theirs, lambda best: error(best.W, best.H))
    ours, theirs = partial(nmfx.choose_rank, A, ranks), partial(matrices.choose_rank, A, ranks)
    yield function_row(f"{shape}, k in {ranks}", ours, PEER, theirs, lambda curve: {"rank": curve.best})

    path = f"{OUT}/fit.npz"
    yield function_row(
        title, partial(nmfx.save_fit, fit, path), "numpy.savez", partial(np.savez, path, W=fit.W, H=fit.H)
    )
    path = f"{kept('saved')}/fit.npz"
    yield function_row(title, partial(nmfx.load_fit, path), "numpy.load", partial(matrices.load, path))


def rows() -> Rows:
    sample = read_matrix(nmfx.sample("matrix", "matrix.csv")).values
    yield from compare("sample matrix", np.asarray(sample, np.float32), 4, [2, 4, 8])
    yield from compare("Yale B", np.ascontiguousarray(yale(), np.float32), 20, [5, 10, 20])
