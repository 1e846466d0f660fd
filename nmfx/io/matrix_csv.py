"""A matrix in a CSV or TSV file, with or without labels."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nmfx.errors import InputError, suggest
from nmfx.io.delimited import Table
from nmfx.io.labelled import Labels, Matrix
from nmfx.io.numbers import is_missing, is_number, is_text, readings

# Whether there is a header row, and whether there is a column of row labels.
LAYOUTS = {"both": (True, True), "columns": (True, False), "rows": (False, True), "none": (False, False)}
_NAMES_AN_ID = re.compile(r"(?i:(.*[\W_])?(id|index|name|label)|unnamed: 0|)|.*[a-z]I[dD]")


def read_csv_matrix(path: Path, labels: str = "auto") -> Matrix:
    """`labels` says which axes have them: "both", "rows", "columns", "none", or "auto" to look."""
    if labels not in ("auto", *LAYOUTS):
        raise InputError(f"There is no layout of labels {labels!r}. {suggest(labels, ['auto', *LAYOUTS])}")
    table = Table(path)
    has_header, has_row_labels = LAYOUTS.get(labels) or _find_layout(table)
    body = table.head[has_header:]
    first = max(1, _count_text_columns(body)) if has_row_labels else 0
    if not body or first == table.width:
        raise InputError(f"{path} holds no numbers. Give a table with a number in each cell.")
    columns = table.head[0][first:] if has_header else None
    names, rows = [], []
    for line, cells in table.rows(skip=has_header):
        names.append(" ".join(cells[:first]))
        rows.append(_numbers(table, line, cells[first:]))
        if len(wrong := np.flatnonzero((rows[-1] < 0) | np.isinf(rows[-1]))):
            row, column = names[-1] or len(rows), columns[wrong[0]] if columns else int(wrong[0]) + 1
            cause = f"row {row!r}, column {column!r} is {cells[first + wrong[0]]}"
            raise table.fault(
                line, f"{cause}. NMF needs finite values of 0 or more: correct or empty the cell."
            )
    return Matrix(np.array(rows), Labels(names if first else None, columns))


def _numbers(table: Table, line: int, cells: list[str]) -> NDArray[np.float64]:
    """NumPy reads a plain row at once. Only what it refuses is read a cell at a time."""
    with suppress(ValueError):
        if table.decimal_mark == ".":
            return np.array([cell or "nan" for cell in cells] if "" in cells else cells, dtype=np.float64)
        if "." not in (joined := "\n".join(cells)) and (table.decimal_mark or "," not in joined):
            return np.array([cell.replace(",", ".") or "nan" for cell in cells], dtype=np.float64)
    return np.array([table.number(cell, line) for cell in cells])


def _find_layout(table: Table) -> tuple[bool, bool]:
    """Text is a label. Numbers that rise steadily may be labels too, such as years or ids."""
    (corner, *top), *body = table.head
    side = [cells[0] for cells in body]
    has_row_labels = _is_mostly_text(side or [corner])
    if _is_mostly_text(top) or (is_text(corner) and not has_row_labels):
        if has_row_labels or _NAMES_AN_ID.fullmatch(corner):
            return True, True
        if len(side) >= 5 and all(map(str.isdecimal, side)) and _rises(side):
            raise _ambiguous(table, f"the first column, {corner!r},", "both", "columns")
        return True, False
    if not corner and (has_row_labels or (_rises(top) and _rises(side))):
        return True, True
    if has_row_labels and _NAMES_AN_ID.fullmatch(corner):
        return True, True
    if has_row_labels and _rises(top) and len(top) > 2 and not all(_rises(cells[1:]) for cells in body):
        raise _ambiguous(table, "the first row", "both", "rows")
    return False, has_row_labels


def _ambiguous(table: Table, what: str, if_labels: str, if_values: str) -> InputError:
    return InputError(
        f"{table.path}: {what} holds rising numbers, which may be labels or values. "
        f"Give --labels {if_labels} if they are labels, or --labels {if_values} if they are values."
    )


def _count_text_columns(rows: list[list[str]]) -> int:
    columns = list(zip(*rows, strict=True))
    return next((index for index, cells in enumerate(columns) if not _is_mostly_text(cells)), len(columns))


def _is_mostly_text(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return bool(filled) and 2 * sum(map(is_text, filled)) >= len(filled)


def _rises(cells: Sequence[str]) -> bool:
    if not all(map(is_number, cells)):
        return False
    return all(a < b for a, b in pairwise(min(readings(cell).values()) for cell in cells))
