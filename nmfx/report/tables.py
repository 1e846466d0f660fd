"""Every table of a study, written as CSV and LaTeX, and tests.csv."""

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from nmfx.io.atomic import write_text
from nmfx.io.csv_file import write_csv
from nmfx.io.names import file_name
from nmfx.report.choice_tables import choice_tables
from nmfx.report.imf_tables import imf_tables
from nmfx.report.latex import table_tex
from nmfx.report.multiscale_tables import TEST_COLUMNS, multiscale_tables
from nmfx.report.results import Results
from nmfx.report.statistics import holm
from nmfx.report.table import Table

log = logging.getLogger(__name__)

# A new table is a function from the results to tables, named here.
_MAKERS = (multiscale_tables, choice_tables, imf_tables)


def write_tables(results: Results) -> tuple[list[Table], list[Path]]:
    """The tables, and the files that hold them."""
    tables = [_marked(table, results) for make in _MAKERS for table in make(results)]
    folder, files = results.path / "tables", []
    for table in tables:
        csv, tex = (folder / f"{file_name(table.name)}.{suffix}" for suffix in ("csv", "tex"))
        write_frame(csv, table.frame)
        write_text(tex, table_tex(table))
        files += [csv, tex]
    write_frame(folder / "tests.csv", tests_frame(tables))
    for warning in cautions(results):
        log.warning(warning)
    return tables, [*files, folder / "tests.csv"]


def tests_frame(tables: list[Table]) -> pd.DataFrame:
    """Every comparison. Holm's adjustment is over all of them."""
    tests = [
        {"table": t.name, "dataset": t.subject, "solver": t.solver} | test for t in tables for test in t.tests
    ]
    frame = pd.DataFrame(tests, columns=TEST_COLUMNS)
    return frame.assign(p_holm=holm(frame["p_value"].to_numpy(float)))


def cautions(results: Results) -> list[str]:
    """What a reader should know before trusting any table."""
    notes = []
    for name in ("sweep", "classify", "compress"):
        plan = getattr(results, name).plan
        if not plan.empty and (stored := plan["stored"].sum()) < (planned := plan["planned"].sum()):
            notes.append(
                f"Incomplete: {name} has {stored:,} of its {planned:,} runs. `nmfx {name}` runs the rest."
            )
    return notes + (results.sweep.timed().timing_notes() if results.sweep else [])


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    write_csv(path, list(frame.columns), frame.itertuples(index=False))


def _marked(table: Table, results: Results) -> Table:
    """A table may be copied far from its report, so it says itself if its data are samples."""
    return (
        replace(table, notes=[*table.notes, "Sample data."]) if results.origin(table) == "sample" else table
    )
