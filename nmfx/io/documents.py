"""Documents: a folder tree of text files, a file with one on each line, or a column of CSV or JSON Lines."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nmfx.errors import InputError, some
from nmfx.io.delimited import Table
from nmfx.io.document_tables import from_json, from_table
from nmfx.io.images import SUFFIXES
from nmfx.io.names import is_hidden, natural_key
from nmfx.io.out_folder import written_by
from nmfx.io.text import numbered_lines, read_text

MAX_BYTES = 2**30
_JSON, _TABLES = (".jsonl", ".ndjson", ".json"), (".csv", ".tsv")
# Some of these would pass for text, and fill the topics with their markup.
_NOT_TEXT = {
    *SUFFIXES,
    *".pdf .ps .rtf .svg .doc .docx .odt .xls .xlsx .ppt .pptx .epub .zip .gz .npz .db".split(),
}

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
        pairs = from_json(source, column, id_column)
    elif suffix in _TABLES or is_picked:
        pairs = from_table(Table(source), column, id_column)
    else:
        pairs = [(str(number), line) for number, line in numbered_lines(read_text(source))]
    if not pairs:
        raise InputError(f"{source} has no documents.")
    return Documents([name for name, _ in pairs], [text for _, text in pairs], [source])


def read_word_list(path: Path) -> list[str]:
    """The lines of a file, less the comments that # begins."""
    return [line.partition("#")[0] for _, line in numbered_lines(read_text(path))]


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
    earlier = written_by("topics", folder)
    for entry in sorted(os.scandir(folder), key=lambda entry: natural_key(entry.name)):
        name, path = prefix + entry.name, folder / entry.name
        if is_hidden(entry.name) or entry.name in earlier:
            skipped.append(name)
        elif entry.is_dir(follow_symlinks=False):
            yield from _text_files(path, name + "/", skipped)
        elif entry.is_file() and path.suffix.lower() not in _NOT_TEXT:
            yield name, path
        else:
            skipped.append(name)


def _require_size(files: Sequence[Path], source: Path) -> None:
    if sum(path.stat().st_size for path in files) > MAX_BYTES:
        raise InputError(
            f"{source} holds more than {MAX_BYTES // 2**30} GiB of text, the limit. "
            "Learn from a part of it, and label the rest with --model."
        )
