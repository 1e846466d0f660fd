"""A matrix, and the names of its rows and columns."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Labels:
    """What the rows and columns of a matrix stand for.

    Attributes
    ----------
    rows, columns : list of str, or None
    image_shape : (height, width), or None
        Given when each column is a picture, with the picture's columns stacked.
    """

    rows: list[str] | None = None
    columns: list[str] | None = None
    image_shape: tuple[int, int] | None = None


@dataclass(frozen=True)
class Matrix:
    """`values` is a 2-D array, in which NaN is a missing value, or a SciPy CSR array."""

    values: Any
    labels: Labels = field(default_factory=Labels)


def names_or_numbers(names: list[str] | None, count: int) -> list[str]:
    """The labels, or for an axis without any, the numbers from 1."""
    return names or [str(number) for number in range(1, count + 1)]
