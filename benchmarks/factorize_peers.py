"""Each way to factorize a workload, with its own defaults. All are timed from the matrix in memory."""

import contextlib
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

import nmfx
from benchmarks.peers import matrices
from benchmarks.workloads import Workload
from nmfx.factor.residual import squared_error

RSCRIPT = shutil.which(os.environ.get("RSCRIPT", "Rscript"))


class Run(NamedTuple):
    seconds: float
    W: np.ndarray
    H: np.ndarray


def timed(job) -> Run:
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        began = time.perf_counter()
        W, H = job()
        return Run(time.perf_counter() - began, W, H)


def ours(A, workload: Workload, seed: int, threads: int, **cap) -> Run:
    def job():
        options = {"loss": workload.loss, "image_shape": workload.image_shape, "seed": seed}
        fit = nmfx.factorize(A, workload.rank, **options, **cap)
        return fit.W, fit.H

    return timed(job)


def scikit_learn(A, workload: Workload, seed: int, threads: int, **cap) -> Run:
    model, A = matrices.model(workload.rank, workload.loss, seed, **cap), _complete(A)
    return timed(lambda: (model.fit_transform(A), model.components_))


def nmf_torch(A, workload: Workload, seed: int, threads: int, max_iter: int = 500) -> Run | None:
    if sparse.issparse(A):
        return None
    from nmf import run_nmf

    kl = {"algo": "mu", "beta_loss": "kullback-leibler"} if workload.loss == "kl" else {}
    # It fails with fewer than ten iterations.
    A, options = _complete(A), {"random_state": seed, "n_jobs": threads, "batch_max_iter": max(max_iter, 10)}
    return timed(lambda: run_nmf(A, workload.rank, **options, **kl)[:2])


def torchnmf(A, workload: Workload, seed: int, threads: int, **cap) -> Run:
    import torch
    from torchnmf.nmf import NMF

    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    if sparse.issparse(A):
        entries = A.tocoo()
        V = torch.sparse_coo_tensor(np.array(entries.coords), entries.data, A.shape, check_invariants=True)
        V = V.coalesce()
    else:
        V = torch.from_numpy(_complete(A))

    def job():
        model = NMF(V.shape, rank=workload.rank)
        model.fit(V, beta=1 if workload.loss == "kl" else 2, **cap)
        return model.H.detach().numpy(), model.W.detach().numpy().T

    return timed(job)


_R = """
suppressMessages({{library(Matrix); library(RcppML)}})
setRcppMLthreads({threads})
A <- {read}
invisible(gc())
began <- Sys.time()
fit <- nmf(A, {rank}, maxit = {max_iter}, seed = {seed} + 1, verbose = FALSE)
writeBin(c(as.numeric(Sys.time() - began, units = "secs"), fit$w, fit$d * fit$h), "fit.bin")
"""


def rcppml(A, workload: Workload, seed: int, threads: int, max_iter: int = 100) -> Run | None:
    """It has only float64, and only the Frobenius loss."""
    from scipy.io import mmwrite

    if workload.loss == "kl":
        return None
    (m, n), rank = A.shape, workload.rank
    with tempfile.TemporaryDirectory() as folder:
        if sparse.issparse(A):
            mmwrite(Path(folder, "A.mtx"), A)
            read = 'as(readMM("A.mtx"), "CsparseMatrix")'
        else:
            _complete(A).T.tofile(Path(folder, "A.bin"))
            read = f'matrix(readBin("A.bin", "double", {m * n}, size = 4), {m})'
        script = _R.format(threads=threads, read=read, rank=rank, max_iter=max_iter, seed=seed)
        Path(folder, "run.R").write_text(script)
        subprocess.run([RSCRIPT, "run.R"], cwd=folder, check=True, capture_output=True)
        (seconds,), W, H = np.split(np.fromfile(Path(folder, "fit.bin")), [1, 1 + m * rank])
    return Run(seconds, W.reshape(rank, m).T, H.reshape(n, rank).T)


def _complete(A):
    """No peer takes NaN, so their users fill each gap with its row's mean. That is not timed."""
    if sparse.issparse(A) or not np.isnan(A.min()):
        return A
    return np.where(np.isnan(A), np.nanmean(A, axis=1, keepdims=True), A)


def other_peers() -> dict:
    """Those besides scikit-learn."""
    peers = {"nmf-torch": nmf_torch, "torchnmf": torchnmf}
    if RSCRIPT and subprocess.run([RSCRIPT, "-e", "library(RcppML)"], capture_output=True).returncode == 0:
        return {"RcppML": rcppml} | peers
    print("RcppML is skipped: set RSCRIPT to the full path of an Rscript that has it.", file=sys.stderr)
    return peers


def warm_up(peers: Iterable) -> None:
    """Keep imports and first calls out of the times."""
    A = np.random.default_rng(0).random((30, 20), np.float32)
    for peer in peers:
        peer(A, Workload(lambda: A, 2), 0, 1)


def error(A, run: Run, loss: str) -> float:
    """‖A − WH‖ over the known entries, or D(A ‖ WH), from the factors alone and in float64."""
    W, H = run.W.astype(np.float64), run.H.astype(np.float64)
    if loss == "frobenius":
        return squared_error(A, W, H) ** 0.5
    A = sparse.coo_array(A)
    model = sum(w[A.row] * h[A.col] for w, h in zip(W.T, H, strict=True))
    # The floor is scikit-learn's: without it, one entry that a model leaves at zero would decide all.
    model = np.maximum(model, np.finfo(np.float32).eps)
    return float(np.sum(A.data * np.log(A.data / model) - A.data) + W.sum(axis=0) @ H.sum(axis=1))
