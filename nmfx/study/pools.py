"""Pools on this machine, and what any worker does with a task."""

import logging
import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor, Future
from dataclasses import replace
from functools import cache

import loky
from threadpoolctl import ThreadpoolController

from nmfx.study import machine
from nmfx.study.cell import Cell
from nmfx.study.store import Report


def available_cores() -> int:
    """The cores that this process may use, which a container or a batch job may limit."""
    return loky.cpu_count()


def execute(cell: Cell, run: int, workers: int) -> Report:
    """Measure one run, with `workers` going at once on this machine. A failure is a report like any other."""
    here = machine.label(workers)
    if cell.twin and cell.twin["machine"] != here:
        cell = replace(cell, twin=None)  # Its seconds would be filed under this machine.
    try:
        return Report(here, cell.measure(run))
    except Exception as error:
        return Report(here, failure=f"{type(error).__name__}: {error}")


@cache
def blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, and only a loaded one can be limited.

    return ThreadpoolController()


class InProcess:
    """One run at a time, right here."""

    def capacity(self) -> int:
        return 1

    def submit(self, cell: Cell, run: int) -> Future[Report]:
        future: Future[Report] = Future()
        with blas().limit(limits=1):
            future.set_result(execute(cell, run, 1))
        return future

    def close(self) -> None:
        pass


class Processes:
    """Worker processes with one BLAS thread each. They start with the first task."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._executor: loky.ProcessPoolExecutor | None = None

    def capacity(self) -> int:
        return 2 * self._jobs

    def submit(self, cell: Cell, run: int) -> Future[Report]:
        if self._executor is None:
            level = logging.getLogger("nmfx").getEffectiveLevel()
            self._executor = loky.ProcessPoolExecutor(
                self._jobs, initializer=_become_worker, initargs=(os.getpid(), level)
            )
        try:
            return self._executor.submit(execute, cell, run, self._jobs)
        except BrokenExecutor:
            self.close()
            return self.submit(cell, run)

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


def _become_worker(parent: int, log_level: int) -> None:
    logging.basicConfig(format="Worker %(process)d: %(message)s")  # It may have to say that it is compiling.
    logging.getLogger("nmfx").setLevel(log_level)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the parent stops the workers.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    blas().limit(limits=1)


def _exit_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so they watch for it."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)
