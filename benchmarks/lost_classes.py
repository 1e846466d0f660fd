"""Does Algorithm 2's R⁻¹ explain the low accuracies of Brezeale's Table 16? See docs/replication.md.

The study's own splits and fits of the faces are classified again, by the algorithm as it is printed.
`python -m benchmarks.lost_classes STUDY [RUNS]`, where STUDY is the folder of `nmfx classify available`.
"""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from threadpoolctl import threadpool_limits

from nmfx.report.published import read_published
from nmfx.study import classify
from nmfx.study.config_file import load_config
from nmfx.study.ingest import Ingester

CELL = ["level", "k", "approach"]


def printed_residuals(W: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """‖q − W R⁻¹ Qᵀq‖. A zero on R's diagonal gives Inf or NaN in MATLAB, and neither is ever the least."""
    Q, R = np.linalg.qr(W)
    if not R.diagonal().all():
        return np.full(queries.shape[1], np.inf)
    return np.linalg.norm(queries - W @ solve_triangular(R, Q.T @ queries), axis=0)


def as_printed(study: Path, runs: int) -> pd.DataFrame:
    config = load_config(study / "config.yaml", {"datasets.concepts": None, "method.inits": "random"})
    cells = classify.plan(config, Ingester(study, threads=1)(config, pictures=False))
    with patch.object(classify, "residuals", printed_residuals):
        rows = [c.labels() | row for c in cells for run in range(runs) for row in c.measure(run).rows]
    return pd.DataFrame(rows)


def main(study: Path, runs: int) -> None:
    stored = pd.read_csv(study / "runs/classify.csv")
    every = stored[(stored["dataset"] == "faces") & (stored["init"] == "random")]
    stored = every[every["run"] < runs]
    columns = {
        "deficient, all runs": every.groupby(CELL)["deficient_classes"].mean(),
        "deficient": stored.groupby(CELL)["deficient_classes"].mean(),
        "true range": stored.groupby(CELL)["accuracy"].mean(),
        "as printed": as_printed(study, runs).groupby(CELL)["accuracy"].mean(),
    }
    print(pd.DataFrame(columns).round(4).to_string(), end="\n\n")

    # If each of ten classes is lost whole with the chance q, a run's accuracy has this deviation.
    paper = read_published("faces-accuracy").set_index(["level", "k", "init"]).filter(like="multiscale")
    q = 1 - paper["multiscale_mean"]
    print(paper.assign(predicted_std=np.sqrt(q * (1 - q) / 10)).round(4))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 10)
