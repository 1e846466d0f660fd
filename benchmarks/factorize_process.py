"""The whole `nmfx factorize` process beside a three-line scikit-learn script: load, fit, save.

    python -m benchmarks.factorize_process [--only WORKLOAD ...]

Both read the same float32 file. scikit-learn refuses missing values, so its script fills them with zeros.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from benchmarks.harness import seconds, show
from benchmarks.workloads import TUNED, UNTUNED, Workload

WORKLOADS = TUNED | UNTUNED
CSV_WORKLOADS = ("tiny-3", "digits-10", "yale-30")
SCRIPT = """import numpy as np; from sklearn.decomposition import NMF; {load}
model = NMF({rank}, {options}); W = model.fit_transform(A)
np.savez({out!r}, W=W, H=model.components_)"""
LOADS = {
    ".npy": "A = np.nan_to_num(np.load({!r}), copy=False)",
    ".npz": "import scipy.sparse; A = scipy.sparse.load_npz({!r})",
    ".csv": "A = np.loadtxt({!r}, np.float32, delimiter=',')",
}
OPTIONS = {"frobenius": "", "kl": "beta_loss='kullback-leibler', solver='mu'"}


def saved(A, path: Path, *, as_csv: bool) -> Path:
    if as_csv:
        np.savetxt(path := path.with_suffix(".csv"), A, "%.6g", ",")
    elif sparse.issparse(A):
        sparse.save_npz(path := path.with_suffix(".npz"), A)
    else:
        np.save(path := path.with_suffix(".npy"), A)
    return path


def process_seconds(*arguments: object, warm_up: bool) -> float:
    """The median of three runs, or one run if it is long."""

    def run() -> None:
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)

    first = seconds(run, 1, warm_up=warm_up)
    return first if first > 2 else float(np.median([first, *(seconds(run, 1, warm_up=False) for _ in "ab")]))


def compare(name: str, workload: Workload, folder: Path, *, as_csv: bool) -> list[object]:
    source, out = saved(workload.matrix(), folder / "A", as_csv=as_csv), str(folder / "fit.npz")
    command = "-m", "nmfx", "factorize", source, "-k", workload.rank, "--loss", workload.loss, "--out", out
    load = LOADS[source.suffix].format(str(source))
    script = SCRIPT.format(load=load, rank=workload.rank, options=OPTIONS[workload.loss], out=out)
    ours, theirs = process_seconds(*command, warm_up=True), process_seconds("-c", script, warm_up=False)
    return [name, source.suffix, theirs, ours, theirs / ours]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    names = parser.parse_args().only
    cases = [(name, False) for name in names] + [(name, True) for name in names if name in CSV_WORKLOADS]
    with TemporaryDirectory() as folder:
        rows = [compare(name, WORKLOADS[name], Path(folder), as_csv=as_csv) for name, as_csv in cases]
    header = ["workload", "file", "scikit-learn s", "nmfx s", "ratio"]
    show("The whole process, with kernels cached. Target: every ratio above 1", header, rows)


if __name__ == "__main__":
    main()
