"""A study's output folder: one process at a time, and no harm to files that are not ours."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nmfx.errors import InputError, some
from nmfx.io.atomic import write_text
from nmfx.io.folders import list_images
from nmfx.io.out_folder import STUDY_MARK

FORMAT = 1
_SUBFOLDERS = ("matrices", "pictures", "runs", "tables", "figures")
_FILES = ("manifest.json", "config.yaml", "claims.csv", "report.html", "report.tex")

log = logging.getLogger(__name__)


class Folder:
    """The folder and its manifest, which marks it as a study's and lists what each step wrote."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = self._read_manifest()

    def note(self, **entries: Any) -> None:
        """Add to the manifest."""
        self.manifest |= entries
        write_text(self.path / "manifest.json", json.dumps(self.manifest, indent=1) + "\n")

    def wrote(self, step: str, files: Iterable[Path], stamp: str) -> None:
        """Record a step's files and the `stamp` of what they show. Remove its files that are stale."""
        names = sorted(file.relative_to(self.path).as_posix() for file in files)
        outputs = self.manifest.get("outputs", {})
        for name in set(outputs.get(step, {}).get("files", ())) - set(names):
            if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                (self.path / name).unlink(missing_ok=True)
        self.note(outputs=outputs | {step: {"stamp": stamp, "files": names}})

    def retire(self, *steps: str) -> None:
        """Remove what these steps wrote, lest it be taken for the present results."""
        for step in steps:
            if self.manifest.get("outputs", {}).get(step, {}).get("files"):
                log.info("What `nmfx %s` wrote is out of date, and is removed.", step)
                self.wrote(step, [], "")

    def is_current(self, step: str, stamp: str) -> bool:
        output = self.manifest.get("outputs", {}).get(step)
        return (
            bool(output)
            and output["stamp"] == stamp
            and all((self.path / f).exists() for f in output["files"])
        )

    def _read_manifest(self) -> dict[str, Any]:
        try:
            manifest = json.loads((self.path / "manifest.json").read_bytes())
            version = manifest["nmfx_study_format"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            self._refuse_if_taken()
            return {"nmfx_study_format": FORMAT}
        if version > FORMAT:
            raise InputError(f"{self.path} was written by a later nmfx (format {version}). Upgrade nmfx.")
        return manifest

    def _refuse_if_taken(self) -> None:
        if (self.path / "runs" / "journal").is_dir():
            return  # A study that has lost its manifest.
        if taken := [name for name in _FILES + _SUBFOLDERS if (self.path / name).exists()]:
            raise InputError(
                f"{self.path} is not a study's folder, and a study would write over its {some(taken)}. "
                "Choose another --out."
            )


def keep_apart(path: Path, sources: Iterable[Path]) -> None:
    """A study's folder is not searched for images, so it must not be where they are."""
    among = [source for source in sources if path.resolve().is_relative_to(source.resolve())]
    if among and path.is_dir() and not (path / STUDY_MARK).exists() and list_images(path).images:
        raise InputError(f"The study's files would mix with the images in {among[0]}. Choose another --out.")


@contextmanager
def locked(path: Path) -> Iterator[Folder]:
    """The folder, for this process alone. The system drops the lock if the process dies."""
    Folder(path)  # Refuse someone else's folder before putting even a lock in it.
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / ".nmfx.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another nmfx is working in {path}. Wait for it, or choose another --out."
        ) from None
    with lock:
        folder = Folder(path)
        folder.note()
        (path / STUDY_MARK).touch()
        for name in _SUBFOLDERS:
            for leftover in (path / name).rglob(".partial-*"):
                leftover.unlink()
        yield folder
