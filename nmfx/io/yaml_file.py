"""YAML 1.2, as people type it: `1e-2` is a number, `no` is a word, and a repeated key is a mistake."""

from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from nmfx.errors import InputError
from nmfx.io.text import read_text

MAX_BYTES = 2**20
# What comes along when a config is pasted, and YAML does not take.
_PASTED = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "The file has no-break spaces: replace them with plain ones.",
    "```": "Remove the ``` lines.",
}


def read_mapping(path: Path) -> dict[str, Any]:
    """The `key: value` pairs of a YAML file."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a config.")
    content = parse(read_text(path), source=str(path))
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no settings. Write them as `key: value`, one on each line.")
    return content


def parse(text: str, *, source: str) -> Any:
    """The value of YAML `text`. `source` names it in a message."""
    try:
        return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedies = "".join(f" {remedy}" for culprit, remedy in _PASTED.items() if culprit in text)
        if "alias" in f"{error.context} {error.problem}":
            remedies += " Put a pattern that starts with * in quotes."
        raise InputError(f"{source}{line}: {error.problem}.{remedies}") from None
    except (YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid YAML: {str(error).splitlines()[0]}.") from None


def dump(content: dict[str, Any]) -> str:
    """YAML text with the keys in their given order."""
    yaml, stream = YAML(typ="safe", pure=True), StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 110
    yaml.dump(content, stream)
    return stream.getvalue()
