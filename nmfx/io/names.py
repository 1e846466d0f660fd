"""Users' names, in the order that people expect and as file names that stay in their folder."""

import re

_UNSAFE = re.compile(r'[\x00-\x1f\ud800-\udfff/\\:*?"<>|%]|^\.|[. ]$')


def natural_key(name: str) -> tuple[list[int | str], str]:
    """A sort key that ignores case and puts 2 before 10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def file_name(name: str) -> str:
    """`name` with whatever a file system would act on percent-encoded. Distinct names stay distinct."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", name)
