"""Versioned .npz files: how fits and models are stored. Nothing in them is ever unpickled."""

import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nmfx.errors import InputError
from nmfx.io.atomic import replacing

MAX_BYTES = 2**34
Arrays = dict[str, NDArray[Any]]


def write_archive(path: Path, kind: str, version: int, arrays: Mapping[str, ArrayLike]) -> None:
    """Store `arrays`, with the `kind` of thing that they are ("fit") and the version of its format."""
    content: dict[str, Any] = {"kind": kind, "version": version, **arrays}
    with replacing(path) as partial, partial.open("wb") as stream:
        np.savez(stream, allow_pickle=False, **content)


def read_archive(path: Path, kind: str, version: int) -> Arrays:
    """The arrays of a stored `kind`, in format `version` or an earlier one (see their "version")."""
    arrays = read_npz(path)
    if str(arrays.get("kind")) != kind or "version" not in arrays:
        holds = f"a {arrays['kind']}" if "kind" in arrays else "other arrays"
        raise InputError(f"{path} is not an nmfx {kind}: it holds {holds}.")
    if str(arrays["version"]) not in map(str, range(version + 1)):
        raise InputError(f"{path} was saved by a later nmfx (format {arrays['version']}). Upgrade nmfx.")
    return arrays


@contextmanager
def assembling(path: Path, kind: str, version: int, remedy: str) -> Iterator[Arrays]:
    """As `read_archive`, for a block that puts the arrays together. If it fails, the file is damaged."""
    arrays = read_archive(path, kind, version)
    try:
        yield arrays
    except (LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is a damaged {kind} ({cause}). {remedy}") from None


def to_json_array(notes: Any) -> NDArray[np.uint8]:
    """Names and settings as bytes, since an array of objects would need a pickle."""
    return np.frombuffer(json.dumps(notes).encode(), np.uint8)


def from_json_array(array: NDArray[Any]) -> Any:
    return json.loads(array.tobytes())


def read_npz(path: Path) -> Arrays:
    """Every array of any .npz file. One that would unpack past the limit is refused unread."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [name for name in archive.namelist() if name.endswith(".npy")]
            if sum(_declared_bytes(archive, name) for name in members) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES // 2**30} GiB, the limit")
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in members
            }
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read as an .npz file: {error}.") from None


def _declared_bytes(archive: zipfile.ZipFile, member: str) -> int:
    with archive.open(member) as stream:
        short = np.lib.format.read_magic(stream) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if short else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    return math.prod(shape) * dtype.itemsize
