"""A matrix in a CSV or TSV file, with or without labels."""

import logging
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nmfx.errors import InputError, some, suggest
from nmfx.io.delimited import Table
from nmfx.io.labelled import Labels, Matrix
from nmfx.io.matrix_labels import code_columns, find_layout, text_columns

# Whether there is a header row, and whether there is a column of row labels.
LAYOUTS = {"both": (True, True), "columns": (True, False), "rows": (False, True), "none": (False, False)}
_USUAL_GAPS = frozenset(("", "NA", "N/A", "#N/A", "null", "NULL", "?"))
_NAMES_A_TOTAL = re.compile(r"(grand |row |column )?(totals?|sum|all):?", re.IGNORECASE)

log = logging.getLogger(__name__)


def read_csv_matrix(path: Path, labels: str = "auto") -> Matrix:
    """`labels` says which axes have them: "both", "rows", "columns", "none", or "auto" to look."""
    if labels not in ("auto", *LAYOUTS):
        raise InputError(f"There is no layout of labels {labels!r}. {suggest(labels, ['auto', *LAYOUTS])}")
    table = Table(path)
    has_header, first_is_labels = LAYOUTS.get(labels) or find_layout(table)
    codes = code_columns(table) if has_header and labels == "auto" else set()
    named = sorted({*[0] * first_is_labels, *text_columns(table, has_header), *codes})
    if len(named) >= table.width or not table.head[has_header:]:
        raise InputError(f"{path} holds no numbers. Give a table with a number in each cell.")
    if named[first_is_labels:]:
        log.info("The row labels of %s are columns %s.", path, some(j + 1 for j in named))
    matrix = _read_rows(table, has_header, named)
    return _without_totals(matrix, path)


def _read_rows(table: Table, has_header: bool, named: list[int]) -> Matrix:
    """`named` lists the columns that label the rows."""
    columns = [cell for j, cell in enumerate(table.head[0]) if j not in named] if has_header else None
    names, rows = [], []
    for line, cells in table.rows(skip=has_header):
        names.append(" ".join([cells.pop(j) for j in reversed(named)][::-1]).strip())
        rows.append(values := _numbers(table, line, cells))
        if (wrong := (values < 0) | np.isinf(values)).any():
            j = int(wrong.argmax())
            place = f"row {names[-1] or len(rows)!r}, column {columns[j] if columns else j + 1!r}"
            remedy = "NMF needs finite values of 0 or more: correct the cell, or empty it."
            raise table.fault(line, f"{place} is {cells[j]}. {remedy}")
    return Matrix(np.array(rows), Labels(names if named else None, columns))


def _without_totals(matrix: Matrix, path: Path) -> Matrix:
    """A spreadsheet's last row or column of sums is no part of the matrix."""
    A, rows, columns = matrix.values, matrix.labels.rows, matrix.labels.columns
    if rows and _ends_in_total(A, rows):
        log.info("Left out the row %r of %s: it is the sum of the others.", rows[-1], path)
        A, rows = A[:-1], rows[:-1]
    if columns and _ends_in_total(A.T, columns):
        log.info("Left out the column %r of %s: it is the sum of the others.", columns[-1], path)
        A, columns = A[:, :-1], columns[:-1]
    return Matrix(A, Labels(rows, columns))


def _ends_in_total(A: NDArray[np.float64], names: list[str]) -> bool:
    if len(A) < 3 or not _NAMES_A_TOTAL.fullmatch(names[-1]):
        return False
    return bool((np.isclose(np.nansum(A[:-1], axis=0), A[-1], rtol=0.01, atol=0) | np.isnan(A[-1])).all())


def _numbers(table: Table, line: int, cells: list[str]) -> NDArray[np.float64]:
    """NumPy reads a plain row at once. Only what it refuses is read a cell at a time."""
    if not _USUAL_GAPS.isdisjoint(cells):
        cells = ["nan" if cell in _USUAL_GAPS else cell for cell in cells]
    with suppress(ValueError):
        if table.decimal_mark == ".":
            return np.array(cells, dtype=np.float64)
        if "." not in (joined := "\n".join(cells)) and (table.decimal_mark or "," not in joined):
            return np.array([cell.replace(",", ".") for cell in cells], dtype=np.float64)
    return np.array([table.number(cell, line) for cell in cells])
