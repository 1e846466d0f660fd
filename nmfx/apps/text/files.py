"""The files of `nmfx topics`."""

from pathlib import Path

import numpy as np

from nmfx.apps.text.chart import chart
from nmfx.apps.text.model import Topics
from nmfx.io.atomic import write_text
from nmfx.io.csv_file import write_csv

MODEL = "model.npz"
FILES = ("topics.csv", "documents.csv", "mixtures.csv", "coherence.csv", "topics.svg", MODEL)


def write_files(folder: Path, found: Topics, terms: int) -> None:
    _write_topics(folder, found, terms)
    _write_documents(folder, found)


def _write_topics(folder: Path, found: Topics, terms: int) -> None:
    model, best = found.model, found.model.top_terms(terms)
    ranked = (
        (topic, rank, *pair) for topic, top in enumerate(best, 1) for rank, pair in enumerate(top.items(), 1)
    )
    write_csv(folder / "topics.csv", ["topic", "rank", "term", "weight"], ranked)
    counts = np.bincount(found.main, minlength=len(best) + 1)[1:]
    rows = zip(range(1, len(best) + 1), model.coherence, model.shares, counts, strict=True)
    write_csv(folder / "coherence.csv", ["topic", "npmi", "share", "documents"], rows)
    write_text(folder / "topics.svg", chart(best, model.shares.tolist()))
    model.save(folder / MODEL)


def _write_documents(folder: Path, found: Topics) -> None:
    mains = zip(found.names, found.main.tolist(), found.mixtures.max(axis=1).tolist(), strict=True)
    rows = ((name, topic, weight) if topic else (name, None, None) for name, topic, weight in mains)
    write_csv(folder / "documents.csv", ["document", "topic", "weight"], rows)
    header = ["document", *(f"topic_{number}" for number in range(1, len(found.model.H) + 1))]
    mixtures = ([name, *row.tolist()] for name, row in zip(found.names, found.mixtures, strict=True))
    write_csv(folder / "mixtures.csv", header, mixtures)
