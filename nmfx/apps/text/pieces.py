"""The fast first half of counting words: UTF-8 split at ASCII spaces and punctuation, and tallied."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from nmfx.factor.jit import kernel
from nmfx.factor.loop import Array

_SPACE, _AT, _COLON, _SLASH = b" @:/"
# What each byte becomes. Those above 127 are parts of other characters, and stay.
_FOLDED = bytes(ord(c.lower()) if c.isalnum() else _SPACE for c in map(chr, range(128))) + bytes(
    range(128, 256)
)
_FNV_PRIME = np.uint64(0x100000001B3)


def count_pieces(texts: Sequence[str]) -> tuple[csr_array, list[str]]:
    """A (documents, pieces) matrix with an entry of 1 for each occurrence, and the distinct pieces.

    E-mail and web addresses are left out: their parts (com, edu, www) would pass for common words.
    """
    encoded = [text.encode(errors="replace") + b" " for text in texts]
    ends = np.cumsum([len(text) for text in encoded], dtype=np.int64)
    joined = bytearray().join(encoded)
    _blank_addresses(np.frombuffer(joined, np.uint8))
    data = np.frombuffer(joined.translate(_FOLDED), np.uint8)
    in_piece = data != _SPACE
    most = np.count_nonzero(in_piece[:-1] > in_piece[1:])
    columns, starts = np.empty(most, np.int32), np.zeros(len(texts) + 1, np.int32)
    table, firsts = np.zeros(1 << int(1.3 * most).bit_length(), np.int32), np.zeros(most + 1, np.int64)
    size = _number(data, ends, table, firsts, columns, starts)
    pieces = data[:size].tobytes().decode().split(" ")[:-1]
    entries = np.ones(starts[-1], np.float32), columns[: starts[-1]], starts
    return csr_array(entries, shape=(len(texts), len(pieces))), pieces


@kernel
def _blank_addresses(data: Array) -> None:
    """Blank each run of visible ASCII that has a :// or an inner @. `data` ends with a space."""
    for i in range(1, len(data) - 1):
        is_web = data[i] == _COLON and data[i + 1] == _SLASH and data[i + 2] == _SLASH
        if is_web or (data[i] == _AT and _SPACE < data[i - 1] < 127 and _SPACE < data[i + 1] < 127):
            for step in (-1, 1):
                j = i + step
                while j >= 0 and _SPACE < data[j] < 127:
                    data[j] = _SPACE
                    j += step


@kernel
def _number(data: Array, ends: Array, table: Array, firsts: Array, columns: Array, starts: Array) -> int:
    """Fill `columns` and `starts` with the number of each piece of each document, by the hash `table`.

    The distinct pieces move to the front of `data`, each with its space, and the result is their length.
    Piece n begins at firsts[n]. The table holds n + 1, so that 0 is free.
    """
    count = distinct = i = 0
    for document, end in enumerate(ends):
        while i < end:
            first, code = i, np.uint64(0)
            while data[i] != _SPACE:
                code = (code ^ np.uint64(data[i])) * _FNV_PRIME
                i += 1
            i += 1
            if i - first == 1:
                continue
            slot = np.int64(code >> np.uint64(20) ^ code) & (len(table) - 1)
            while table[slot]:
                known, j = firsts[table[slot] - 1], 0
                while j < i - first and data[known + j] == data[first + j]:
                    j += 1
                if j == i - first:
                    break
                slot = (slot + 1) & (len(table) - 1)
            if not table[slot]:
                for j in range(i - first):
                    data[firsts[distinct] + j] = data[first + j]
                firsts[distinct + 1] = firsts[distinct] + i - first
                table[slot] = distinct = distinct + 1
            columns[count] = table[slot] - 1
            count += 1
        starts[document + 1] = count
    return firsts[distinct]
