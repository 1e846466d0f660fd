"""Delimited text, as people save it: the one reader for matrices, ratings and documents."""

import csv
import io
import logging
import math
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from nmfx.errors import InputError, some, suggest
from nmfx.io import numbers
from nmfx.io.text import read_text

MAX_BYTES = 2**31
# Where two split a file equally well, the earlier wins: "1,5;2,5" has decimal commas.
_DELIMITERS = ("\t", "::", ";", ",", "|")
_HEAD_ROWS = 50

Row = tuple[int, list[str]]

log = logging.getLogger(__name__)
csv.field_size_limit(2**31 - 1)  # A cell may hold a whole document.


class Table:
    """The rows of a delimited file, without its title lines and blank rows.

    Attributes
    ----------
    head : list of lists of str
        The first rows. If the file has a header, it is the first of them.
    width : int
        The number of cells in every row.
    titles : list of str
        The first cell of each line above the table.
    """

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES // 2**30} GiB, the limit for a text table.")
        self.path = path
        self._utf8 = unicodedata.normalize("NFC", read_text(path)).encode()
        self._quoting = {mark: self._find_quoting(mark) for mark in _DELIMITERS}
        self.delimiter = self._find_delimiter()
        first = [cells for _, cells in islice(self._split(self.delimiter), _HEAD_ROWS)]
        if not first:
            raise InputError(f"{path} is empty.")
        self.width = _width(first)
        self.titles = [cells[0][:40] for cells in first[: _count_titles(first, self.width)]]
        if self.titles:
            log.info("Skipped above the table in %s: %s", path, some(map(repr, self.titles)))
        # R writes no header cell above its row names.
        top = first[len(self.titles)]
        self._lacks_corner = len(top) == self.width - 1 and numbers.is_text(top[-1])
        self.head = [cells for _, cells in islice(self.rows(), _HEAD_ROWS)]

    def rows(self, skip: int = 0) -> Iterator[Row]:
        """Each row's line number and cells, after the first `skip` rows."""
        rows: Iterator[Row] = islice(self._split(self.delimiter), len(self.titles), None)
        if self._lacks_corner:
            line, header = next(rows)
            rows = chain([(line, ["", *header])], rows)
        for line, cells in islice(rows, skip, None):
            yield line, cells if len(cells) == self.width else self._trimmed(line, cells)

    def column(self, name: str) -> int:
        """The index of the column that has this header, in any case, or this number, counted from 1."""
        header = [cell.casefold() for cell in self.head[0]]
        if name.casefold() in header:
            return header.index(name.casefold())
        if name.isdecimal() and 1 <= int(name) <= self.width:
            return int(name) - 1
        raise InputError(f"{self.path} has no column {name!r}. {suggest(name, self.head[0])}")

    def number(self, cell: str, line: int) -> float:
        """The value of a cell. A missing one is NaN."""
        readings = numbers.readings(cell)
        if not readings:
            raise self.fault(line, f"{cell[:40]!r} is not a number. Correct it, or leave the cell empty.")
        value, *other = readings.values()
        if other in ([], [value]) or math.isnan(value):
            return value
        if self.decimal_mark:
            return readings[self.decimal_mark]
        if "." in cell and self.delimiter != ";":
            return readings["."]
        raise self.fault(
            line, f"{cell!r} may be {value:g} or {other[0]:g}. Save the numbers without grouped digits."
        )

    @cached_property
    def decimal_mark(self) -> str | None:
        """A point or a comma, or None if no number shows which."""
        if b"," not in self._utf8 and self.delimiter != ";":
            return "."
        if self.delimiter == "," and b'"' not in self._utf8:
            return "."
        return numbers.decimal_mark(cell for _, cells in self.rows(skip=1) for cell in cells[1:])

    def fault(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {message}")

    def _trimmed(self, line: int, cells: list[str]) -> list[str]:
        if len(cells) < self.width or any(cells[self.width :]):
            remedy = "Give every row the same columns, and quote text that holds the delimiter."
            raise self.fault(line, f"other rows have {self.width} cells, but this has {len(cells)}. {remedy}")
        return cells[: self.width]

    def _find_delimiter(self) -> str:
        shares = {delimiter: self._share_split(delimiter) for delimiter in _DELIMITERS}
        best = max(shares, key=shares.__getitem__)
        if shares[best] >= 0.5:
            return best
        # Prose has spaces too, but only a table has as many in every row.
        return " " if self._share_split(" ") >= 0.75 else ","

    def _share_split(self, delimiter: str) -> float:
        """The share of the first rows that `delimiter` splits into the same number of cells, two or more."""
        if delimiter.encode() not in self._utf8:
            return 0
        lengths: list[int] = []
        with suppress(InputError):
            lengths.extend(len(cells) for _, cells in islice(self._split(delimiter), _HEAD_ROWS))
        counts = Counter(length for length in lengths if length > 1)
        above = next((index for index, length in enumerate(lengths) if length > 1), 0)
        return max(counts.values()) / (len(lengths) - above / 2) if counts else 0

    def _find_quoting(self, delimiter: str) -> Any:
        """Between tabs, bars or "::", text often goes unquoted, so that its quotation marks are its own."""
        if delimiter not in ",;" and b'"' in self._utf8 and delimiter.encode() in self._utf8:
            try:
                deque(self._reader(delimiter, strict=True), maxlen=0)
            except csv.Error:
                return csv.QUOTE_NONE
        return csv.QUOTE_MINIMAL

    def _reader(self, delimiter: str, **dialect: Any) -> Any:
        stream = io.TextIOWrapper(io.BytesIO(self._utf8), encoding="utf-8", newline="")
        lines: Iterator[str] = stream
        if delimiter == "::":
            lines, delimiter = (line.replace("::", "\x1f") for line in stream), "\x1f"
        elif delimiter == " ":
            lines = (line.strip() for line in stream)
        return csv.reader(chain(lines, ["\n"]), delimiter=delimiter, skipinitialspace=True, **dialect)

    def _split(self, delimiter: str) -> Iterator[Row]:
        reader = self._reader(delimiter, quoting=self._quoting.get(delimiter, csv.QUOTE_MINIMAL))
        line = last = 1
        for cells in reader:
            if any(stripped := list(map(str.strip, cells))):
                yield line, stripped
            last, line = line, reader.line_num + 1
        if cells:  # The blank line that was added at the end went into a quotation.
            raise self.fault(last, "a quotation mark is never closed. Close it, or remove it.")


def _width(rows: list[list[str]]) -> int:
    """The usual number of cells, less the last columns if they are empty throughout, header and all."""
    counts = Counter(map(len, rows))
    usual = max(counts, key=lambda length: (counts[length], length))
    if usual == 1 and len(rows[-1]) > 1:  # More title lines than rows.
        usual = len(rows[-1])
    return min(usual, max(map(_used, rows)))


def _used(cells: list[str]) -> int:
    return next(index for index in range(len(cells), 0, -1) if cells[index - 1])


def _count_titles(rows: list[list[str]], width: int) -> int:
    """Title lines begin with text, and stop short of the table's width. A comment may run past it."""
    for index, cells in enumerate(rows[:-1]):
        if cells[0].startswith("#") and _used(cells) > width:
            continue
        is_data = len(cells) >= width and any(map(numbers.is_number, cells))
        heads_next_row = _used(cells) == width - 1 > 1 and any(map(numbers.is_number, rows[index + 1]))
        if _used(cells) >= width or is_data or heads_next_row or numbers.is_number(cells[0]):
            return index
    return len(rows) - 1
