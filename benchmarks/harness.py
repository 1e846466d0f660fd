"""What the jobs share: the row, the clock, and a call turned into a whole process.

A job runs in an empty folder of its own. A call is a `functools.partial`, and writes under `OUT`.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tabulate import tabulate
from threadpoolctl import threadpool_info

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("NMFX_DATA", "data")).resolve()
OUT = "out"
REPEATS, ENOUGH_SECONDS = 5, 1.5

Quality = dict[str, float]
Judge = Callable[[Any], Quality]


class Score(NamedTuple):
    seconds: float
    quality: Quality

    def noting(self, more: Quality) -> "Score":
        return Score(self.seconds, self.quality | more)


class Row(NamedTuple):
    """`call` is a command if it starts with "nmfx ", and else Python."""

    call: str
    input: str
    ours: Score
    peer: str = ""
    theirs: Score | None = None


Rows = Iterator[Row]


def once(job: Callable[[], Any], judge: Judge | None = None) -> Score:
    """One run, with `OUT` empty. `judge` is given the result, off the clock."""
    shutil.rmtree(OUT, ignore_errors=True)
    Path(OUT).mkdir()
    began = time.perf_counter()
    result = job()
    return Score(time.perf_counter() - began, judge(result) if judge else {})


def measure(job: Callable[[], Any], judge: Judge | None = None) -> Score:
    """The median time of a deterministic job. A first run counts only if it is long and found all ready."""
    before = _readiness()
    first = once(job, judge)
    if first.seconds > ENOUGH_SECONDS and _readiness() == before:
        return first
    return median(repeated(lambda _: once(job))).noting(first.quality)


def _readiness() -> tuple[int, float]:
    """Changes when this process imports a module, or when any process compiles a kernel."""
    indexes = (ROOT / "nmfx").glob("**/__pycache__/*.nbi")
    return len(sys.modules), max((index.stat().st_mtime for index in indexes), default=0)


def repeated(run: Callable[[int], Score], budget: float = ENOUGH_SECONDS) -> list[Score]:
    """Run 0, 1 and so on, until there are `REPEATS` or they have taken `budget` seconds."""
    scores: list[Score] = []
    while len(scores) < REPEATS and sum(score.seconds for score in scores) <= budget:
        scores.append(run(len(scores)))
    return scores


def median(scores: Sequence[Score], of_quality: Callable[[Iterable], float] = statistics.median) -> Score:
    quality = {name: of_quality([score.quality[name] for score in scores]) for name in scores[0].quality}
    return Score(statistics.median(score.seconds for score in scores), quality)


def geometric_mean(rows: Sequence[Row], title: str) -> Row:
    """Its ratio is the geometric mean of the rows' ratios."""
    ours, theirs = (
        Score(statistics.geometric_mean(score.seconds for score in side), {})
        for side in ([row.ours for row in rows], [row.theirs for row in rows])
    )
    return Row(rows[0].call, f"**geometric mean** {title}", ours, rows[0].peer, theirs)


def on_threads(count: int) -> str:
    return "1 thread" if count == 1 else f"{count} threads"


def python(*words: object) -> str:
    """Run a new interpreter, and return what it prints."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, env=environment)
    if done.returncode:
        raise RuntimeError(f"{done.args} failed:\n{done.stderr}")
    return done.stdout


def command(name: str, *arguments: object, **options: object) -> partial:
    """`nmfx NAME`, with the options spelled as in Python."""
    flags = [word for key, value in options.items() for word in (_flag(key), value)]
    return partial(python, "-m", "nmfx", name, *arguments, *flags)


def _flag(key: str) -> str:
    return f"-{key}" if len(key) == 1 else f"--{key}"


def script(call: partial) -> partial:
    """A process that imports the function's module and makes the call. Its arguments are literals."""
    module, name = call.func.__module__, call.func.__name__
    return partial(python, "-c", f"from {module} import {name}; {name}(*{call.args}, **{call.keywords})")


def with_peak_memory(process: partial) -> Score:
    """One run. A small parent starts it, because a child's peak begins at its parent's size."""
    parent = (
        "import resource, subprocess, sys;"
        "subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=sys.stderr);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    unit = 1 if sys.platform == "darwin" else 1024
    return once(
        partial(python, "-c", parent, *process.args), lambda peak: {"peak MB": int(peak) * unit / 1e6}
    )


def function_row(
    title: str, ours: partial, peer: str = "", theirs: Callable | None = None, judge: Judge | None = None
) -> Row:
    """`judge` serves both sides, so a peer writes its results as nmfx does."""
    other = theirs and measure(theirs, judge)
    return Row(ours.func.__name__, title, measure(ours, judge), peer, other)


def command_row(
    title: str, process: partial, peer: str = "", theirs: partial | None = None, judge: Judge | None = None
) -> Row:
    other = theirs and measure(script(theirs), judge)
    return Row(f"nmfx {process.args[2]}", title, measure(process, judge), peer, other)


def both_rows(
    title: str, ours: partial, peer: str = "", theirs: partial | None = None, judge: Judge | None = None
) -> Rows:
    """A function, and the command of the same name. nmfx runs last, so `OUT` keeps what it wrote."""
    yield function_row(title, ours, peer, theirs, judge)
    yield command_row(title, command(ours.func.__name__, *ours.args, **ours.keywords), peer, theirs, judge)


def kept(name: str) -> str:
    """Save `OUT` from the next run, under a new name."""
    shutil.rmtree(name, ignore_errors=True)
    return str(Path(OUT).rename(name))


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
    """Print a Markdown table."""
    kernels = {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"}
    print(f"\n{title} (BLAS kernels: {', '.join(map(str, kernels))})\n")
    print(tabulate(rows, header, tablefmt="github", floatfmt=".3g"), flush=True)
