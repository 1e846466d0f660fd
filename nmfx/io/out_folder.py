"""A tool's output folder, which gets all of a run's files or none, and keeps none from an earlier run."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from nmfx.errors import InputError, some
from nmfx.io.atomic import write_text
from nmfx.io.outputs import spare_inputs

STUDY_MARK = ".nmfx-study"


@contextmanager
def filling(out: Path, tool: str, patterns: Sequence[str], inputs: Iterable[Path]) -> Iterator[Path]:
    """An empty folder, whose files replace the `tool`'s earlier ones in `out` if the block succeeds.

    `patterns` are globs for every file that the tool may write. A hidden list tells which files are its own.
    """
    earlier = _matches(out, patterns)
    spare_inputs([out / name for name in earlier], [path for path in inputs if _is_within(path, out)])
    ours = written_by(tool, out)
    if others := [name for name in earlier if name not in ours]:
        raise InputError(
            f"{out} holds {some(others, 3)}, which `nmfx {tool}` did not write. Choose another --out."
        )
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".partial-", dir=out) as draft:
            yield Path(draft)
            _remove([out / name for name in earlier], out)
            write_text(_record(tool, out), "\n".join(_matches(Path(draft), patterns)))
            _move(Path(draft), out)
    finally:
        if is_new:
            _remove_if_empty(out)


def filling_if(
    out: str | Path | None, tool: str, patterns: Sequence[str], inputs: Iterable[Path]
) -> AbstractContextManager[Path | None]:
    """As `filling`, for a function that writes nothing without an `out`. The block then gets None."""
    return nullcontext() if out is None else filling(Path(out), tool, patterns, inputs)


def file_in(path: Path, name: str) -> Path:
    """A saved fit or model may be given as its file, or as the output folder that holds it under `name`."""
    if path.is_dir() and not (path / name).exists():
        raise InputError(
            f"{path} holds no {name}. Give that file, or the folder that was the --out of its run."
        )
    return path / name if path.is_dir() else path


def written_by(tool: str, folder: Path) -> set[str]:
    """The files that the last run of `tool` left in `folder`."""
    record = _record(tool, folder)
    return set(record.read_text(encoding="utf-8").splitlines()) if record.exists() else set()


def images_outside(out: Path | None, images: Sequence[Path], folder: Path) -> list[Path]:
    """The `images` of `folder`, less an earlier run's, if `out` lies inside it."""
    if out is None or not _is_within(out, folder):
        return list(images)
    written = folder / out.resolve().relative_to(folder.resolve())
    if written == folder:
        raise InputError(f"The output would mix with the pictures in {folder}. Choose another --out.")
    return [path for path in images if not path.is_relative_to(written)]


def _record(tool: str, folder: Path) -> Path:
    return folder / f".nmfx-{tool}"


def _is_within(path: Path, folder: Path) -> bool:
    return folder.exists() and path.resolve().is_relative_to(folder.resolve())


def _matches(folder: Path, patterns: Sequence[str]) -> list[str]:
    return sorted(
        path.relative_to(folder).as_posix() for pattern in patterns for path in folder.glob(pattern)
    )


def _remove(files: Sequence[Path], out: Path) -> None:
    for path in files:
        path.unlink(missing_ok=True)
    for folder in {path.parent for path in files} - {out}:
        _remove_if_empty(folder)


def _remove_if_empty(folder: Path) -> None:
    if not folder.is_symlink() and not any(folder.iterdir()):
        folder.rmdir()


def _move(source: Path, target: Path) -> None:
    for path in source.iterdir():
        if path.is_dir() and (target / path.name).is_dir():
            _move(path, target / path.name)
        else:
            path.replace(target / path.name)
