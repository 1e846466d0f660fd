"""Care for the files that are already where a command writes."""

from collections.abc import Iterable
from pathlib import Path

from nmfx.errors import InputError


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, to write over a file that the command reads."""
    existing = [path for path in inputs if path is not None and path.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(path) for path in existing):
            raise InputError(f"{output} is an input, and would be overwritten. Choose another --out.")
