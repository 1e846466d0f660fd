"""The table in docs/performance.md. The page is the only store: a job replaces its own lines there."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import scipy.linalg  # noqa: F401  It loads a BLAS of its own, which the machine's line must always see.

from benchmarks.harness import ROOT, Quality, Row
from nmfx.io.atomic import write_text
from nmfx.study import machine
from nmfx.study.pools import available_cores

PAGE = ROOT / "docs/performance.md"
BEGIN, END = "<!-- make bench: begin -->", "<!-- make bench: end -->"
HEADER = [
    "| job | call | interface | input | peer | peer s | nmfx s | ratio | peer's quality | nmfx's quality |",
    "| --- | --- | --- | --- | --- | ---: | ---: | ---: | --- | --- |",
]


def line(job: str, row: Row) -> str:
    ours, theirs = row.ours, row.theirs
    interface = "command" if row.call.startswith("nmfx ") else "Python"
    cells = [job, f"`{row.call}`", interface, row.input, row.peer]
    if theirs:
        cells += [_number(theirs.seconds), _number(ours.seconds), _number(theirs.seconds / ours.seconds)]
    else:
        cells += ["", _number(ours.seconds), ""]
    return f"| {' | '.join([*cells, _quality(theirs.quality if theirs else {}), _quality(ours.quality)])} |"


def _number(value: float, digits: int = 3) -> str:
    if abs(value) >= 10**digits:
        return f"{value:,.0f}"
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def _quality(quality: Quality) -> str:
    return ", ".join(f"{name} {_number(value, 4)}" for name, value in quality.items())


@cache
def this_machine() -> str:
    """Asked once, before any job: OpenCV brings along a BLAS that nothing here uses."""
    details = machine.details()
    versions = ", ".join(f"{name} {version}" for name, version in details["versions"].items())
    return f"{details['cpu']}, {available_cores()} cores, {details['system']}, {details['blas']}; {versions}"


def store(job: str, rows: Sequence[Row], order: Sequence[str]) -> None:
    """Replace the rows of `job`, and note its machine. Jobs that are not in `order` are dropped."""
    before, old, after = re.split(f"{BEGIN}|{END}", PAGE.read_text("utf-8"))
    lines = {name: re.findall(rf"^\| {name} \| .*", old, re.MULTILINE) for name in order}
    lines[job] = [line(job, row) for row in rows]
    notes = re.findall(r"^- Measured on (.*): (.*)\.$", old, re.MULTILINE)
    machines = {name: where for where, names in notes for name in names.split(", ")} | {job: this_machine()}
    jobs_on: dict[str, list[str]] = {}
    for name in filter(lines.get, order):
        jobs_on.setdefault(machines[name], []).append(name)
    new = [f"- Measured on {where}: {', '.join(names)}." for where, names in jobs_on.items()]
    new += ["", *HEADER, *(text for texts in lines.values() for text in texts)]
    write_text(PAGE, "\n\n".join([before + BEGIN, "\n".join(new), END + after]))
