"""`topics` beside scikit-learn, vectorizing included. The large input is 20 Newsgroups, with k = 20."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import _twenty_newsgroups as strip
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

import nmfx
from benchmarks.harness import (
    OUT,
    Quality,
    Row,
    Rows,
    both_rows,
    command,
    command_row,
    function_row,
    measure,
    median,
    once,
    repeated,
)
from benchmarks.peers import text
from benchmarks.workloads import posts
from nmfx.apps.text.coherence import coherence
from nmfx.apps.text.methods import METHODS
from nmfx.io.atomic import write_text

K = 20
PEERS = {"nmf": ["KL NMF", "LDA"], "nmf-frobenius": ["NMF"], "svd": ["SVD"]}
KL = "scikit-learn KL NMF"


@cache
def bodies() -> list[str]:
    """The posts without headers, footers and quotes."""
    texts = map(strip.strip_newsgroup_header, posts().values())
    return [strip.strip_newsgroup_quoting(strip.strip_newsgroup_footer(body)) for body in texts]


@cache
def reference():
    """Every method's terms are scored on these counts, which none of them was fitted to."""
    vectorizer = CountVectorizer(token_pattern=r"(?u)\b\w\w+\b|[^\W_]{2,}")
    return vectorizer.fit_transform(bodies()), vectorizer.vocabulary_


def npmi(terms: list[str], weights: np.ndarray) -> float:
    counts, columns = reference()
    best = np.argsort(-weights, axis=1)[:, :10]
    return coherence(counts, [[columns[terms[i]] for i in top if terms[i] in columns] for top in best]).mean()


def nmi(names, main) -> Quality:
    """A document's true group is its folder."""
    return {"NMI": normalized_mutual_info_score([Path(name).parent.name for name in names], main)}


def quality(method: str, W: np.ndarray, H: np.ndarray, terms: list[str]) -> Quality:
    """With the NPMI of the heaviest terms, and of the terms that nmfx would show."""
    scores = nmi(posts(), W.argmax(axis=1)) | {"NPMI": npmi(terms, H)}
    if method != "svd":
        shares, H = W.sum(axis=0) * H.sum(axis=1), H / H.sum(axis=1, keepdims=True)
        scores["as shown"] = npmi(terms, METHODS[method].term_weights(H, shares / shares.sum()))
    return scores


def in_memory(method: str) -> Rows:
    def judge_ours(found) -> Quality:
        return quality(method, found.mixtures, found.model.H, found.model.vocabulary.terms)

    def judge_theirs(model, W: np.ndarray) -> Quality:
        return quality(method, W, model[1].components_, model[0].get_feature_names_out())

    ours, title = partial(nmfx.topics, bodies(), K, method=method), f"20 Newsgroups, {method}, 1 thread"
    with threadpool_limits(1):
        found = ours()
        mine = median(repeated(lambda seed: once(partial(ours, seed=seed), judge_ours), np.inf))
        for peer in PEERS[method]:
            model = text.pipeline(peer, K)
            theirs = once(partial(model.fit_transform, bodies()), partial(judge_theirs, model))
            yield Row("topics", title, mine, f"scikit-learn {peer}", theirs)
            if peer == "KL NMF":
                yield labelling("20 Newsgroups, 1 thread", bodies(), found, model)


def labelling(title: str, texts: list[str], found, model) -> Row:
    return function_row(
        title, partial(nmfx.label_documents, texts, found.model), KL, partial(model.transform, texts)
    )


def judge_files(_: object) -> Quality:
    table = pd.read_csv(f"{OUT}/documents.csv")
    return nmi(table.document, table.topic.fillna(0))


def rows() -> Rows:
    folder = str(nmfx.sample("documents", "notes"))
    ours, theirs = partial(nmfx.topics, folder, k=5, out=OUT), partial(text.topics, folder, 5, OUT)
    yield from both_rows("sample documents", ours, KL, theirs, judge_files)
    notes = [path.read_text("utf-8") for path in Path(folder).glob("*/*")]
    yield labelling("sample documents", notes, nmfx.topics(notes, 5), text.pipeline("KL NMF", 5).fit(notes))
    for method in PEERS:
        yield from in_memory(method)
    for name, body in zip(posts(), bodies(), strict=True):
        write_text(Path("news", *Path(name).parts[-2:]), body)
    ours, theirs = command("topics", "news", k=K, out=OUT), partial(text.topics, "news", K, OUT)
    yield command_row("20 Newsgroups", ours, KL, theirs, judge_files)


def scale() -> Rows:
    """The largest repeats the posts."""
    for part, k in ((bodies()[::100], 5), (bodies()[::10], K), (bodies(), 100), (bodies() * 10, K)):
        yield Row("topics", f"{len(part):,} posts, k={k}", measure(partial(nmfx.topics, part, k)))
