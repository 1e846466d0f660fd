"""A tool's output folder, which gets all of a run's files or none, and keeps none from an earlier run."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from nmfx.errors import InputError


@contextmanager
def filling(out: Path, patterns: Sequence[str], inputs: Iterable[Path]) -> Iterator[Path]:
    """An empty folder to write into. If the block succeeds, its files move to `out`.

    `patterns` are globs for every file that the tool may write. What they match in `out` is removed.
    """
    earlier = [path for pattern in patterns for path in out.glob(pattern)]
    _spare_inputs(earlier, inputs)
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".partial-", dir=out) as draft:
            yield Path(draft)
            _remove(earlier, out)
            _move(Path(draft), out)
    finally:
        if is_new:
            _remove_if_empty(out)


def _spare_inputs(earlier: Sequence[Path], inputs: Iterable[Path]) -> None:
    doomed = {path.resolve() for path in earlier}
    if doomed and (lost := next((path for path in inputs if path.resolve() in doomed), None)):
        raise InputError(f"The output would replace {lost}, which is an input. Choose another output folder.")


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
