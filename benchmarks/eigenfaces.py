"""`eigenfaces` beside scikit-learn's PCA, and with its pictures beside a script that draws the like."""

from functools import partial
from pathlib import Path

import nmfx
from benchmarks.harness import DATA, OUT, Row, Rows, command, command_row, measure
from benchmarks.peers import faces


def compare(name: str, source: Path) -> Rows:
    folder, title = str(source), f"{name} ({len(faces.pictures(source))} pictures)"
    ours = measure(partial(nmfx.eigenfaces, folder), lambda space: {"variance": space.shares.sum()})
    theirs = measure(partial(faces.eigenfaces, folder), lambda share: {"variance": share})
    yield Row("eigenfaces", title, ours, "scikit-learn PCA", theirs)
    ours, theirs = command("eigenfaces", folder, out=OUT), partial(faces.eigenfaces, folder, OUT)
    yield command_row(title, ours, "scikit-learn PCA, NMF, matplotlib", theirs)


def rows() -> Rows:
    yield from compare("sample faces", nmfx.sample("faces", "faces"))
    yield from compare("ORL", DATA / "orl")
