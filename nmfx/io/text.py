"""Bytes into text, and text into lines."""

import re
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from nmfx.errors import InputError

# Given every encoding to choose from, it takes short Latin-1 files for Czech, Arabic or Chinese.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or a Western European encoding."""
    match = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=0.5).best()
    if match is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Latin-1. Save it as UTF-8.")
    return str(match)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    # `splitlines` would also break at form feeds and Unicode's separators, which documents may hold.
    return enumerate(re.split(r"\r\n?|\n", text.rstrip()) if text.strip() else [], 1)
