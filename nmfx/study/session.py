"""A study that is open: its folder is locked, its images are ingested and its cells are planned."""

from dataclasses import dataclass

import nmfx
from nmfx.io.atomic import write_text
from nmfx.study.cell import digest
from nmfx.study.config import Config
from nmfx.study.experiments import Plan
from nmfx.study.folder import Folder
from nmfx.study.ingest import Inputs
from nmfx.study.store import Store


@dataclass(frozen=True)
class Session:
    folder: Folder
    config: Config
    resolved: str  # The config as YAML.
    inputs: Inputs
    cells: Plan
    store: Store

    def stamp(self) -> str:
        """Changes when the tables and the report would."""
        return digest([nmfx.__version__, self.resolved, *map(self.store.stamp, self.cells.values())])

    def record(self, *, keep_file: bool) -> None:
        """Make this config the folder's. With `keep_file`, config.yaml is what the user wrote or edited."""
        folder, mark = self.folder, digest(self.resolved)
        if folder.manifest.get("config") != mark:
            folder.retire("stats", "report")
        if not keep_file:
            write_text(folder.path / "config.yaml", self.resolved)
        folder.note(config=mark, inputs=folder.manifest.get("inputs", {}) | self.inputs.digests())

    def export(self, name: str) -> None:
        stamp = self.store.stamp(self.cells[name])
        if not self.folder.is_current(name, stamp):
            self.folder.wrote(name, self.store.export(name, self.cells[name]), stamp)
