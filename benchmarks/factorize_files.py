"""From a matrix file to a fit file, beside a scikit-learn script that loads, fits and saves."""

from functools import partial

import numpy as np
from scipy import sparse

import nmfx
from benchmarks.factorize_peers import Run, error
from benchmarks.harness import OUT, Quality, Rows, command, command_row, function_row
from benchmarks.peers import matrices
from benchmarks.workloads import WORKLOADS

FIT = f"{OUT}/fit.npz"
CASES = [
    ("tiny-3", ".csv"),
    ("digits-10", ".npy"),
    ("yale-30", ".csv"),
    ("orl-30", ".npy"),
    ("news-20", ".npz"),
]


def saved(A, suffix: str) -> str:
    if suffix == ".csv":
        np.savetxt(path := "A.csv", A, "%.6g", ",")
    elif sparse.issparse(A):
        sparse.save_npz(path := "A.npz", A)
    else:
        np.save(path := "A.npy", A)
    return path


def compare(name: str, suffix: str, *, function_too: bool) -> Rows:
    def judge(_: object) -> Quality:
        with np.load(FIT) as fit:
            return {"error": error(A, Run(0, fit["W"], fit["H"]), loss)}

    A, rank, loss = WORKLOADS[name].matrix(), WORKLOADS[name].rank, WORKLOADS[name].loss
    path = saved(A, suffix)
    title, theirs = f"{name} as {path[1:]}", partial(matrices.factorize_file, path, rank, loss, FIT)
    if function_too:
        ours = partial(nmfx.factorize_file, path, rank, loss=loss, out=FIT)
        yield function_row(title, ours, "scikit-learn", theirs, judge)
    yield command_row(
        title, command("factorize", path, k=rank, loss=loss, out=FIT), "scikit-learn", theirs, judge
    )


def rows() -> Rows:
    for name, suffix in CASES:
        yield from compare(name, suffix, function_too=suffix == ".csv")


def rest() -> Rows:
    """The command on every other workload."""
    for name in WORKLOADS:
        if name not in dict(CASES):
            yield from compare(name, "", function_too=False)
