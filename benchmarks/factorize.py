"""`nmfx.factorize` beside its peers, all with their defaults, on float32 matrices.

python -m benchmarks.factorize [WORKLOAD ...] [--threads 1 2] [--budget SECONDS] [--no-plot]

Needs NMFX_DATA, and takes the peers in benchmarks/peers/factorize.txt that are installed.
"""

import argparse
import math
import statistics
import tracemalloc
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from benchmarks.factorize_peers import error, other_peers, ours, scikit_learn, warm_up
from benchmarks.factorize_plot import plot
from benchmarks.harness import show
from benchmarks.workloads import TUNED, UNTUNED, Workload

WORKLOADS = TUNED | UNTUNED
SEEDS = 5


class Score(NamedTuple):
    """Medians over the seeds."""

    seconds: float
    error: float
    seeds: int


def score(peer, A, workload: Workload, threads: int, budget: float) -> Score | None:
    """Further seeds are left out once the runs have taken `budget` seconds."""
    times, errors = [], []
    while len(times) < SEEDS and sum(times) <= budget:
        if (run := peer(A, workload, len(times), threads)) is None:
            return None
        times.append(run.seconds)
        errors.append(error(A, run, workload.loss))
    return Score(statistics.median(times), statistics.median(errors), len(times))


def fastest_other(A, workload: Workload) -> str | None:
    """Judged by one run each on one thread. A peer whose first ten iterations already lose stops there."""
    peers, fastest, least = other_peers(), None, math.inf
    with threadpool_limits(1):
        early = {name: run.seconds for name in peers if (run := peers[name](A, workload, 0, 1, max_iter=10))}
        if len(early) < 2:
            return next(iter(early), None)
        for name in sorted(early, key=early.get):
            if early[name] < least and (seconds := peers[name](A, workload, 0, 1).seconds) < least:
                fastest, least = name, seconds
    return fastest


def against(mine: Score, theirs: Score | None) -> list:
    if theirs is None:
        return [None] * 4
    excess = f"{mine.error / theirs.error - 1:+.2%}"
    return [theirs.seconds, theirs.seeds, theirs.seconds / mine.seconds, excess]


def compare(name: str, A, other: str | None, threads: int, budget: float) -> list:
    workload = WORKLOADS[name]
    with threadpool_limits(threads):
        ours(A, workload, 0, threads, max_iter=2)
        mine = score(ours, A, workload, threads, math.inf)
        usual = score(scikit_learn, A, workload, threads, budget)
        rival = score(other_peers()[other], A, workload, threads, budget / 2) if other else None
    return [name, mine.seconds, *against(mine, usual), other, *against(mine, rival)]


def memory(name: str, A) -> list:
    """What the call allocates at its peak, less the factors, over the float32 input's size."""
    tracemalloc.start()
    run = ours(A, WORKLOADS[name], 0, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = A.data.nbytes + A.indices.nbytes + A.indptr.nbytes if hasattr(A, "indptr") else A.nbytes
    factors = run.W.nbytes + run.H.nbytes
    return [name, "×".join(map(str, A.shape)), size / 1e6, factors / 1e6, peak / 1e6, (peak - factors) / size]


def with_mean(rows: list[list]) -> list[list]:
    tuned = [row for row in rows if row[0] in TUNED]
    if len(tuned) < 2:
        return rows
    mean = ["geometric mean", None, None, None, statistics.geometric_mean(row[4] for row in tuned)]
    return [*tuned, mean, *(row for row in rows if row[0] not in TUNED)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--budget", type=float, default=6, help="seconds for one peer's seeds on a workload")
    parser.add_argument("--no-plot", action="store_true")
    options = parser.parse_args()

    warm_up()
    times, sizes = {threads: [] for threads in options.threads}, []
    for name in options.names:
        A = WORKLOADS[name].matrix()
        other = fastest_other(A, WORKLOADS[name])
        for threads, rows in times.items():
            rows.append(compare(name, A, other, threads, options.budget))
        sizes.append(memory(name, A))

    versus = ["s", "seeds", "ratio", "our error"]
    header = ["workload-rank", "nmfx s", "scikit-learn s", *versus[1:], "fastest other", *versus]
    for threads, rows in times.items():
        show(f"Time to each one's own stop; threads: {threads}", header, with_mean(rows))
    show("Peak memory", ["workload-rank", "shape", "input MB", "factors MB", "peak MB", "× input"], sizes)
    if not options.no_plot:
        with threadpool_limits(1):
            plot()


if __name__ == "__main__":
    main()
