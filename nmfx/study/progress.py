"""How a study tells its caller how far it has come."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# Called with the number of items just finished, and their share of the work.
Advance = Callable[[int, float], None]
# Called with a title, the number of items and their total work.
Progress = Callable[[str, int, float], AbstractContextManager[Advance]]


@contextmanager
def silent(title: str, items: int, work: float) -> Iterator[Advance]:
    yield lambda items, work: None
