"""The stored matrices of one source, with a record of what each was made from."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nmfx.errors import InputError
from nmfx.io.atomic import replacing, write_text
from nmfx.io.images import Pixels, Shape
from nmfx.io.names import file_name

FORMAT = 1
_SECONDS_AT_RISK = 1


@dataclass(frozen=True)
class Matrix:
    """A stored (pixels, images) matrix of bytes. `digest` is its SHA-256, or empty if it is not made yet."""

    name: str
    path: Path
    digest: str
    shape: Shape
    count: int

    @property
    def values(self) -> int:
        return self.shape[0] * self.shape[1] * self.count

    def load(self) -> Pixels:
        return np.asarray(np.load(self.path, mmap_mode="r"))


def fingerprint(files: Sequence[Path], size: Shape | None) -> str:
    """Changes when any file is touched, without reading one. The change time catches a forged mtime."""
    stats = [(file.name, (s := file.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for file in files]
    return hashlib.sha256(json.dumps([size, stats]).encode()).hexdigest()


class Shelf:
    def __init__(self, path: Path) -> None:
        self.path, self._written = path, time.monotonic()
        self._record: dict[str, Any] = {"format": FORMAT, "matrices": {}}
        with suppress(FileNotFoundError, ValueError):  # Without a sound record, all is made again.
            self._record = json.loads((path / "ingest.json").read_bytes())
        if self._record["format"] > FORMAT:
            raise InputError(f"{path} was written by a later nmfx. Upgrade nmfx.")

    def find(self, name: str, made_from: str | None = None) -> Matrix | None:
        """The stored matrix, if it is whole and, where that is given, `made_from` the same files."""
        entry = self._record["matrices"].get(name)
        if entry is None or made_from not in (None, entry["made_from"]):
            return None
        matrix = Matrix(name, self._file(name), entry["digest"], tuple(entry["shape"]), entry["count"])
        try:
            return matrix if _digest(matrix.load()) == matrix.digest else None
        except (FileNotFoundError, ValueError, EOFError):
            return None

    def expect(self, name: str, shape: Shape, count: int) -> Matrix:
        return Matrix(name, self._file(name), "", shape, count)

    def put(self, name: str, made_from: str, shape: Shape, values: Pixels) -> Matrix:
        with replacing(self._file(name)) as partial:
            np.save(partial, values)
        entry: dict[str, Any] = {"digest": _digest(values), "shape": shape, "count": values.shape[1]}
        self._record["matrices"][name] = entry | {"made_from": made_from}
        self._record.pop("source", None)  # Until `save`, the shelf is a mixture that stands for no source.
        if time.monotonic() > self._written + _SECONDS_AT_RISK:
            self._write()
        return Matrix(name, self._file(name), **entry)

    def save(self, source: str, selection: dict[str, Any], names: list[str]) -> None:
        """Remember that `selection` from `source` gave these matrices, for when the source is gone."""
        self._record |= {"source": self._spellings(source), "selection": selection, "names": names}
        files = {self._file(name).name.casefold() for name in names}  # A file system may ignore case.
        for name in set(self._record["matrices"]) - set(names):
            del self._record["matrices"][name]
            if self._file(name).name.casefold() not in files:
                self._file(name).unlink(missing_ok=True)
        self._write()

    def recall(self, source: str, selection: dict[str, Any]) -> list[Matrix] | None:
        same_source = set(self._spellings(source)) & set(self._record.get("source", ()))
        if not same_source or self._record["selection"] != selection:
            return None
        matrices = [matrix for name in self._record["names"] if (matrix := self.find(name))]
        return matrices if len(matrices) == len(self._record["names"]) else None

    def _write(self) -> None:
        write_text(self.path / "ingest.json", json.dumps(self._record, indent=1) + "\n")
        self._written = time.monotonic()

    def _spellings(self, source: str) -> list[str]:
        """The study may have moved alone, or together with its config."""
        return [source, os.path.relpath(source, self.path)] if Path(source).is_absolute() else [source]

    def _file(self, name: str) -> Path:
        return self.path / f"{file_name(name)}.npy"


def _digest(values: Pixels) -> str:
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()
