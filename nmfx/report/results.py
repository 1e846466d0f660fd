"""The stored runs of the present config as data frames, and what a reader must be told about them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nmfx.errors import InputError, some
from nmfx.factor.loop import Array
from nmfx.io.folders import as_picture
from nmfx.io.sources import paper_picture
from nmfx.report.table import Table
from nmfx.study.cell import Cell
from nmfx.study.config import SAMPLE
from nmfx.study.session import Session

# Timings look unstable when over a tenth of the runs lie this far from others that did the same work.
_FAR, _TOO_MANY = 1.25, 0.1
_SAME_WORK = [
    "dataset",
    "class",
    "solver",
    "level",
    "k",
    "init",
    "approach",
    "iterations",
    "small_iterations",
]


@dataclass(frozen=True)
class Runs:
    """Some of an experiment's cells: `plan` has a row for each, and `rows` what their runs measured."""

    plan: pd.DataFrame
    rows: pd.DataFrame

    def where(self, **labels: Any) -> "Runs":
        return Runs(select(self.plan, **labels), select(self.rows, **labels))

    def timed(self) -> "Runs":
        """Of a sweep, the protocols whose times are compared or, if they have no runs, the other."""
        timed = Runs(*(frame[frame["protocol"] != "errors"] for frame in (self.plan, self.rows)))
        return timed or self

    def __bool__(self) -> bool:
        return not self.rows.empty

    @property
    def complete(self) -> bool:
        return bool((self.plan["stored"] == self.plan["planned"]).all())

    def gaps(self, *keys: str) -> list[str]:
        """A note on the rows of a table, named by `keys`, that lack runs."""
        counts = self.plan.groupby(list(keys), sort=False)[["stored", "planned"]].sum().reset_index()
        short = [
            f"{' '.join(f'{key}={row[key]}' for key in keys)} ({row['stored']} of {row['planned']})"
            for row in counts[counts["stored"] < counts["planned"]].to_dict("records")
        ]
        return [f"Incomplete: runs are missing from {len(short)} cells: {some(short, 3)}."] if short else []

    def timing_notes(self) -> list[str]:
        machines = sorted(self.rows["machine"].unique())
        pooled = f"Timings are pooled from {len(machines)} machines or thread counts: {some(machines, 3)}."
        notes = [pooled] if len(machines) > 1 else []
        if (share := self._unsteady_share()) > _TOO_MANY:
            notes.append(
                f"Timings look unstable: {share:.0%} of the runs lie over {_FAR - 1:.0%} from others "
                "that did the same work. Was the machine busy?"
            )
        return notes

    def _unsteady_share(self) -> float:
        alike = self.rows.groupby([*_SAME_WORK, "machine"], sort=False)["seconds"]
        ratios = (self.rows["seconds"] / alike.transform("median"))[alike.transform("size") >= 3]
        return float((~ratios.between(1 / _FAR, _FAR)).mean()) if len(ratios) >= 10 else 0.0


class Results:
    def __init__(self, session: Session) -> None:
        self.config, self.inputs, self._session = session.config, session.inputs, session
        self.path: Path = session.folder.path
        self.manifest, self.resolved = session.folder.manifest, session.resolved
        self.sweep, self.classify, self.compress = map(self._runs, ("sweep", "classify", "compress"))
        if not (self.sweep or self.classify or self.compress):
            raise InputError(f"{self.path} has no runs of this config. Run `nmfx replicate` or a step first.")

    def factors(self, experiment: str, **labels: Any) -> dict[str, Array] | None:
        """The factors of run 0 of the first cell with these labels that has kept them."""
        cells = (cell for cell in self._cells(experiment) if labels.items() <= cell.labels().items())
        return next(filter(None, map(self._session.store.factors, cells)), None)

    def picture(self, name: str) -> Array:
        matrix = self.inputs.pictures[name]
        return as_picture(matrix.load(), matrix.shape)

    def origin(self, table: Table) -> str:
        is_picture = table.kind in ("imf", "storage", "codecs")
        return (self.picture_origin if is_picture else self.dataset_origin)(table.subject)

    def dataset_origin(self, name: str) -> str:
        """One of "paper", "stand-in", "sample" and "own"."""
        dataset = self.config.datasets[name]
        return "sample" if dataset.source.startswith(SAMPLE) else dataset.origin

    def picture_origin(self, name: str) -> str:
        assert self.config.compress
        if self.config.compress.images[name].startswith(SAMPLE):
            return "sample"
        return "paper" if self.paper_pictures[name] else "own"

    @cached_property
    def paper_pictures(self) -> dict[str, str | None]:
        """The paper's name for each picture that is, pixel for pixel, one of its own."""
        return {name: paper_picture(self.picture(name)) for name in self.inputs.pictures}

    def _cells(self, experiment: str) -> list[Cell]:
        return self._session.cells.get(experiment, [])

    def _runs(self, experiment: str) -> Runs:
        cells, store = self._cells(experiment), self._session.store
        plan = [cell.labels() | {"planned": cell.runs, "stored": len(store.done(cell))} for cell in cells]
        return Runs(pd.DataFrame(plan), pd.DataFrame(store.rows(cells)))


def select(frame: pd.DataFrame, **labels: Any) -> pd.DataFrame:
    """The rows that have these values. An empty frame need not have the columns."""
    for key, value in labels.items():
        frame = frame if frame.empty else frame[frame[key].to_numpy() == value]
    return frame
