"""The commands that do little but start."""

from functools import partial

import nmfx
from benchmarks.harness import OUT, Row, Rows, both_rows, command, measure, python


def rows() -> Rows:
    twice = measure(lambda: [python("-c", "import numpy") for _ in range(2)])
    yield Row("nmfx --help", "", measure(command("--help")), "two processes that import NumPy", twice)
    for name in ("matrix", "clip"):
        yield from both_rows(name, partial(nmfx.sample, name, out=f"{OUT}/{name}"))
