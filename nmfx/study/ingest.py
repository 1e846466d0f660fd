"""Images into class matrices. Only what has changed is decoded, a class at a time."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from nmfx.errors import InputError, some, suggest
from nmfx.io import sample_images
from nmfx.io.csv_file import write_csv
from nmfx.io.folders import OddSizeError, common_shape, list_classes, read_columns, say_skipped
from nmfx.io.images import read_shape
from nmfx.io.names import file_name
from nmfx.io.sources import where_to_get
from nmfx.study.config import SAMPLE, Config, Dataset
from nmfx.study.progress import Progress, silent
from nmfx.study.shelf import Matrix, Shelf, fingerprint

log = logging.getLogger(__name__)
_SELECTING = {"size", "classes", "per_class", "exclude"}


@dataclass(frozen=True)
class Inputs:
    """The class matrices of each data set, and each picture to compress as a matrix of one column."""

    classes: dict[str, list[Matrix]]
    pictures: dict[str, Matrix]

    def digests(self) -> dict[str, dict[str, str]]:
        shelves = {f"matrices/{name}": matrices for name, matrices in self.classes.items()}
        shelves |= {f"pictures/{name}": [matrix] for name, matrix in self.pictures.items()}
        return {
            shelf: {matrix.name: matrix.digest for matrix in matrices} for shelf, matrices in shelves.items()
        }


@dataclass(frozen=True)
class Ingester:
    """With `dry`, it writes nothing and only says what the matrices will be."""

    folder: Path
    threads: int
    dry: bool = False
    progress: Progress = silent

    def __call__(self, config: Config, *, classes: bool = True, pictures: bool = True) -> Inputs:
        datasets = config.datasets if classes else {}
        images = config.compress.images if pictures and config.compress else {}
        wanted = [("matrices", name, dataset) for name, dataset in datasets.items()]
        wanted += [("pictures", name, Dataset(source=source, ranks=[1])) for name, source in images.items()]
        recalled = {(kind, name): self._recall(kind, name, dataset) for kind, name, dataset in wanted}
        _require([dataset.source for kind, name, dataset in wanted if not recalled[kind, name]])
        found = {(kind, name): recalled[kind, name] or self._read(kind, name, d) for kind, name, d in wanted}
        return Inputs(
            classes={name: found["matrices", name] for name in datasets},
            pictures={name: found["pictures", name][0] for name in images},
        )

    def _recall(self, kind: str, name: str, dataset: Dataset) -> list[Matrix] | None:
        """The stored matrices of a source that is not on disk: a sample, or one that was left behind."""
        if Path(dataset.source).exists():
            return None
        shelf = Shelf(self.folder / kind / file_name(name))
        matrices = shelf.recall(dataset.source, dataset.model_dump(mode="json", include=_SELECTING))
        if matrices and not dataset.source.startswith(SAMPLE):
            log.info("%s is gone. Using the matrices that were made from it.", dataset.source)
        return matrices

    def _read(self, kind: str, name: str, dataset: Dataset) -> list[Matrix]:
        shelf = Shelf(self.folder / kind / file_name(name))
        with _on_disk(dataset.source, is_folder=kind == "matrices") as source:
            files = _select(name, dataset, source) if kind == "matrices" else {name: [source]}
            matrices = self._shelve(name, dataset, files, shelf)
        if not self.dry:
            root = source if kind == "matrices" else source.parent
            index = ([c, i, f.relative_to(root).as_posix()] for c in files for i, f in enumerate(files[c]))
            write_csv(shelf.path / "index.csv", ["class", "column", "source"], index)
            shelf.save(dataset.source, dataset.model_dump(mode="json", include=_SELECTING), list(files))
        return matrices

    def _shelve(
        self, name: str, dataset: Dataset, files: dict[str, list[Path]], shelf: Shelf
    ) -> list[Matrix]:
        made_from = {label: fingerprint(paths, dataset.size) for label, paths in files.items()}
        every = [path for paths in files.values() for path in paths]
        shape = dataset.size or read_shape(every[0])
        found = {label: shelf.find(label, made_from[label]) for label in files}
        stored = {label: matrix for label, matrix in found.items() if matrix and matrix.shape == shape}
        missing = {label: paths for label, paths in files.items() if label not in stored}
        remedy = f"Set datasets.{name}.size to resize them."
        if self.dry and missing and not dataset.size:
            common_shape(every, remedy)
        if self.dry or not missing:
            return [stored.get(label) or shelf.expect(label, shape, len(files[label])) for label in files]
        count = sum(map(len, missing.values()))
        with self.progress(f"ingest {name}", count, count) as advance:
            for label, paths in missing.items():
                try:
                    values = read_columns(paths, shape, self.threads, resizing=bool(dataset.size))
                except OddSizeError:
                    common_shape(every, remedy)
                    raise
                stored[label] = shelf.put(label, made_from[label], shape, values)
                advance(len(paths), len(paths))
        return [stored[label] for label in files]


def _require(sources: list[str]) -> None:
    missing = [Path(source) for source in sources if not (source.startswith(SAMPLE) or Path(source).exists())]
    if missing:
        lines = [f"  {path}{where_to_get(path)}" for path in missing]
        remedy = "Put the images there, or correct the path. Shipped configs look in $NMFX_DATA, else ./data."
        raise InputError("\n".join(["The study's images are missing:", *lines, remedy]))


@contextmanager
def _on_disk(source: str, *, is_folder: bool) -> Iterator[Path]:
    if not source.startswith(SAMPLE):
        yield Path(source)
        return
    name = source.removeprefix(SAMPLE)
    writers = sample_images.FOLDERS if is_folder else sample_images.PICTURES
    if name not in writers:
        raise InputError(f"There is no sample {name!r}. {suggest(name, writers)}")
    with TemporaryDirectory() as scratch:
        writers[name](path := Path(scratch, name if is_folder else f"{name}.png"))
        yield path


def _select(name: str, dataset: Dataset, source: Path) -> dict[str, list[Path]]:
    listings = list_classes(source, dataset.exclude)
    labels = _chosen_classes(f"datasets.{name}.classes", dataset.classes, list(listings), source)
    say_skipped([path for label in labels for path in listings[label].skipped], source)
    files = {label: listings[label].images[: dataset.per_class] for label in labels}
    if short := [f"{label} ({len(f)})" for label, f in files.items() if len(f) < (dataset.per_class or 0)]:
        raise InputError(
            f"datasets.{name}.per_class is {dataset.per_class}, but in {source} there are fewer images in "
            f"{some(short)}. Lower it, or add images."
        )
    return files


def _chosen_classes(key: str, choice: int | list[str] | None, found: list[str], source: Path) -> list[str]:
    if isinstance(choice, list):
        if unknown := [label for label in choice if label not in found]:
            quote = " Put a name such as 007 in quotes." if unknown[0].isdigit() else ""
            raise InputError(
                f"{key}: {source} has no class {unknown[0]!r}. {suggest(unknown[0], found)}{quote}"
            )
        return [label for label in found if label in choice]
    if choice and choice > len(found):
        raise InputError(f"{key} is {choice}, but {source} has only {len(found)}. Lower it, or add classes.")
    return found[:choice]
