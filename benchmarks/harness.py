"""What the benchmarks share: the clock, the data folder and the table."""

import os
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from tabulate import tabulate
from threadpoolctl import threadpool_info

DATA = Path(os.environ.get("NMFX_DATA", "data"))


def seconds(job: Callable[[], object], repeats: int = 5, *, warm_up: bool = True) -> float:
    """The median wall time of `job`."""
    if warm_up:
        job()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def show(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table, ready for docs/performance.md."""
    kernels = {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"}
    print(f"\n{title} (BLAS kernels: {', '.join(map(str, kernels))})\n")
    print(tabulate(rows, header, tablefmt="github", floatfmt=".3g"), flush=True)
