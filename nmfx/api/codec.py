"""`encode` and `decode`: pictures, matrices and fits to .imf files, and back."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nmfx.api.fits import file_of, load_fit
from nmfx.codec.container import Kind, read_file, unseal
from nmfx.codec.factor_fields import Notes, read_matrix_fields
from nmfx.codec.fits import distance, encode_fit, energy_of, matrix_energy
from nmfx.codec.goal import Goal, decibels
from nmfx.codec.picture_fields import picture_of, read_picture, render
from nmfx.codec.steps import Integers
from nmfx.errors import InputError, naming
from nmfx.factor.loop import Array
from nmfx.factor.residual import squared_error
from nmfx.io import images, matrices
from nmfx.io.atomic import replacing
from nmfx.io.colour import write_png
from nmfx.io.exact_picture import read_exact
from nmfx.io.fit_file import SavedFit, from_notes, is_fit, to_notes
from nmfx.io.labelled import Matrix
from nmfx.io.outputs import spare_inputs

MAX_DENSE = 2**28  # Entries of a matrix that is reconstructed in full.


@dataclass(frozen=True)
class Decoded:
    """What an .imf file holds: (W * w_step) @ (h_step[:, None] * H).

    Attributes
    ----------
    kind : {"picture", "matrix", "fit"}
    shape : tuple
        That of the input.
    W : (m, k) array of nonnegative integers
    H : (k, n) array of nonnegative integers
        For a picture, m is 64 × channels and n counts its 8×8 blocks.
    w_step, h_step : (k,) arrays
    notes : dict
        The labels, as "row_labels" and "column_labels", and a fit's settings.
    """

    kind: str
    shape: tuple[int, ...]
    W: Array
    H: Array
    w_step: Array
    h_step: Array
    notes: Notes

    @property
    def factors(self) -> Integers:
        return Integers(self.W, self.H, self.w_step, self.h_step)

    def reconstruction(self) -> Array:
        """The picture in uint8, or the matrix in float64."""
        if self.kind == "picture":
            return picture_of(render(self.factors), self.shape)
        if math.prod(self.shape) > MAX_DENSE:
            raise InputError(f"The matrix has more than {MAX_DENSE:,} entries, the limit. Decode it to .npz.")
        return np.matmul(*self.factors.real())


@dataclass(frozen=True)
class Encoded:
    """An .imf file, and how it compares with its input once decoded.

    Attributes
    ----------
    data : bytes
    rank : int
    snr, psnr : float
        In dB. The peak is 255 for a picture, and else the largest value. A fit is compared with its W @ H.
    ratio : float
        The size of the input over that of the file: a byte a sample for a picture, and else float32.
    """

    data: bytes
    rank: int
    snr: float
    psnr: float
    ratio: float

    @property
    def size(self) -> int:
        return len(self.data)


def encode(
    source: Any,
    out: str | Path | None = None,
    *,
    rank: int | None = None,
    snr: float | None = None,
    psnr: float | None = None,
    size: int | None = None,
    max_loss: float | None = None,
    symbols: int | None = None,
    labels: str = "auto",
    variable: str | None = None,
    seed: int = 0,
) -> Encoded:
    """Compress a picture, a nonnegative matrix or a saved fit.

    Parameters
    ----------
    source : path, array, sparse matrix or SavedFit
        A uint8 array, (height, width) or (height, width, 3), is a picture. Any other array is a matrix.
    out : path, optional
        The .imf file to write.
    rank : int, optional
        If None, it is chosen to suit `snr`, `psnr` or `size`.
    snr, psnr : float, optional
        The least quality, in dB. With no option at all a picture is kept at a PSNR of 36.
    size : int, optional
        The most bytes.
    max_loss : float, optional
        The most dB to lose against the real-valued factorization. It needs a rank or a fit, and is then 1
        unless another of these is given.
    symbols : int, optional
        Every integer in the factors is below this.
    labels, variable
        How to read a matrix file: see `nmfx.io.matrices.read_matrix`.
    """
    goal = Goal(snr=snr, psnr=psnr, size=size, max_loss=max_loss, symbols=symbols)
    path = Path(source) if isinstance(source, str | Path) else None
    if out is not None:
        _check_out(Path(out), path, (".imf",))
    given = _as_input(source) if path is None else _read(path, labels, variable)
    with naming(path):
        encoded = _ENCODERS[type(given)](given, goal, rank, seed)
    if out is not None:
        with replacing(Path(out)) as partial:
            partial.write_bytes(encoded.data)
    return encoded


def decode(source: str | Path | bytes, out: str | Path | None = None) -> Decoded:
    """Open an .imf file, given by its path or as bytes.

    `out` may be a .png for a picture, an .npy for the reconstruction, or an .npz for the integer factors.
    """
    path = None if isinstance(source, bytes) else Path(source)
    if out is not None:
        _check_out(Path(out), path, tuple(_WRITERS))
    with naming(path):
        decoded = _decoded(source if isinstance(source, bytes) else read_file(Path(source)))
        if out is not None:
            with replacing(Path(out)) as partial:
                _WRITERS[Path(out).suffix.lower()](partial, decoded)
    return decoded


def _check_out(out: Path, source: Path | None, suffixes: tuple[str, ...]) -> None:
    spare_inputs([out], [source])
    if out.suffix.lower() not in suffixes:
        raise InputError(f"{out} cannot be written. End the name with {' or '.join(suffixes)}.")


def _read(path: Path, labels: str, variable: str | None) -> Array | Matrix | SavedFit:
    if path.suffix.lower() == ".imf":
        if decode(path).kind != "fit":
            raise InputError(f"{path} is encoded already. Encode the file that it was made from.")
        return load_fit(path)
    with suppress(InputError):  # A folder without a fit may hold pictures.
        path = file_of(path)
    if is_fit(path):
        return load_fit(path)
    if path.suffix.lower() in images.SUFFIXES and not path.is_dir():
        return read_exact(path)
    return matrices.read_matrix(path, labels=labels, variable=variable)


def _as_input(source: Any) -> Array | Matrix | SavedFit:
    if hasattr(source, "W"):
        return source if isinstance(source, SavedFit) else SavedFit(source.W, source.H)
    if hasattr(source, "tocsr"):
        return Matrix(source)
    values = np.asarray(source)
    return values if values.dtype == np.uint8 else Matrix(values)


def _decoded(data: bytes) -> Decoded:
    kind, fields = unseal(data)
    if kind == Kind.PICTURE:
        factors, shape = read_picture(fields)
        return Decoded("picture", shape, *factors, notes={})
    factors, notes = read_matrix_fields(fields)
    return Decoded(kind.name.lower(), (len(factors.W), factors.H.shape[1]), *factors, notes=notes)


def _encode_picture(pixels: Array, goal: Goal, rank: int | None, seed: int) -> Encoded:
    from nmfx.codec.pictures import encode_picture

    decoded = _decoded(data := encode_picture(pixels, goal, rank=rank, seed=seed))
    errors = np.subtract(decoded.reconstruction(), pixels, dtype=np.int16)
    energy, error = (float(np.square(X, dtype=np.int32).sum(dtype=np.int64)) for X in (pixels, errors))
    peak = 255**2 * pixels.size
    return Encoded(
        data, len(decoded.H), decibels(energy, error), decibels(peak, error), pixels.size / len(data)
    )


def _encode_matrix(matrix: Matrix, goal: Goal, rank: int | None, seed: int) -> Encoded:
    from nmfx.codec.matrices import encode_matrix
    from nmfx.factor.checks import checked_matrix

    A, notes = checked_matrix(matrix.values).A, to_notes(SavedFit(np.empty(0), np.empty(0), matrix.labels))
    del notes["settings"]
    decoded = _decoded(data := encode_matrix(A, goal, rank=rank, notes=notes, seed=seed))
    values, error = A if isinstance(A, np.ndarray) else A.data, squared_error(A, *decoded.factors.real())
    known = math.prod(A.shape) - np.count_nonzero(np.isnan(values))
    peak = float(np.fmax.reduce(values, axis=None, initial=0)) ** 2 * known
    snr = decibels(matrix_energy(A), error)
    return Encoded(data, len(decoded.H), snr, decibels(peak, error), 4 * values.size / len(data))


def _encode_fit(fit: SavedFit, goal: Goal, rank: int | None, _: int) -> Encoded:
    if rank not in (None, len(fit.H)):
        raise InputError(f"The fit has rank {len(fit.H)}, which it keeps. Leave out -k.")
    W, H, notes = np.asarray(fit.W, np.float64), np.asarray(fit.H, np.float64), to_notes(fit)
    from_notes(W, H, notes)  # What could not be loaded again is refused.
    data = encode_fit(W, H, goal, residual=fit.residual, notes=notes)
    error, peak = distance(W, H, _decoded(data).factors), _peak(W, H) ** 2 * len(W) * H.shape[1]
    ratio = 4 * (W.size + H.size) / len(data)
    return Encoded(data, len(H), decibels(energy_of(W, H), error), decibels(peak, error), ratio)


def _peak(W: Array, H: Array) -> float:
    """The largest entry of W @ H. Only rows that could hold it are multiplied out."""
    bounds, peak = W @ H.max(axis=1), 0.0
    for i in np.argsort(-bounds):
        if bounds[i] <= peak:
            break
        peak = max(peak, float((W[i] @ H).max()))
    return peak


def _write_png(path: Path, decoded: Decoded) -> None:
    if decoded.kind != "picture":
        raise InputError(f"The file holds a {decoded.kind}, not a picture. Decode it to .npy or .npz.")
    write_png(path, decoded.reconstruction())


def _write_npy(path: Path, decoded: Decoded) -> None:
    with path.open("wb") as stream:
        np.save(stream, decoded.reconstruction())


def _write_npz(path: Path, decoded: Decoded) -> None:
    names = [name for name in ("row_labels", "column_labels") if name in decoded.notes]
    labels = {name: np.array(decoded.notes[name], str) for name in names}
    W, H = decoded.W.astype(np.int32), decoded.H.astype(np.int32)
    with path.open("wb") as stream:
        np.savez(stream, allow_pickle=False, W=W, H=H, w_step=decoded.w_step, h_step=decoded.h_step, **labels)


_ENCODERS: dict[type, Any] = {np.ndarray: _encode_picture, Matrix: _encode_matrix, SavedFit: _encode_fit}
_WRITERS = {".png": _write_png, ".npy": _write_npy, ".npz": _write_npz}
