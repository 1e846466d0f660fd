"""A fit as a folder of labelled CSV files."""

from pathlib import Path

from nmfx.io.csv_file import write_csv
from nmfx.io.fit_file import SavedFit
from nmfx.io.labelled import names_or_numbers

TABLES = ("W.csv", "H.csv", "components.csv", "ranks.csv")
_RANKS_HEADER = ("rank", "held_out_error", "training_error")


def write_tables(folder: Path, fit: SavedFit) -> None:
    names = fit.component_names
    rows = names_or_numbers(fit.labels.rows, len(fit.W))
    columns = names_or_numbers(fit.labels.columns, fit.H.shape[1])
    stability = [None] * len(names) if fit.stability is None else fit.stability
    W, H, components, ranks = (folder / name for name in TABLES)
    write_csv(W, ["label", *names], ([row, *values] for row, values in zip(rows, fit.W, strict=True)))
    write_csv(H, ["component", *columns], ([name, *row] for name, row in zip(names, fit.H, strict=True)))
    write_csv(components, ["component", "share", "stability"], zip(names, fit.shares, stability, strict=True))
    if fit.rank_curve is not None:
        write_csv(ranks, _RANKS_HEADER, ([int(rank), *errors] for rank, *errors in fit.rank_curve))
