"""The names and texts of documents that are a column of a CSV file, or a field of JSON records."""

import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nmfx.errors import InputError, suggest
from nmfx.io.delimited import Table
from nmfx.io.numbers import is_number
from nmfx.io.text import numbered_lines, read_text

_MOST_HEADER_WORDS = 3
_HEADING = re.compile(r"(?i)(\w+ ){0,2}(id|text|body|content|review|comment|feedback|message|description)s?")

log = logging.getLogger(__name__)


def from_table(table: Table, column: str | None, id_column: str | None) -> list[tuple[str, str]]:
    if table.delimiter == " ":
        raise InputError(
            f"{table.path} has no commas or tabs between columns. To read its lines, name it .txt."
        )
    rows, top = [cells for _, cells in table.rows()], table.head[0]
    text = (
        table.column(column) if column else max(range(table.width), key=lambda i: _prose(r[i] for r in rows))
    )
    is_named = any(name and not name.isdecimal() for name in (column, id_column))
    has_header = is_named or _has_header(table, text)
    if table.titles and _HEADING.fullmatch(table.titles[-1]) and not any(map(_HEADING.fullmatch, top)):
        raise InputError(
            f"{table.path} has one header, {table.titles[-1]!r}, but {table.delimiter!r} splits its rows. "
            "Put each text in quotation marks, or name the file .txt to read its lines."
        )
    if not is_named:
        heading = f"under the header {top[text]!r}" if has_header else "which has no header"
        log.info("The documents are column %d of %s, %s.", text + 1, table.path, heading)
    id_column = id_column or next((cell for cell in top if has_header and cell.casefold() == "id"), None)
    name = table.column(id_column) if id_column else None
    return [(str(n) if name is None else row[name], row[text]) for n, row in enumerate(rows[has_header:], 1)]


def _has_header(table: Table, text: int) -> bool:
    """By a usual name, else by a column of numbers, else by the shortness of the cell above the texts."""
    top, *body = table.head
    if any(map(_HEADING.fullmatch, top)):
        return True
    if counted := [j for j in range(table.width) if body and all(is_number(row[j]) for row in body)]:
        return not is_number(top[counted[0]])
    most_words = _MOST_HEADER_WORDS if table.width > 1 else 1
    return 0 < len(top[text].split()) <= most_words and len(top[text].encode()) <= 30


def from_json(path: Path, field: str | None, id_field: str | None) -> list[tuple[str, str]]:
    records = dict(_records(path))
    fields = list(dict.fromkeys(key for record in records.values() for key in record))
    for name in (field, id_field):
        if name is not None and name not in fields:
            raise InputError(f"{path} has no field {name!r}. {suggest(name, fields)}")
    if field is None and fields:
        field = max(fields, key=lambda key: _prose(record.get(key) for record in records.values()))
        log.info("The documents are the field %r of %s.", field, path)
    pairs = []
    for number, record in records.items():
        text, name = record.get(field), record.get(id_field or "id")
        if isinstance(text, list | dict):
            raise InputError(f"{path}, record {number}: {field!r} is not text. Choose another --column.")
        pairs.append((str(number if name is None else name), "" if text is None else str(text)))
    return pairs


def _records(path: Path) -> Iterator[tuple[int, dict[Any, Any]]]:
    """The objects of JSON Lines by line, or those of a JSON array by place. A bare string is a "text"."""
    text = read_text(path).lstrip("\ufeff")
    if text.lstrip().startswith("["):
        values = list(enumerate(_parsed(text, path, 1), 1))
    else:
        values = [
            (number, _parsed(line, path, number)) for number, line in numbered_lines(text) if line.strip()
        ]
    for number, value in values:
        if not isinstance(value, dict | str):
            raise InputError(f"{path}, record {number}: expected an object or a string.")
        yield number, {"text": value} if isinstance(value, str) else value


def _parsed(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        cause = f"line {first_line + error.lineno - 1}: {error.msg}"
    except RecursionError:
        cause = f"line {first_line}: nested too deeply"
    raise InputError(f"{path}, {cause}. Give one JSON object on each line, or one array of them.")


def _prose(values: Iterator[Any]) -> int:
    """How much text a column holds. Spaces count for more, so that long ids and addresses lose to prose."""
    return sum(
        len(value.encode(errors="replace")) + 20 * value.count(" ")
        for value in values
        if isinstance(value, str)
    )
