"""Bytes into text."""

from pathlib import Path

from charset_normalizer import from_bytes

from nmfx.errors import InputError


def read_text(path: Path) -> str:
    """The text of a file, in whichever encoding it was saved."""
    match = from_bytes(path.read_bytes()).best()
    if match is None:
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text.")
    return str(match)
