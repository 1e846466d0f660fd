"""The claims of Brezeale (2012). They are judged on the paper's solver alone."""

from functools import partial

import pandas as pd

from nmfx.report.results import Results, select
from nmfx.report.table import Table
from nmfx.report.tables import tests_frame
from nmfx.report.verdict import (
    ALL,
    LEAST_RUNS,
    MOST,
    NOT_REPLICATED,
    PARTLY,
    REPLICATED,
    TOO_FEW,
    Claim,
    Finding,
    count,
    rule,
    span,
    untested,
)

_MUCH_LOWER = 2 / 3


def _tests(tables: list[Table], kind: str, **labels: str) -> pd.DataFrame:
    return select(tests_frame([t for t in tables if t.kind.endswith(kind) and t.solver == "als"]), **labels)


def _race(
    kind: str, wins: bool, needed: float, results: Results, tables: list[Table], **labels: str
) -> Finding:
    tests = _tests(tables, kind, **labels)
    if tests.empty:
        return untested(
            f"a sweep with the als solver that gives the {kind} tables for {', '.join(labels.values())}"
        )
    faster = (tests["p_value"] < results.config.stats.alpha) & (tests["speedup"] > 1)
    enough = tests[["n_a", "n_b"]].min(axis=1) >= LEAST_RUNS
    cases = [won == wins if ok else None for won, ok in zip(faster, enough, strict=True)]
    what = "cells are faster" if wins else "cells are not faster"
    return count(cases, needed, what, f"Speed-ups: {span(tests['speedup'], '.2f')}.")


def _lower_errors(results: Results, tables: list[Table]) -> Finding:
    runs = results.sweep.where(protocol="errors", solver="als", init="random")
    if not runs:
        return untested("the errors protocol with the als solver and a random start")
    rows = runs.rows.assign(pooled=[sum(errors) / len(errors) for errors in runs.rows["errors"]])
    groups = rows.groupby(["dataset", "level", "k", "approach"])
    means, sizes = groups[["pooled", "error"]].mean().unstack(), groups.size().unstack()["standard"]
    pooled, final = (means[key]["multiscale"] / means[key]["standard"] for key in ("pooled", "error"))
    cases = [
        ratio <= _MUCH_LOWER if n >= LEAST_RUNS else None for ratio, n in zip(pooled, sizes, strict=True)
    ]
    more = (
        f"Multiscale over standard: {span(pooled, '.2f')} over all iterations, but {span(final, '.2f')} "
        "for the final errors. The pooled mean includes the spike of a random start's first iteration."
    )
    return count(cases, ALL, "cells are much lower", more)


def _losses(tests: pd.DataFrame, margin: float) -> list[bool | None]:
    """Whether multiscale loses accuracy in each cell, by the paired interval. None where it cannot tell."""

    def loses(n: int, low: float, high: float) -> bool | None:
        if n < LEAST_RUNS:
            return None
        return False if low > -margin else True if high < 0 else None

    return list(map(loses, tests["n_a"], tests["change_ci_low"], tests["change_ci_high"]))


def _changes(tests: pd.DataFrame) -> str:
    return f"Changes in accuracy: {span(100 * tests['change'], '+.2f')} points."


def _keeps_accuracy(results: Results, tables: list[Table]) -> Finding:
    tests = _tests([table for table in tables if table.subject != "faces"], "accuracy")
    if tests.empty:
        return untested("classify with the als solver, on a data set not named faces")
    cases = [None if lost is None else not lost for lost in _losses(tests, results.config.stats.margin)]
    more = f"{_changes(tests)} Data: {', '.join(tests['dataset'].unique())}."
    return count(cases, ALL, "cells lose less than the margin", more)


def _loses_on_faces(results: Results, tables: list[Table]) -> Finding:
    tests = _tests(tables, "accuracy", dataset="faces")
    if tests.empty:
        return untested("classify with the als solver, on a data set named faces")
    losses = _losses(tests, results.config.stats.margin)
    by_level = tests.groupby("level")["change"].mean()
    evidence = (
        f"{losses.count(True)} of {len(losses)} cells lose accuracy, {losses.count(False)} keep it, "
        f"and {losses.count(None)} have too few runs to tell. {_changes(tests)} Mean by level: "
        + ", ".join(f"{100 * change:+.2f} at {level}" for level, change in by_level.items())
        + "."
    )
    if True in losses:
        deepest_is_worst = len(by_level) > 1 and by_level.idxmin() == by_level.index.max()
        return Finding(REPLICATED if deepest_is_worst else PARTLY, evidence)
    return Finding(NOT_REPLICATED if losses.count(False) >= ALL * len(losses) else TOO_FEW, evidence)


_FASTER = (
    f"A cell is faster if p is below alpha and its mean is lower. It needs {LEAST_RUNS} times on each side."
)
_PAIRED = (
    "The paired confidence interval of the change decides. A cell keeps accuracy if all of it "
    "is above −stats.margin, and otherwise loses if all of it is below 0."
)
CLAIMS = [
    Claim(
        1,
        "sweep",
        "From a random start, multiscale is faster under stopConverged.",
        "12 of 12 cells are faster (Tables 7 and 9).",
        rule(_FASTER, ALL),
        partial(_race, "stopConverged-times", True, ALL, init="random"),
    ),
    Claim(
        2,
        "sweep",
        "From a random start, multiscale is mostly faster under stopStandard.",
        "10 of 12 cells are faster (Tables 1 and 3).",
        rule(_FASTER, MOST),
        partial(_race, "stopStandard-times", True, MOST, init="random"),
    ),
    Claim(
        3,
        "sweep",
        "From the QR start, multiscale mostly is not faster.",
        "20 of 24 cells are not faster (Tables 1, 3, 7 and 9).",
        rule(_FASTER, MOST),
        partial(_race, "times", False, MOST, init="QRColPivot"),
    ),
    Claim(
        4,
        "sweep",
        "For the standard approach, the QR start is faster than a random one.",
        "20 of 24 cells are faster (Tables 5, 6, 11 and 12).",
        rule(_FASTER, MOST),
        partial(_race, "inits", True, MOST, approach="standard"),
    ),
    Claim(
        5,
        "sweep",
        "From a random start, the mean error of multiscale is much lower.",
        "12 of 12 cells are much lower: 0.17 to 0.62 of the standard error (Tables 13 and 14).",
        rule("Much lower is at most two thirds of the standard approach's pooled mean error.", ALL),
        _lower_errors,
    ),
    Claim(
        6,
        "classify",
        "Multiscale does not lower accuracy on concepts.",
        "0 of 12 cells differ significantly (Table 15).",
        rule(f"{_PAIRED} Every data set that is not named faces counts.", ALL),
        _keeps_accuracy,
    ),
    Claim(
        7,
        "classify",
        "Multiscale lowers accuracy on faces in some cells, most at the deepest level.",
        "6 of 12 cells differ significantly, by up to 12.4 points at level 3 (Table 16).",
        f"{_PAIRED} Replicated if a cell loses and the deepest level has the worst mean change, "
        "partly if a cell loses, and not replicated if none loses and 90% keep accuracy.",
        _loses_on_faces,
    ),
]
