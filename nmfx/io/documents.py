"""Documents: a folder tree of text files, a file with one on each line, or a column of CSV or JSON Lines."""

import json
import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nmfx.errors import InputError, some, suggest
from nmfx.io.delimited import Table
from nmfx.io.images import SUFFIXES
from nmfx.io.names import natural_key
from nmfx.io.numbers import is_number
from nmfx.io.out_folder import written_by
from nmfx.io.text import read_text

MAX_BYTES = 2**30
_JSON, _TABLES = (".jsonl", ".ndjson", ".json"), (".csv", ".tsv")
# Some of these would pass for text, and fill the topics with their markup.
_NOT_TEXT = {
    *SUFFIXES,
    *".pdf .ps .rtf .svg .doc .docx .odt .xls .xlsx .ppt .pptx .epub .zip .gz .npz .db".split(),
}
_MOST_HEADER_WORDS = 3
_HEADING = re.compile(r"(?i)(\w+ ){0,2}(id|text|body|content|review|comment|feedback|message|description)s?")

log = logging.getLogger(__name__)


class Documents(NamedTuple):
    """Each document's name and text, and the files that they came from."""

    names: list[str]
    texts: list[str]
    files: Sequence[Path] = ()


def read_documents(source: Path, *, column: str | None = None, id_column: str | None = None) -> Documents:
    """A file is named by its path under `source`, and a line or row by its id or number. None is dropped."""
    is_picked = column is not None or id_column is not None
    if source.is_dir():
        if is_picked:
            raise InputError(f"{source} is a folder, whose files are read whole. Leave out the columns.")
        return _from_folder(source)
    _require_size([source], source)
    suffix = source.suffix.lower()
    if suffix in _NOT_TEXT:
        raise InputError(f"{source} is not plain text. Save it as text, CSV or JSON Lines.")
    if suffix in _JSON:
        pairs = _from_json(source, column, id_column)
    elif suffix in _TABLES or is_picked:
        pairs = _from_table(Table(source), column, id_column)
    else:
        pairs = [(str(number), line) for number, line in _lines(read_text(source))]
    if not pairs:
        raise InputError(f"{source} has no documents.")
    return Documents([name for name, _ in pairs], [text for _, text in pairs], [source])


def read_word_list(path: Path) -> list[str]:
    """The lines of a file, less the comments that # begins."""
    return [line.partition("#")[0] for _, line in _lines(read_text(path))]


def _from_folder(folder: Path) -> Documents:
    skipped: list[str] = []
    files = dict(_text_files(folder, "", skipped))
    _require_size(list(files.values()), folder)
    texts, unread = {}, []
    for name, path in files.items():
        try:
            texts[name] = read_text(path)
        except InputError:
            unread.append(name)
    if skipped:
        log.info(
            "Skipped %d in %s (hidden, not plain text, or by nmfx): %s", len(skipped), folder, some(skipped)
        )
    if unread:
        message = (
            "Skipped %d in %s that are not UTF-8, UTF-16 or Latin-1: %s. Save any that are text as UTF-8."
        )
        log.warning(message, len(unread), folder, some(unread))
    if not texts:
        raise InputError(f"{folder} has no text files.")
    return Documents(list(texts), list(texts.values()), list(files.values()))


def _text_files(folder: Path, prefix: str, skipped: list[str]) -> Iterator[tuple[str, Path]]:
    """The names and paths of the files in and below `folder`, in natural order."""
    unwanted = {"__MACOSX", *written_by("topics", folder)}
    for entry in sorted(os.scandir(folder), key=lambda entry: natural_key(entry.name)):
        name, path = prefix + entry.name, folder / entry.name
        if entry.name.startswith(".") or entry.name in unwanted:
            skipped.append(name)
        elif entry.is_dir(follow_symlinks=False):
            yield from _text_files(path, name + "/", skipped)
        elif entry.is_file() and path.suffix.lower() not in _NOT_TEXT:
            yield name, path
        else:
            skipped.append(name)


def _from_table(table: Table, column: str | None, id_column: str | None) -> list[tuple[str, str]]:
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


def _from_json(path: Path, field: str | None, id_field: str | None) -> list[tuple[str, str]]:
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
        values = [(number, _parsed(line, path, number)) for number, line in _lines(text) if line.strip()]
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


def _lines(text: str) -> Iterator[tuple[int, str]]:
    # `splitlines` would also break at form feeds and Unicode's separators, which documents may hold.
    return enumerate(re.split(r"\r\n?|\n", text.rstrip()) if text.strip() else [], 1)


def _require_size(files: Sequence[Path], source: Path) -> None:
    if sum(path.stat().st_size for path in files) > MAX_BYTES:
        raise InputError(
            f"{source} holds more than {MAX_BYTES // 2**30} GiB of text, the limit. "
            "Learn from a part of it, and label the rest with --model."
        )
