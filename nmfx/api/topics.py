"""Find the topics of a collection of documents, or label documents with topics that were found before."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from nmfx.apps.checks import check_up_to
from nmfx.apps.text.files import FILES, MODEL, write_files
from nmfx.apps.text.methods import METHODS
from nmfx.apps.text.model import TopicModel, Topics, learn
from nmfx.apps.text.stop_words import ENGLISH
from nmfx.apps.text.words import count_words
from nmfx.errors import InputError, naming, some
from nmfx.factor.checks import checked_choice, checked_count
from nmfx.io.documents import Documents, read_documents, read_word_list
from nmfx.io.out_folder import file_in, filling_if

Source = str | Path | Iterable[str]

MAX_TOPICS = 1000

log = logging.getLogger(__name__)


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
    method = checked_choice(method, "method", METHODS)
    check_up_to(k, "The number of topics", MAX_TOPICS)
    checked_count(terms, "The number of terms")
    if not 0 < max_share <= 1:
        raise InputError(f"--max-share must be above 0 and at most 1, not {max_share}.")
    documents, listed = _documents(source, column, id_column), _word_list(stop_words)
    unwanted = {*count_words(listed.texts)[1], *(ENGLISH if english_stop_words else ())}
    with filling_if(out, "topics", FILES, [*documents.files, *listed.files]) as draft:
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
        saved = [file_in(Path(model), MODEL)]
        model = TopicModel.load(saved[0])
    documents = _documents(source, column, id_column)
    with filling_if(out, "topics", FILES, [*documents.files, *saved]) as draft:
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


def _finish(found: Topics, folder: Path | None, terms: int) -> Topics:
    if empty := [found.names[i] for i in np.flatnonzero(found.main == 0)]:
        message = "%d of %d documents are empty or have no term, and get no topic: %s"
        log.info(message, len(empty), len(found.names), some(empty))
    if folder is not None:
        write_files(folder, found, terms)
    return found
