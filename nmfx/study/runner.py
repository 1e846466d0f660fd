"""The one dispatcher: it feeds the missing runs to a pool, and stores each as it ends."""

from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import replace
from itertools import islice
from typing import Protocol

from nmfx.study.cell import Cell
from nmfx.study.progress import Progress
from nmfx.study.store import Report, Store

Task = tuple[Cell, int]


class Pool(Protocol):
    """Somewhere to run tasks. A future raises BrokenExecutor if a worker died under it."""

    def capacity(self) -> int:
        """How many tasks to have under way, so that no worker waits."""

    def submit(self, cell: Cell, run: int) -> Future[Report]: ...

    def close(self) -> None:
        """Stop at once, whatever is still running."""


def run_missing(cells: list[Cell], store: Store, pool: Pool, progress: Progress) -> int:
    """Run what the store lacks, and return how many runs that was."""
    missing = [(cell, cell.runs - len(store.done(cell))) for cell in cells]
    count, work = sum(n for _, n in missing), sum(n * cell.work() for cell, n in missing)
    if count:
        with progress(cells[0].EXPERIMENT, count, work) as advance:
            for (cell, run), report in _reports(_tasks(cells, store), pool):
                store.add(cell, run, report)
                advance(1, cell.work())
    return count


def _tasks(cells: list[Cell], store: Store) -> Iterator[Task]:
    eldest: dict[str, Cell] = {}
    for cell in cells:
        first = eldest.setdefault(cell.family(), cell)
        for run in store.pending(cell):
            twin = store.record(first, run)
            yield replace(cell, twin=twin) if twin else cell, run


def _reports(tasks: Iterable[Task], pool: Pool) -> Iterator[tuple[Task, Report]]:
    # A dying worker takes every task under way with it. Each is tried again alone, to find which is to blame.
    suspects = []
    for task, report in _dispatch(tasks, pool):
        if report:
            yield task, report
        else:
            suspects.append(task)
    for suspect in suspects:
        for task, report in _dispatch([suspect], pool):
            yield task, report or Report(failure="its worker died twice, perhaps for lack of memory")


def _dispatch(tasks: Iterable[Task], pool: Pool) -> Iterator[tuple[Task, Report | None]]:
    waiting, running = iter(tasks), dict[Future[Report], Task]()
    while True:
        for task in islice(waiting, max(pool.capacity() - len(running), 0)):
            running[pool.submit(*task)] = task
        if not running:
            return
        for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
            died = isinstance(future.exception(), BrokenExecutor)
            yield running.pop(future), None if died else future.result()
