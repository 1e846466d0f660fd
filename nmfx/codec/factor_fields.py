"""The fields that store any integer factorization, and the files of matrices and fits made of them."""

import json
import zlib
from typing import Any

from nmfx.codec.container import Fields, Kind, damaged, numbers, seal, section
from nmfx.codec.grid import layout_for, read_grid, write_grid
from nmfx.codec.steps import Integers, read_steps, write_steps
from nmfx.errors import InputError

MAX_RANK = 4096
MAX_ENTRIES = 2**27  # In both factors together.
MAX_NOTES = 2**25

Notes = dict[str, Any]


def write_factors(factors: Integers, w_width: int | None = None, h_width: int | None = None) -> bytes:
    W, H = factors.W.T, factors.H
    grids = write_grid(W, layout_for(W, w_width)) + write_grid(H, layout_for(H, h_width))
    return write_steps(factors.w_step) + write_steps(factors.h_step) + grids


def check_entries(m: int, n: int, rank: int) -> None:
    if (m + n) * rank > MAX_ENTRIES:
        raise damaged(f"its factors have more than {MAX_ENTRIES:,} entries, the limit")


def read_factors(fields: Fields, m: int, n: int, rank: int) -> Integers:
    w_step, h_step = read_steps(fields, rank), read_steps(fields, rank)
    return Integers(read_grid(fields, rank, m).T, read_grid(fields, rank, n), w_step, h_step)


def pack_notes(notes: Notes) -> bytes:
    text = json.dumps(notes, separators=(",", ":")).encode()
    if len(text) > MAX_NOTES:
        raise InputError(f"The labels take more than {MAX_NOTES:,} bytes, the limit. Shorten them.")
    return zlib.compress(text, 9) if notes else b""


def write_matrix(kind: Kind, factors: Integers, packed_notes: bytes) -> bytes:
    (m, rank), n = factors.W.shape, factors.H.shape[1]
    return seal(kind, numbers(m, n, rank) + section(packed_notes) + write_factors(factors))


def read_matrix_fields(fields: Fields) -> tuple[Integers, Notes]:
    m, n = fields.number("row count", 1, MAX_ENTRIES), fields.number("column count", 1, MAX_ENTRIES)
    check_entries(m, n, rank := fields.number("rank", 1, MAX_RANK))
    notes = _unpack_notes(fields.section())
    for name, count in (("row_labels", m), ("column_labels", n)):
        if name in notes and not _are_labels(notes[name], count):
            raise damaged(f"its {name} are not {count:,} strings")
    factors = read_factors(fields, m, n, rank)
    fields.finish()
    return factors, notes


def _are_labels(labels: Any, count: int) -> bool:
    return isinstance(labels, list) and len(labels) == count and all(isinstance(one, str) for one in labels)


def _unpack_notes(packed: bytes) -> Notes:
    if not packed:
        return {}
    try:
        inflater = zlib.decompressobj()
        text = inflater.decompress(packed, MAX_NOTES + 1)
        notes = json.loads(text) if inflater.eof and len(text) <= MAX_NOTES else None
    except (zlib.error, ValueError, RecursionError):
        notes = None
    if not isinstance(notes, dict):
        raise damaged(f"its notes are not a JSON object of at most {MAX_NOTES:,} bytes")
    return notes
