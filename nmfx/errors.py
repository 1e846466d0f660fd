"""The one error that means "your input is at fault", and help in wording it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Bad input or usage. The message names the file, the cause and the remedy."""


def suggest(name: object, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to `name`, or all of them."""
    by_folded = {choice.casefold(): choice for choice in valid}
    if nearest := get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {', '.join(by_folded.values())}."


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few of `names` and a count of the rest, for a message."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put `source` in front of a refusal, if it is a file's name and not the data itself."""
    try:
        yield
    except InputError as error:
        if not isinstance(source, str | Path):
            raise
        raise InputError(f"{source}: {error}") from None
