"""A table: its numbers at full precision, and how they are laid out for reading."""

import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import pandas as pd
from tabulate import tabulate

Format = Callable[[Any], str]


@dataclass(frozen=True)
class Grid:
    """Formatted cells. Each column has a path of headings, from its outermost group to its own title."""

    headings: list[tuple[str, ...]]
    rows: list[list[str]]

    def heading_rows(self) -> list[list[tuple[str, int]]]:
        """For each line of the header, its texts and how many columns each spans."""
        paths = [
            ("",) * (self.depth - len(path)) + path if len(path) == 1 else path for path in self.headings
        ]
        paths = [path[:-1] + ("",) * (self.depth - len(path)) + path[-1:] for path in paths]
        groups = [
            [(prefix[-1], len(list(span))) for prefix, span in groupby(path[: line + 1] for path in paths)]
            for line in range(self.depth - 1)
        ]
        return [*groups, [(path[-1], 1) for path in paths]]

    @property
    def depth(self) -> int:
        return max(map(len, self.headings))


Layout = Callable[[pd.DataFrame], Grid]


@dataclass(frozen=True)
class Table:
    """`name` is its files' stem. `kind` is the name without its subject and solver: "stopStandard-times"."""

    name: str
    kind: str
    subject: str
    caption: str
    frame: pd.DataFrame = field(repr=False)
    layout: Layout = field(repr=False)
    notes: list[str] = field(default_factory=list)
    solver: str | None = None
    tests: list[dict[str, Any]] = field(default_factory=list, repr=False)

    def grid(self) -> Grid:
        return self.layout(self.frame)

    def __str__(self) -> str:
        grid = self.grid()
        lines = [[text for text, span in line for _ in range(span)] for line in grid.heading_rows()]
        headers = ["\n".join(column) for column in zip(*lines, strict=True)]
        body = tabulate(grid.rows, headers, disable_numparse=True, stralign="right")
        return "\n".join([self.caption, body, *(textwrap.fill(note, 100) for note in self.notes)])


@dataclass(frozen=True)
class Column:
    key: str
    heading: tuple[str, ...]
    format: Format = str


@dataclass(frozen=True)
class Columns:
    """The usual layout: a line for each row of the frame."""

    columns: list[Column]

    def __call__(self, frame: pd.DataFrame) -> Grid:
        rows = [[shown(row[c.key], c.format) for c in self.columns] for row in frame.to_dict("records")]
        return Grid([column.heading for column in self.columns], rows)


def shown(value: Any, format_: Format) -> str:
    return "–" if pd.isna(value) else format_(value)


def decimals(places: int) -> Format:
    return lambda value: f"{value:.{places}f}"


def seconds(value: float) -> str:
    """Two decimals as in the paper, or more where three significant digits need them."""
    return f"{value:.{max(2, 2 - math.floor(math.log10(value))) if value > 0 else 2}f}"


def percent(value: float) -> str:
    return f"{value:.2%}"


def only_yes(verdict: str) -> str:
    return "yes" if verdict == "yes" else ""
