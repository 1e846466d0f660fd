"""A study from Python: the same steps as the commands."""

import csv
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from nmfx.errors import InputError
from nmfx.study import machine
from nmfx.study.config_file import Overrides, dump_config, load_config
from nmfx.study.estimate import Estimate, estimate
from nmfx.study.experiments import configured, plan
from nmfx.study.folder import Folder, keep_apart, locked
from nmfx.study.ingest import Ingester, Inputs
from nmfx.study.pools import InProcess, Processes, available_cores
from nmfx.study.progress import Progress, silent
from nmfx.study.runner import Pool, run_missing
from nmfx.study.session import Session
from nmfx.study.store import Store

if TYPE_CHECKING:
    from nmfx.report.table import Table

log = logging.getLogger(__name__)


@dataclass
class Summary:
    """What a step did.

    Attributes
    ----------
    out : Path
        The study's folder.
    ran : int
        How many runs were missing, and so were run.
    failures : list of (cell, run, cause)
        The runs that failed. The next call tries them again.
    tables : list of Table
        The tables that were written: none if `replicate` finds them up to date. Each has a `name`, and its
        CSV's contents as `frame`.
    claims : list of dict
        The rows of claims.csv.
    """

    out: Path
    ran: int = 0
    failures: list[tuple[str, int, str]] = field(default_factory=list)
    tables: list["Table"] = field(default_factory=list)
    claims: list[dict[str, str]] = field(default_factory=list)


class Study:
    """A config and its output folder.

    Parameters
    ----------
    config : str or Path
        A YAML file, or a shipped name: "demo", "paper" or "available".
    out : path, optional
        By default `results/<the config's name>`.
    overrides : list of "key.path=value", or dict of "key.path" to value
    jobs : int, optional
        Worker processes. By default, one for each available core.
    scheduler : str, optional
        The address of a Dask scheduler, to run on its workers.
    """

    def __init__(
        self,
        config: str | Path = "demo",
        *,
        out: str | Path | None = None,
        overrides: Overrides = (),
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress = silent,
    ) -> None:
        self.config = load_config(config, overrides)
        self.out = Path(out) if out else Path("results", Path(config).stem)
        self._owns_config = Path(config).resolve() == (self.out / "config.yaml").resolve()
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs is {jobs}, but should be 1 or more.")
        keep_apart(self.out, [Path(dataset.source) for dataset in self.config.datasets.values()])
        self.jobs, self._scheduler, self._progress = jobs or available_cores(), scheduler, progress

    def replicate(self) -> Summary:
        """Every step that the config has, in order."""
        if not configured(self.config):
            raise InputError(
                "The config has nothing to run. Add a `sweep`, `classify` or `compress` section."
            )
        with self._opened(configured(self.config)) as session:
            summary = self._run(session)
            if not any(session.store.done(cell) for cell in chain(*session.cells.values())):
                return summary
            if not all(session.folder.is_current(step, session.stamp()) for step in ("stats", "report")):
                summary.tables = self._write(session, report=True)
            return self._with_claims(summary)

    def ingest(self) -> Summary:
        """Images into class matrices."""
        with self._opened([]) as session:
            session.record(keep_file=self._owns_config)
            return Summary(self.out)

    def sweep(self) -> Summary:
        """The timed runs that are missing."""
        return self._experiment("sweep")

    def classify(self) -> Summary:
        """The classification runs that are missing."""
        return self._experiment("classify")

    def compress(self) -> Summary:
        """The IMF runs that are missing."""
        return self._experiment("compress")

    def stats(self) -> Summary:
        """The tables and tests.csv, from the stored runs."""
        with self._opened(configured(self.config)) as session:
            return Summary(self.out, tables=self._write(session, report=False))

    def report(self) -> Summary:
        """The tables, figures, claims.csv, report.html and report.tex, from the stored runs."""
        with self._opened(configured(self.config)) as session:
            return self._with_claims(Summary(self.out, tables=self._write(session, report=True)))

    def estimate(self, experiments: Sequence[str] | None = None) -> list[Estimate]:
        """The runs, memory and time that these experiments, or all, will take. It writes nothing."""
        names = configured(self.config) if experiments is None else self._require(experiments)
        Folder(self.out)
        inputs = self._inputs(names, dry=True)
        return estimate(self.config, inputs, plan(self.config, inputs, names), Store(self.out), self.jobs)

    def _experiment(self, name: str) -> Summary:
        with self._opened(self._require([name])) as session:
            return self._run(session)

    def _require(self, names: Sequence[str]) -> list[str]:
        if absent := [name for name in names if name not in configured(self.config)]:
            raise InputError(f"The config has no `{absent[0]}` section. Add one, to run that step.")
        return list(names)

    def _inputs(self, names: list[str], *, dry: bool = False) -> Inputs:
        """What these experiments need or, for none, everything."""
        ingest = Ingester(self.out, self.jobs, dry=dry, progress=self._progress)
        return ingest(self.config, classes=names != ["compress"], pictures="compress" in names or not names)

    @contextmanager
    def _opened(self, names: list[str]) -> Iterator[Session]:
        """Lock, ingest and plan. Whatever is wrong with the config shows here, before any run starts."""
        with locked(self.out) as folder:
            inputs = self._inputs(names)
            cells = plan(self.config, inputs, names)
            resolved = dump_config(self.config, self.out)
            if "versions" not in folder.manifest:
                folder.note(**machine.details(), jobs=self.jobs)
            yield Session(folder, self.config, resolved, inputs, cells, Store(self.out))

    def _run(self, session: Session) -> Summary:
        summary = Summary(self.out)
        session.record(keep_file=self._owns_config)
        if any(len(session.store.done(cell)) < cell.runs for cell in chain(*session.cells.values())):
            session.folder.retire("stats", "report")
            session.folder.note(**machine.details(), jobs=self.jobs)
        with closing(self._pool()) as pool:
            for name, cells in session.cells.items():
                try:
                    ran = run_missing(cells, session.store, pool, self._progress)
                finally:
                    session.export(name)
                total = sum(cell.runs for cell in cells)
                log.info(
                    "%s: ran %d of %d runs.%s", name, ran, total, " The rest were stored." * (ran < total)
                )
                summary.ran += ran
                summary.failures += session.store.failures(cells)
        return summary

    def _pool(self) -> Pool:
        if self._scheduler is None:
            return InProcess() if self.jobs == 1 else Processes(self.jobs)
        try:
            from nmfx.study.cluster import Cluster
        except ModuleNotFoundError:
            raise InputError(
                '--scheduler needs Dask. In your checkout, run: pip install ".[cluster]"'
            ) from None
        return Cluster(self._scheduler)

    def _write(self, session: Session, *, report: bool) -> list["Table"]:
        # pandas and matplotlib load only here, so that runs and a call with nothing to do start quickly.
        from nmfx.report.results import Results
        from nmfx.report.tables import write_tables

        results = Results(session)
        session.record(keep_file=self._owns_config)
        for name in session.cells:
            session.export(name)
        if not (report or session.folder.is_current("report", session.stamp())):
            session.folder.retire("report")
        tables, files = write_tables(results)
        session.folder.wrote("stats", files, session.stamp())
        if report:
            from nmfx.report.document import write_report

            session.folder.wrote("report", write_report(results, tables), session.stamp())
        return tables

    def _with_claims(self, summary: Summary) -> Summary:
        with (self.out / "claims.csv").open(encoding="utf-8", newline="") as stream:
            summary.claims = list(csv.DictReader(stream))
        return summary


def replicate(
    config: str | Path = "demo",
    *,
    out: str | Path | None = None,
    overrides: Overrides = (),
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Summary:
    """Run every step of a study. The parameters are those of `Study`."""
    return Study(config, out=out, overrides=overrides, jobs=jobs, scheduler=scheduler).replicate()
