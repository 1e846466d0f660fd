"""Each step of a study, as a command and from Python, on the demo and on real pictures."""

import json
from functools import partial
from pathlib import Path

import nmfx
from benchmarks.harness import (
    DATA,
    OUT,
    Row,
    Rows,
    both_rows,
    command,
    command_row,
    function_row,
    kept,
    measure,
)
from benchmarks.peers import files

SCENES = {"source": str(DATA / "scenes"), "size": [256, 256], "ranks": [10]}
LARGE = {
    "datasets": {"scenes": SCENES},
    "method": {"levels": [2], "inits": ["random"]},
    "sweep": {"runs": 2},
    "classify": {"runs": 2},
    "compress": {"images": {"barbara": str(DATA / "images/barbara.png")}, "ranks": [30], "runs": 2},
}


def config(**content: object) -> str:
    Path("study.yaml").write_text(json.dumps(content))
    return "study.yaml"


def step(
    name: str, title: str, study: str, out: str = OUT, peer: str = "", theirs: partial | None = None
) -> Rows:
    yield command_row(title, command(name, study, out=out), peer, theirs)
    ours = measure(lambda: getattr(nmfx.Study(study, out=out), name)())
    yield Row(f"Study.{name}", title, ours, peer, theirs and measure(theirs))


def steps(title: str, study: str, folder: Path, ingest: partial | None = None) -> Rows:
    """Those that run something start from an empty folder, so their times include `ingest`."""
    yield from both_rows(title, partial(nmfx.init, folder, out=f"{OUT}/study.yaml"))
    yield from step("ingest", title, study, OUT, "a Pillow script" if ingest else "", ingest)
    for name in ("sweep", "classify", "compress"):
        yield from step(name, title, study)
    yield command_row(title, command("replicate", study, out=OUT))
    done = kept("done")
    for name in ("stats", "report"):
        yield from step(name, title, study, done)
    yield function_row(title, partial(nmfx.replicate, study, out=OUT))
    theirs = partial(files.check, done, done)
    yield function_row(title, partial(nmfx.check, done, done), "a pandas script", theirs)
    yield command_row(title, command("check", done, against=done), "a pandas script", theirs)


def rows() -> Rows:
    yield from steps("the demo", "demo", nmfx.sample("faces", "faces"))
    ingest = partial(files.ingest, SCENES["source"], SCENES["size"], OUT)
    yield from steps("480 scenes and Barbara", config(**LARGE), DATA / "scenes", ingest)
