"""The envelope of an .imf file, and the plain fields inside it."""

import zlib
from enum import IntEnum
from pathlib import Path

from nmfx.errors import InputError

MAGIC = b"\x89IMF"
VERSION = 1
MAX_BYTES = 2**30


class Kind(IntEnum):
    """What a file holds."""

    PICTURE = 0
    MATRIX = 1
    FIT = 2


def seal(kind: Kind, body: bytes) -> bytes:
    content = MAGIC + bytes([VERSION, kind]) + body
    return content + zlib.crc32(content).to_bytes(4, "little")


def unseal(data: bytes) -> tuple[Kind, "Fields"]:
    """Check the envelope, and return what is in it."""
    if not data.startswith(MAGIC):
        raise InputError("This is not an .imf file. Give one that `nmfx encode` wrote.")
    if len(data) > MAX_BYTES:
        raise damaged(f"it is larger than {MAX_BYTES:,} bytes, the limit")
    if len(data) < 10 or zlib.crc32(data[:-4]).to_bytes(4, "little") != data[-4:]:
        raise damaged("its checksum is wrong, so it was truncated or altered")
    if data[4] > VERSION:
        raise InputError(f"A later nmfx wrote this file (format version {data[4]}). Upgrade nmfx.")
    if data[4] != VERSION or data[5] > max(Kind):
        raise damaged("its version or kind is unknown")
    return Kind(data[5]), Fields(data[6:-4])


def read_file(path: Path) -> bytes:
    """The file's bytes, or enough of them to show that it is past the limit."""
    with path.open("rb") as stream:
        magic = stream.read(len(MAGIC))
        return magic + stream.read(min(path.stat().st_size, MAX_BYTES)) if magic == MAGIC else magic


def damaged(cause: str) -> InputError:
    return InputError(f"The file is damaged: {cause}. Copy or encode it again.")


def numbers(*values: int) -> bytes:
    """Unsigned LEB128: seven bits a byte, lowest first."""
    out = bytearray()
    for value in map(int, values):
        while value >= 128:
            out.append(value & 127 | 128)
            value >>= 7
        out.append(value)
    return bytes(out)


def section(content: bytes) -> bytes:
    return numbers(len(content)) + content


class Fields:
    """Reads back, in order, what `numbers` and `section` wrote."""

    def __init__(self, body: bytes) -> None:
        self._body, self._position = body, 0

    def number(self, name: str, least: int, most: int) -> int:
        value = 0
        for shift in range(0, 35, 7):
            (byte,) = self._take(1)
            value |= (byte & 127) << shift
            if byte < 128:
                break
        if byte >= 128 or not least <= value <= most:
            raise damaged(f"its {name} is {value:,}, outside the limits of {least} to {most:,}")
        return value

    def section(self) -> bytes:
        return self._take(self.number("section length", 0, MAX_BYTES))

    def finish(self) -> None:
        if self._position < len(self._body):
            raise damaged("it goes on after its last field")

    def _take(self, count: int) -> bytes:
        self._position += count
        if self._position > len(self._body):
            raise damaged("it ends inside a field")
        return self._body[self._position - count : self._position]
