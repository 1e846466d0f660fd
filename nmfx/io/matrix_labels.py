"""Which cells of a table are labels. Text is. Numbers may be too, such as years, wavelengths or ids."""

import re
from collections.abc import Sequence
from itertools import pairwise

from nmfx.errors import InputError
from nmfx.io.delimited import Table
from nmfx.io.numbers import is_date, is_missing, is_number, is_text, readings

Cells = Sequence[str]

_NAMES_AN_ID = re.compile(r"(?i:(.*[\W_])?(id|name)|index|label|unnamed: 0|)|.*[a-z]I[dD]")
_NAMES_A_THING = re.compile(r"(?i)user|customer|item|movie|product|sample|subject|patient|gene|code|key")
_NAMES_A_CLASS = re.compile(r"(?i)label|class|target")
_YEAR = re.compile(r"(19|20)\d\d")


def find_layout(table: Table) -> tuple[bool, bool]:
    """Whether there is a header row, and whether the first column labels the rows."""
    (corner, *top), *body = table.head
    side = [cells[0] for cells in body]
    side_is_text = _is_mostly_text(side or [corner])
    if _is_mostly_text(top) or (is_text(corner) and not side_is_text):
        return True, side_is_text or _numbers_are_labels(table, corner, side)
    if side_is_text:
        if _NAMES_AN_ID.fullmatch(corner) or _NAMES_A_THING.fullmatch(corner):
            return True, True
        if _is_an_axis(top, least=3) or _is_unlike(top, [cell for cells in body for cell in cells[1:]]):
            raise _ambiguous(table, "the first row", "both", "rows")
        return False, True
    if not corner and _rises(top) and _rises(side):
        return True, True
    if not corner and len(side) > 2 and _are_ids(top) and _are_ids(side):
        raise _ambiguous(table, "the first row, like the first column,", "both", "none")
    if _stands_out([corner, *top], body):
        raise _ambiguous(table, "the first row", "columns", "none")
    return False, False


def text_columns(table: Table, has_header: bool) -> set[int]:
    """The columns after the first that hold words or dates, as against mistyped numbers or units."""
    columns = enumerate(zip(*table.head[has_header:], strict=True))
    return {j for j, cells in columns if j and _is_words(cells)}


def code_columns(table: Table) -> set[int]:
    """The columns of numbers that the header calls ids or, at the end, classes."""
    columns = enumerate(zip(*table.head, strict=True))
    return {
        j
        for j, (name, *cells) in columns
        if (name and _NAMES_AN_ID.fullmatch(name) and _are_ids(cells))
        or (j == table.width - 1 and _NAMES_A_CLASS.fullmatch(name) and all(map(str.isdecimal, cells)))
    }


def _numbers_are_labels(table: Table, name: str, cells: Cells) -> bool:
    """Whether a first column of numbers, under the header `name`, labels the rows."""
    is_thing = _NAMES_A_THING.fullmatch(name)
    if _NAMES_AN_ID.fullmatch(name) or (is_thing and not any(cells)):
        return True
    if _are_ids(cells) and (is_thing or any(map(_is_padded, cells))):
        return True
    if is_thing or _is_an_axis(cells, least=5):
        raise _ambiguous(table, f"the first column, {name!r},", "both", "columns")
    return False


def _stands_out(first: Cells, body: list[list[str]]) -> bool:
    """Whether a row is ordered as no other is, for too long to be chance, or as pandas numbers columns."""
    is_count = list(first) == [str(index) for index in range(len(first))]
    if is_count and len(first) == 2:
        return any("." in cell for cells in body for cell in cells)
    is_axis = _is_an_axis(first, least=3 if is_count else 8)
    return is_axis and bool(body) and not any(_is_an_axis(cells, least=3) for cells in body[:3])


def _ambiguous(table: Table, what: str, if_labels: str, if_values: str) -> InputError:
    return InputError(
        f"{table.path}: {what} holds numbers that may be labels or values. "
        f"Give --labels {if_labels} if they are labels, or --labels {if_values} if they are values."
    )


def _is_an_axis(cells: Cells, *, least: int) -> bool:
    """Different years, or at least `least` numbers that rise, or a few more that fall."""
    are_years = len(cells) > 1 and _are_ids(cells) and all(map(_YEAR.fullmatch, cells))
    falls = len(cells) >= least + 2 and _rises(cells[::-1])
    return are_years or falls or (len(cells) >= least and _rises(cells))


def _is_unlike(cells: Cells, others: Cells) -> bool:
    """Whether `cells` could be ids, and all lie far above the other numbers."""
    largest = max((_value(cell) for cell in others if is_number(cell)), default=None)
    return (
        len(cells) > 2 and _are_ids(cells) and largest is not None and min(map(_value, cells)) > 2 * largest
    )


def _are_ids(cells: Cells) -> bool:
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def _is_padded(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == "0"


def _is_words(cells: Cells) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return bool(filled) and all((cell[0].isalpha() or is_date(cell)) and is_text(cell) for cell in filled)


def _is_mostly_text(cells: Cells) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return bool(filled) and 2 * sum(map(is_text, filled)) >= len(filled)


def _rises(cells: Cells) -> bool:
    return all(map(is_number, cells)) and all(a < b for a, b in pairwise(map(_value, cells)))


def _value(cell: str) -> float:
    return min(readings(cell).values())
