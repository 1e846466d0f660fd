"""The papers' own tables, to set beside ours."""

from pathlib import Path

import pandas as pd

from nmfx.report.results import Results
from nmfx.report.table import Column, Columns, Grid, Table, decimals

BREZEALE = (
    "Darin Brezeale, “A Multiscale Approach for Nonnegative Matrix Factorization with Applications to Image "
    "Classification”, Technical Report 2012-01, 2012"
)
DE_FREIN = "Ruairí de Fréin, “Learning and storing the parts of objects: IMF”, IEEE MLSP, 2014"

# The number of each kind of table for concepts, and for faces.
_NUMBERS = {
    "stopStandard-times": (1, 3),
    "stopStandard-iterations": (2, 4),
    "stopStandard-inits": (5, 6),
    "stopConverged-times": (7, 9),
    "stopConverged-iterations": (8, 10),
    "stopConverged-inits": (11, 12),
    "errors": (13, 14),
    "accuracy": (15, 16),
}
_SOURCES = {
    f"{dataset}-{kind}": f"Brezeale 2012, Table {number}"
    for kind, numbers in _NUMBERS.items()
    for dataset, number in zip(("concepts", "faces"), numbers, strict=True)
} | {"barbara-imf": "de Fréin 2014, Table 2", "peppers-imf": "de Fréin 2014, Table 3"}
_RACES = {"times": ("standard_mean", "multiscale_mean"), "inits": ("random_mean", "qr_mean")}


def read_published(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / "printed" / f"{name}.csv")


def side_by_side(table: Table, results: Results) -> list[tuple[str, Grid]]:
    """Our table and, unless the data are the user's own, the published one. Each has a title."""
    subject = results.paper_pictures[table.subject] if table.kind == "imf" else table.subject
    name = f"{subject}-{table.kind}"
    ours = [("This study", _for_comparing(table, table.frame, with_times=True))]
    if name not in _SOURCES or results.origin(table) == "own":
        return ours
    return [
        *ours,
        (f"Published: {_SOURCES[name]}", _for_comparing(table, read_published(name), with_times=False)),
    ]


def _for_comparing(table: Table, frame: pd.DataFrame, *, with_times: bool) -> Grid:
    """Seconds on another machine say nothing about ours, so a race is compared by its ratio and verdict."""
    race = _RACES.get(table.kind.rpartition("-")[2])
    if race is None or not isinstance(table.layout, Columns):
        return table.layout(frame)
    *columns, p_value, verdict = (c for c in table.layout.columns if with_times or len(c.heading) == 1)
    layout = Columns([*columns, Column("speedup", ("speed-up",), decimals(2)), p_value, verdict])
    return layout(frame.assign(speedup=frame[race[0]] / frame[race[1]]))
