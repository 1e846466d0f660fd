"""Error against time for each peer. Each point is a whole run, start included, with a cap on iterations."""

from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from benchmarks.factorize_peers import error, other_peers, ours, scikit_learn
from benchmarks.harness import ROOT, Row, Rows, Score
from benchmarks.workloads import TUNED

PICTURE = ROOT / "docs/images/error-against-time.png"
PANELS = {
    "digits-10": "Digits, rank 10",
    "barbara-30": "Barbara's 8×8 blocks, rank 30",
    "orl-10": "ORL faces, rank 10",
    "yale-30": "Yale B faces, rank 30",
}
CAPS = [1, 3, 10, 30]


def curve(peer, A, workload) -> list[tuple[float, float]]:
    """Seconds and error. The last point is where the peer stops by itself."""
    peer(A, workload, 0, 1, max_iter=1)
    runs = [peer(A, workload, 0, 1, max_iter=cap) for cap in CAPS] + [peer(A, workload, 0, 1)]
    *capped, last = [(run.seconds, error(A, run, workload.loss)) for run in runs]
    # A peer that raises a low cap gives the same error more than once.
    distinct = {value: seconds for seconds, value in capped if value > last[1]}
    return [*((seconds, value) for value, seconds in distinct.items()), last]


def rows() -> Rows:
    """Draw the picture. The rows are its dots."""
    peers = {"nmfx": ours, "scikit-learn": scikit_learn, **other_peers()}
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(2, 2).flat, PANELS.items(), strict=True):
        A = TUNED[name].matrix()
        with threadpool_limits(1):
            curves = {label: curve(peer, A, TUNED[name]) for label, peer in peers.items()}
        dots = {label: Score(points[-1][0], {"error": points[-1][1]}) for label, points in curves.items()}
        mine = dots.pop("nmfx")
        yield from (Row("factorize", f"{name}, seed 0, 1 thread", mine, *dot) for dot in dots.items())
        usual = curves["scikit-learn"][-1][1]
        for label, points in curves.items():
            seconds, errors = [point[0] for point in points], [point[1] / usual for point in points]
            axes.semilogx(seconds, errors, marker="o", markevery=[-1], label=label)
        ends = [points[-1][1] / usual for points in curves.values()]
        axes.axhline(1, color="grey", linewidth=0.6)
        axes.set(title=title, ylim=(min(ends) - 0.02, max(1.2, 1.05 * max(ends))))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(peers))
    figure.supxlabel("Seconds on one thread. A dot is where the defaults stop.")
    figure.supylabel("Error, over scikit-learn's at its stop")
    figure.savefig(PICTURE, dpi=100)
