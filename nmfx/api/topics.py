"""Find the topics of a collection of documents, or label documents with topics that were found before."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nmfx.apps.text.chart import chart
from nmfx.apps.text.methods import METHODS
from nmfx.apps.text.model import TopicModel, learn
from nmfx.apps.text.stop_words import ENGLISH
from nmfx.apps.text.words import count_words
from nmfx.errors import InputError, naming, some, suggest
from nmfx.factor.loop import Array
from nmfx.io.atomic import write_text
from nmfx.io.csv_file import write_csv
from nmfx.io.documents import Documents, read_documents, read_word_list
from nmfx.io.out_folder import file_in, filling

Source = str | Path | Iterable[str]

MAX_TOPICS = 1000
_MODEL = "model.npz"
_OUTPUTS = ("topics.csv", "documents.csv", "mixtures.csv", "coherence.csv", "topics.svg", _MODEL)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Topics:
    """A model, and the documents in its terms.

    Attributes
    ----------
    model : TopicModel
    names : list of str
    mixtures : (documents, topics) array
        Each row sums to 1, or is zero if the document has no term. With "svd" it holds cosines.
    """

    model: TopicModel
    names: list[str]
    mixtures: Array

    @property
    def main(self) -> Array:
        """Each document's main topic, numbered from 1 as in the files, or 0 if it has none."""
        return np.where(self.mixtures.any(axis=1), self.mixtures.argmax(axis=1) + 1, 0)


def topics(
    source: Source,
    k: int = 10,
    *,
    out: str | Path | None = None,
    method: str = "nmf",
    column: str | None = None,
    id_column: str | None = None,
    stop_words: Source | None = None,
    english_stop_words: bool = True,
    min_documents: int | None = None,
    max_share: float = 0.5,
    terms: int = 10,
    seed: int = 0,
) -> Topics:
    """Find `k` topics, and each document's mixture of them.

    Parameters
    ----------
    source : path, or the texts themselves
        A folder of text files, a file with a document on each line, or a CSV or JSON Lines file.
    out : path, optional
        The folder for the tables, the chart and the model.
    method : {"nmf", "nmf-frobenius", "svd"}
        "nmf" has the Kullback-Leibler loss.
    column, id_column : str, optional
        Where a table has the texts and their names. By default, the column with the most text, and "id".
    stop_words : path, or the words themselves
        Words to leave out, besides the English ones if `english_stop_words` is true.
    min_documents, max_share
        A term is in at least this many documents (by default, log₁₀ of their number), and at most this share.
    terms : int
        How many terms of each topic are written.
    """
    method = method.lower()
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    if not (1 <= k <= MAX_TOPICS and terms >= 1 and 0 < max_share <= 1):
        raise InputError(
            f"Give 1 to {MAX_TOPICS} topics, 1 term or more, and a largest share above 0, up to 1."
        )
    documents, listed = _documents(source, column, id_column), _word_list(stop_words)
    unwanted = {*count_words(listed.texts)[1], *(ENGLISH if english_stop_words else ())}
    with _folder(out, [*documents.files, *listed.files]) as draft:
        with naming(source):
            model, mixtures = learn(
                documents.texts,
                k,
                np.random.default_rng(seed),
                method=method,
                stop_words=unwanted,
                min_documents=min_documents,
                max_share=max_share,
            )
        return _finish(Topics(model, documents.names, mixtures), draft, terms)


def label_documents(
    source: Source,
    model: str | Path | TopicModel,
    *,
    out: str | Path | None = None,
    column: str | None = None,
    id_column: str | None = None,
    terms: int = 10,
) -> Topics:
    """Each document's mixture of the topics of `model`, which may be an earlier `out`. See `topics`."""
    saved = []
    if not isinstance(model, TopicModel):
        saved = [file_in(Path(model), _MODEL)]
        model = TopicModel.load(saved[0])
    documents = _documents(source, column, id_column)
    with _folder(out, [*documents.files, *saved]) as draft:
        return _finish(Topics(model, documents.names, model.mixtures(documents.texts)), draft, terms)


def _documents(source: Source, column: str | None, id_column: str | None) -> Documents:
    if isinstance(source, str | Path):
        return read_documents(Path(source), column=column, id_column=id_column)
    texts = list(source)
    if odd := [number for number, text in enumerate(texts, 1) if not isinstance(text, str)]:
        raise InputError(f"These documents are not strings: {some(odd)}. Give '' for an empty one.")
    return Documents([str(number) for number in range(1, len(texts) + 1)], texts)


def _word_list(words: Source | None) -> Documents:
    if isinstance(words, str | Path):
        return Documents([], read_word_list(Path(words)), [Path(words)])
    return Documents([], [] if words is None else list(words))


def _folder(out: str | Path | None, inputs: Sequence[Path]) -> AbstractContextManager[Path | None]:
    return nullcontext() if out is None else filling(Path(out), "topics", _OUTPUTS, inputs)


def _finish(found: Topics, folder: Path | None, terms: int) -> Topics:
    if empty := [found.names[i] for i in np.flatnonzero(found.main == 0)]:
        message = "%d of %d documents are empty or have no term, and get no topic: %s"
        log.info(message, len(empty), len(found.names), some(empty))
    if folder is not None:
        _write_topics(found, folder, terms)
        _write_documents(found, folder)
    return found


def _write_topics(found: Topics, folder: Path, terms: int) -> None:
    model, best = found.model, found.model.top_terms(terms)
    ranked = (
        (topic, rank, *pair) for topic, top in enumerate(best, 1) for rank, pair in enumerate(top.items(), 1)
    )
    write_csv(folder / "topics.csv", ["topic", "rank", "term", "weight"], ranked)
    counts = np.bincount(found.main, minlength=len(best) + 1)[1:]
    rows = zip(range(1, len(best) + 1), model.coherence, model.shares, counts, strict=True)
    write_csv(folder / "coherence.csv", ["topic", "npmi", "share", "documents"], rows)
    write_text(folder / "topics.svg", chart(best, model.shares.tolist()))
    model.save(folder / _MODEL)


def _write_documents(found: Topics, folder: Path) -> None:
    mains = zip(found.names, found.main.tolist(), found.mixtures.max(axis=1).tolist(), strict=True)
    rows = ((name, topic, weight) if topic else (name, None, None) for name, topic, weight in mains)
    write_csv(folder / "documents.csv", ["document", "topic", "weight"], rows)
    header = ["document", *(f"topic_{number}" for number in range(1, len(found.model.H) + 1))]
    mixtures = ([name, *row.tolist()] for name, row in zip(found.names, found.mixtures, strict=True))
    write_csv(folder / "mixtures.csv", header, mixtures)
