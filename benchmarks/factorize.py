"""`nmfx.factorize` beside its peers, all with their defaults, on float32 matrices in memory."""

import math
import tracemalloc
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.factorize_peers import error, other_peers, ours, scikit_learn, warm_up
from benchmarks.harness import Quality, Row, Rows, Score, geometric_mean, median, on_threads, repeated
from benchmarks.workloads import TUNED, UNTUNED, WORKLOADS, Workload

# A peer's further seeds are left out once its runs have taken this long.
PEER_SECONDS = 2


def score(peer, A, workload: Workload, threads: int, budget: float) -> Score:
    def one(seed: int) -> Score:
        run = peer(A, workload, seed, threads)
        return Score(run.seconds, {"error": error(A, run, workload.loss)})

    with threadpool_limits(threads):
        scores = repeated(one, budget)
    return median(scores).noting({"seeds": len(scores)})


def compare(name: str, A, peer_name: str, peer, threads: int) -> Row:
    workload = WORKLOADS[name]
    ours(A, workload, 0, threads)
    mine, theirs = (
        score(ours, A, workload, threads, math.inf),
        score(peer, A, workload, threads, PEER_SECONDS),
    )
    excess = 100 * (mine.quality["error"] / theirs.quality["error"] - 1)
    mine = Score(mine.seconds, {"% over the peer's error": round(excess, 2)})
    return Row(
        "factorize", f"{name} ({A.shape[0]}×{A.shape[1]}), {on_threads(threads)}", mine, peer_name, theirs
    )


def memory(A, workload: Workload) -> Quality:
    """What the call allocates at its peak, less the factors, over the float32 input's size."""
    tracemalloc.start()
    run = ours(A, workload, 0, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = A.data.nbytes + A.indices.nbytes + A.indptr.nbytes if hasattr(A, "indptr") else A.nbytes
    return {"peak memory over input": round((peak - run.W.nbytes - run.H.nbytes) / size, 2)}


def beside_scikit_learn(threads: int) -> Rows:
    def row(name: str) -> Row:
        A = WORKLOADS[name].matrix()
        row = compare(name, A, "scikit-learn", scikit_learn, threads)
        return row._replace(ours=row.ours.noting(memory(A, WORKLOADS[name]))) if threads == 1 else row

    warm_up([scikit_learn])
    yield from (tuned := [row(name) for name in TUNED])
    yield geometric_mean(tuned, f"of the rows above, {on_threads(threads)}")
    yield from map(row, UNTUNED)


def fastest(peers: dict, A, workload: Workload) -> str | None:
    """Judged by one run each on one thread. A peer whose first ten iterations already lose stops there."""
    winner, least = None, math.inf
    with threadpool_limits(1):
        early = {name: run.seconds for name in peers if (run := peers[name](A, workload, 0, 1, max_iter=10))}
        if len(early) < 2:
            return next(iter(early), None)
        for name in sorted(early, key=early.get):
            if early[name] < least and (seconds := peers[name](A, workload, 0, 1).seconds) < least:
                winner, least = name, seconds
    return winner


def beside_the_fastest_other(workloads: dict[str, Workload]) -> Rows:
    peers = other_peers()
    warm_up(peers.values())
    for name, workload in workloads.items():
        A = workload.matrix()
        if winner := fastest(peers, A, workload):
            yield from (compare(name, A, winner, peers[winner], threads) for threads in (1, 2))


one_thread, two_threads = partial(beside_scikit_learn, 1), partial(beside_scikit_learn, 2)
rivals, rivals_untuned = partial(beside_the_fastest_other, TUNED), partial(beside_the_fastest_other, UNTUNED)
