"""The sequence S = M | R | N | W | H | Δw | Δh of de Fréin (2014), equation 12, as decimal text."""

import gzip
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Factors(NamedTuple):
    """Integer W (M, R) and H (R, N) with their steps (R,), or real W and H with empty steps."""

    W: NDArray[Any]
    H: NDArray[Any]
    w_steps: NDArray[Any]
    h_steps: NDArray[Any]

    def product(self) -> NDArray[np.float64]:
        """Ṽ, equation 6."""
        return (self.W * (self.w_steps * self.h_steps if len(self.w_steps) else 1.0)) @ self.H


def to_sequence(factors: Factors, *, differenced: bool = False) -> bytes:
    """The numbers as `%.16g`, a space between them: W by columns, and H by rows.

    With `differenced`, each entry of the integer W and H is replaced by its difference from the one before.
    """
    W, H, w_steps, h_steps = factors
    entries = np.concatenate([W.T.ravel(), H.ravel()])
    if differenced:
        entries = np.diff(entries, prepend=0)
    parts = (np.array([len(W), *H.shape]), entries, w_steps, h_steps)
    return b" ".join(_text(part) for part in parts if len(part))


def from_sequence(text: bytes, *, differenced: bool = False) -> Factors:
    """The factors that `to_sequence` wrote."""
    numbers = np.fromstring(text, sep=" ")
    M, R, N = numbers[:3].astype(int)
    entries, steps = np.split(numbers[3:], [R * (M + N)])
    if len(steps):
        entries = entries.astype(np.int64)
    if differenced:
        entries = entries.cumsum()
    return Factors(entries[: R * M].reshape(R, M).T, entries[R * M :].reshape(R, N), steps[:R], steps[R:])


def gzipped(text: bytes) -> bytes:
    """gzip's default level, as in the paper, without a time stamp."""
    return gzip.compress(text, compresslevel=6, mtime=0)


def _text(numbers: NDArray[Any]) -> bytes:
    # For integers of up to 16 digits `%d` writes the same, and sooner.
    form = b"%d " if numbers.dtype.kind == "i" else b"%.16g "
    return (form * len(numbers) % tuple(numbers.tolist()))[:-1]
