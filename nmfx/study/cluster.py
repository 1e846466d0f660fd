"""A pool on a Dask cluster, with no shared file system.

A worker that lacks a matrix says so, and is sent it to keep in its scratch folder. So each matrix goes to
each worker once, whenever the worker joined and whichever others have died.
"""

import logging
import math
import threading
import time
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from distributed import Client, KilledWorker, Worker, get_worker

import nmfx
from nmfx.errors import InputError
from nmfx.io.atomic import replacing
from nmfx.study.cell import Cell
from nmfx.study.pools import blas, execute
from nmfx.study.shelf import Matrix
from nmfx.study.store import Report

log = logging.getLogger(__name__)
_MOST_UNDER_WAY = 2048


@dataclass(frozen=True)
class _Lacking:
    address: str
    worker_id: str
    matrices: list[Matrix]


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}. Check --scheduler.") from None
        self._waiters = ThreadPoolExecutor(_MOST_UNDER_WAY)
        self._sending, self._sent = threading.Lock(), dict[tuple[str, str], float]()
        self._threads, self._counted_at = 0, 0.0
        if not self._client.nthreads():
            log.info("Waiting for workers to join %s.", address)

    def capacity(self) -> int:
        if time.monotonic() > self._counted_at + 2 and self._client.status == "running":
            self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
        return min(max(3 * self._threads, 1), _MOST_UNDER_WAY)

    def submit(self, cell: Cell, run: int) -> Future[Report]:
        return self._waiters.submit(self._run, cell, run)

    def close(self) -> None:
        self._client.close()
        self._waiters.shutdown(wait=False, cancel_futures=True)

    def _run(self, cell: Cell, run: int) -> Report:
        try:
            while True:
                asked = time.monotonic()
                answer = self._client.submit(_execute, cell, run, _version(cell), pure=False).result()
                if isinstance(answer, Report):
                    return answer
                self._send(answer, asked)
        except KilledWorker as error:
            raise BrokenExecutor from error
        except (CancelledError, RuntimeError) as error:
            raise ConnectionError(
                f"Lost the Dask cluster at {self._address} ({error}). The finished runs are stored: "
                "run the same command again when it is back."
            ) from None

    def _send(self, lacking: _Lacking, asked: float) -> None:
        """What was sent since the worker was `asked` is there now. What was sent before, it has lost."""
        with self._sending:
            for matrix in lacking.matrices:
                if self._sent.get((lacking.worker_id, matrix.digest), -math.inf) < asked:
                    content = matrix.path.read_bytes()
                    try:
                        self._client.run(_keep, matrix, content, workers=[lacking.address])
                    except OSError:
                        if lacking.address in self._client.nthreads():
                            raise
                        return  # That worker has died, and the task will go to another.
                    self._sent[lacking.worker_id, matrix.digest] = time.monotonic()


def _execute(cell: Cell, run: int, version: str) -> Report | _Lacking:
    worker = get_worker()
    if version != _version(cell):
        raise InputError(f"The workers have nmfx {_version(cell)}, not {version}. Install the same on both.")
    if lacking := [matrix for matrix in cell.inputs if not _kept(matrix, worker).path.exists()]:
        return _Lacking(worker.address, worker.id, lacking)
    blas().limit(limits=1)
    local = replace(cell, inputs=tuple(_kept(matrix, worker) for matrix in cell.inputs))
    return execute(local, run, worker.state.nthreads)


def _keep(matrix: Matrix, content: bytes, dask_worker: Worker) -> None:
    with replacing(_kept(matrix, dask_worker).path) as partial:
        partial.write_bytes(content)
    dask_worker.log_event("nmfx-matrices", {"digest": matrix.digest})


def _kept(matrix: Matrix, worker: Worker) -> Matrix:
    return replace(matrix, path=Path(worker.local_directory, "nmfx", f"{matrix.digest}-{matrix.count}.npy"))


def _version(cell: Cell) -> str:
    return f"{nmfx.__version__} ({cell.EXPERIMENT} version {cell.VERSION})"
