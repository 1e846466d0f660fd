"""A matrix from any of the files that users keep one in."""

import gzip
import io
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from nmfx.errors import InputError, some, suggest
from nmfx.io.archive import read_npz
from nmfx.io.labelled import Labels, Matrix

MAX_SIDE = 2**27
MAX_VALUES = 2**31  # Stored values. A memory-mapped .npy has no such limit.
MAP_ABOVE_BYTES = 2**30
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", "")


def read_matrix(
    path: Path, *, labels: str = "auto", variable: str | None = None, size: tuple[int, int] | None = None
) -> Matrix:
    """Read a matrix file, or a folder of pictures as a (pixels, pictures) matrix.

    Parameters
    ----------
    labels : {"auto", "both", "rows", "columns", "none"}
        Which axes of a CSV file have labels.
    variable : str, optional
        Which matrix to take from an .npz or .mat file that holds several.
    size : (height, width), optional
        The size to which pictures are resized.
    """
    suffix = ".mtx" if path.name.lower().endswith(".mtx.gz") else path.suffix.lower()
    if variable is not None and suffix not in (".npz", ".mat"):
        raise InputError(f"{path} is not an .npz or .mat file, so it has no variables. Leave out --variable.")
    if path.is_dir():
        return _read_pictures(path, size)
    if size is not None:
        raise InputError(f"{path} is not a folder of pictures, so it cannot be resized. Leave out --size.")
    if suffix in _TEXT_SUFFIXES:
        from nmfx.io.matrix_csv import read_csv_matrix

        return read_csv_matrix(path, labels)
    if suffix not in _READERS:
        kinds = ", ".join([*_READERS, ".csv", ".tsv"])
        raise InputError(
            f"{path}: nmfx reads no matrix from {suffix} files. Give {kinds} or a folder of images."
        )
    with _reading(path, suffix):
        return Matrix(_checked(path, _READERS[suffix](path, variable)))


def _read_pictures(folder: Path, size: tuple[int, int] | None) -> Matrix:
    from nmfx.io import folders

    paths = folders.pictures_under(folder)
    size = size or folders.common_shape(paths, "Give --size HEIGHTxWIDTH to resize them all.")
    names = [path.relative_to(folder).as_posix() for path in paths]
    return Matrix(folders.read_columns(paths, size), Labels(columns=names, image_shape=size))


def _read_npy(path: Path, _: str | None) -> Any:
    # Mapping also checks the header against the file's size, before anything is allocated.
    mapped = np.lib.format.open_memmap(path, mode="r")
    return mapped if mapped.nbytes > MAP_ABOVE_BYTES else np.load(path, allow_pickle=False)


def _read_npz(path: Path, variable: str | None) -> Any:
    arrays = read_npz(path)
    if not {"format", "shape", "data"} <= arrays.keys():
        return arrays[_choose(path, [name for name in arrays if arrays[name].ndim == 2], variable)]
    from scipy import sparse

    _check_size(path, arrays["shape"].tolist(), arrays["data"].size)
    layout, shape = arrays["format"].astype(str).item(), tuple(arrays["shape"])
    if layout in ("csr", "csc"):  # The usual layouts need no second pass over the file.
        parts = arrays["data"], arrays["indices"], arrays["indptr"]
        return getattr(sparse, f"{layout}_array")(parts, shape=shape)
    return sparse.load_npz(path)


def _read_market(path: Path, _: str | None) -> Any:
    from scipy.io import mminfo, mmread

    rows, columns, entries, *_kind = mminfo(path)
    _check_size(path, (rows, columns), entries)
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
        # However far the file would unpack, no more is read than its entries and comments can fill.
        mebibytes = islice(iter(lambda: stream.read(2**20), b""), 64 + entries // 2**13)
        # SciPy crashes the process on a last line that breaks off, and on a NUL.
        text = b"".join([*mebibytes, b"\n"])
    if b"\0" in text:
        raise ValueError("it is not text")
    if entries > 2 * len(text):  # An entry takes two bytes at the least, and symmetry halves them.
        raise ValueError(f"it is too short for the {entries:,} values that its header declares")
    return mmread(io.BytesIO(text), spmatrix=False)


def _read_matlab(path: Path, variable: str | None) -> Any:
    from scipy.io import matlab

    try:
        if matlab.matfile_version(path)[0] == 2:
            raise InputError(f"{path} is in MATLAB's HDF5 format. Save it again with `save -v7`.")
        found = {name: (shape, kind) for name, shape, kind in matlab.whosmat(path)}
        numeric = [name for name, (_, kind) in found.items() if kind not in ("char", "cell", "struct")]
        matrices = [name for name in numeric if min(found[name][0]) > 1]
        name = _choose(path, numeric if variable else matrices or numeric, variable)
        shape, kind = found[name]
        _check_size(path, shape, 0 if kind == "sparse" else math.prod(shape))
        return matlab.loadmat(path, variable_names=[name], spmatrix=False)[name]
    except matlab.MatReadError as error:
        raise ValueError(error) from None


_READERS: dict[str, Callable[[Path, str | None], Any]] = {
    ".npy": _read_npy,
    ".npz": _read_npz,
    ".mtx": _read_market,
    ".mat": _read_matlab,
}


@contextmanager
def _reading(path: Path, suffix: str) -> Iterator[None]:
    """Whatever a library finds wrong with the file becomes one InputError."""
    path.open("rb").close()
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, OverflowError, EOFError, OSError, zlib.error) as error:
        cause = str(error).rstrip(".")
        raise InputError(f"{path} cannot be read as a {suffix} matrix: {cause}. Save it again.") from None


def _choose(path: Path, names: list[str], variable: str | None) -> str:
    if not names:
        raise InputError(f"{path} holds no matrix. Save a 2-D array of numbers in it.")
    if variable is None and len(names) > 1:
        raise InputError(f"{path} holds several matrices: {some(names)}. Choose one with --variable.")
    if variable is not None and variable not in names:
        raise InputError(f"{path} holds no matrix {variable!r}. {suggest(variable, names)}")
    return variable or names[0]


def _check_size(path: Path, shape: Iterable[int], stored: int) -> None:
    if max(shape) > MAX_SIDE or stored > MAX_VALUES:
        raise InputError(
            f"{path} declares a {'×'.join(map(str, shape))} matrix. The limits are {MAX_SIDE:,} rows or "
            f"columns and {MAX_VALUES:,} stored values; only an .npy file may hold more values."
        )


def _checked(path: Path, values: Any) -> Any:
    if values.ndim != 2 or 0 in values.shape:
        raise InputError(f"{path} holds an array of shape {values.shape}. Save a matrix, with two axes.")
    if values.dtype.kind not in "buif":
        raise InputError(f"{path} holds values of type {values.dtype}. Save real numbers.")
    _check_size(path, values.shape, 0)
    if isinstance(values, np.ndarray):
        return values
    from scipy import sparse

    # The solvers' kernels check no bounds, so a damaged index must stop here.
    if hasattr(values, "check_format"):
        values.check_format(full_check=True)
    return sparse.csr_array(values)
