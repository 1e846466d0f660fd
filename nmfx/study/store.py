"""The run store: for each cell a journal that only grows, with a line of JSON for each run.

A line that a crash or a full disk has torn does not parse, so its run counts as not done. Journals of
other configs stay where they are, unread.
"""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from nmfx.errors import InputError
from nmfx.io.archive import Arrays, read_archive, write_archive
from nmfx.io.csv_file import write_csv
from nmfx.study.cell import Cell, Measured, Row, digest

FORMAT = 1


@dataclass(frozen=True)
class Report:
    """What came back from a run: where it ran, and either what it measured or why it failed."""

    machine: str = ""
    measured: Measured | None = None
    failure: str = ""


@dataclass
class Journal:
    done: dict[int, Row] = field(default_factory=dict)
    failed: dict[int, str] = field(default_factory=dict)

    def take(self, record: Row) -> None:
        if "rows" in record:
            self.done.setdefault(record["run"], record)
        elif "failure" in record:
            self.failed[record["run"]] = record["failure"]


class Store:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "runs"
        self._journals: dict[str, Journal] = {}

    def done(self, cell: Cell) -> list[int]:
        """The cell's finished runs. Any beyond its present number of runs are kept, but not counted."""
        return sorted(run for run in self._journal(cell).done if run < cell.runs)

    def record(self, cell: Cell, run: int) -> Row | None:
        """A finished run's `machine` and `rows`."""
        return self._journal(cell).done.get(run)

    def pending(self, cell: Cell) -> Iterator[int]:
        return (run for run in range(cell.runs) if run not in self._journal(cell).done)

    def add(self, cell: Cell, run: int, report: Report) -> None:
        if report.measured and report.measured.factors:
            write_archive(self._factors_file(cell), "run", FORMAT, report.measured.factors)
        result: Row = {"rows": report.measured.rows} if report.measured else {"failure": report.failure}
        record = {"format": FORMAT, "run": run, "machine": report.machine} | result
        self._journal(cell).take(record)
        self._append(cell, record)

    def rows(self, cells: Iterable[Cell]) -> Iterator[Row]:
        for cell in cells:
            labels, records = cell.labels(), self._journal(cell).done
            for run in self.done(cell):
                for row in records[run]["rows"]:
                    approach = {"approach": row["approach"]} if "approach" in row else {}
                    yield {**labels, **approach, "run": run, **row, "machine": records[run]["machine"]}

    def failures(self, cells: Iterable[Cell]) -> list[tuple[str, int, str]]:
        """The name, number and cause of each run that has failed and not yet succeeded."""
        return [
            (" ".join(f"{key}={value}" for key, value in cell.labels().items()), run, cause)
            for cell in cells
            for run, cause in sorted(self._journal(cell).failed.items())
            if run < cell.runs and run not in self._journal(cell).done
        ]

    def factors(self, cell: Cell) -> Arrays | None:
        """The factors of run 0, if the cell keeps them."""
        file = self._factors_file(cell)
        return read_archive(file, "run", FORMAT) if file.exists() else None

    def export(self, experiment: str, cells: list[Cell]) -> list[Path]:
        """Write the cells' runs, and any failures, as CSV for other programs."""
        rows = list(self.rows(cells))
        columns = {
            key: None for row in rows for key, value in row.items() if isinstance(value, int | float | str)
        }
        header = list(columns) or [*cells[0].labels(), "run"]
        files = [self.path / f"{experiment}.csv"]
        write_csv(files[0], header, ([row.get(key) for key in header] for row in rows))
        if failures := self.failures(cells):
            files.append(self.path / f"{experiment}-failures.csv")
            write_csv(files[1], ["cell", "run", "cause"], failures)
        return files

    def stamp(self, cells: Iterable[Cell]) -> str:
        """Changes whenever the runs of these cells do."""
        stats = [(cell, (file := self._journal_file(cell)).exists() and file.stat()) for cell in cells]
        return digest(
            [(cell.key, cell.runs, stat and (stat.st_size, stat.st_mtime_ns)) for cell, stat in stats]
        )

    def _journal(self, cell: Cell) -> Journal:
        if cell.key not in self._journals:
            journal = self._journals[cell.key] = Journal()
            for record in _records(self._journal_file(cell)):
                journal.take(record)
        return self._journals[cell.key]

    def _append(self, cell: Cell, record: Row) -> None:
        file = self._journal_file(cell)
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with file.open("a+b") as stream:
                if stream.tell() == 0:
                    lead = json.dumps({"format": FORMAT, "cell": cell.identity()}) + "\n"
                else:
                    stream.seek(-1, os.SEEK_END)
                    lead = (
                        "" if stream.read(1) == b"\n" else "\n"
                    )  # End a torn line, so that it harms no other.
                stream.write((lead + json.dumps(record, separators=(",", ":")) + "\n").encode())
        except OSError as error:
            error.filename = str(file)
            raise

    def _journal_file(self, cell: Cell) -> Path:
        return self.path / "journal" / f"{cell.key}.jsonl"

    def _factors_file(self, cell: Cell) -> Path:
        return self.path / "factors" / f"{cell.key}.npz"


def _records(file: Path) -> Iterator[Row]:
    for line in file.read_bytes().splitlines() if file.exists() else ():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if record["format"] > FORMAT:
            raise InputError(f"{file} was written by a later nmfx (format {record['format']}). Upgrade nmfx.")
        yield record
