"""`nmfx topics` beside scikit-learn on 20 Newsgroups, k = 20, vectorizing included. One thread.

`python -m benchmarks.topics [peers] [commands] [scaling]`
"""

import subprocess
import sys
import tarfile
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.datasets import _twenty_newsgroups as strip
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, seconds, show
from nmfx.api.topics import topics
from nmfx.apps.text.coherence import coherence
from nmfx.apps.text.methods import METHODS

K, SEEDS = 20, 5
WORDS = {"max_df": 0.95, "min_df": 2, "stop_words": "english"}
PEERS = {
    "scikit-learn KL NMF": (
        TfidfVectorizer(**WORDS, dtype=np.float32),
        NMF(K, solver="mu", beta_loss="kullback-leibler", random_state=0),
    ),
    "scikit-learn LDA": (CountVectorizer(**WORDS), LatentDirichletAllocation(K, random_state=0)),
    "scikit-learn NMF": (TfidfVectorizer(**WORDS, dtype=np.float32), NMF(K, random_state=0)),
}
SCRIPT = f"""
import sys, pathlib
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
texts = [path.read_text("utf-8") for path in pathlib.Path(sys.argv[1]).iterdir()]
X = TfidfVectorizer(**{WORDS}, dtype="float32").fit_transform(texts)
NMF({K}, solver="mu", beta_loss="kullback-leibler", random_state=0).fit_transform(X)
"""


@cache
def newsgroups() -> tuple[list[str], list[str]]:
    """The posts without headers, footers and quotes, and their groups."""
    with tarfile.open(DATA / "20news-train.tar.gz") as archive:
        posts = {f.name: archive.extractfile(f).read().decode("latin-1") for f in archive if f.isfile()}
    bodies = map(strip.strip_newsgroup_header, posts.values())
    texts = [strip.strip_newsgroup_quoting(strip.strip_newsgroup_footer(body)) for body in bodies]
    return texts, [Path(name).parent.name for name in posts]


@cache
def reference():
    """Every method's terms are scored on these counts, which none of them was fitted to."""
    vectorizer = CountVectorizer(token_pattern=r"(?u)\b\w\w+\b|[^\W_]{2,}")
    return vectorizer.fit_transform(newsgroups()[0]), vectorizer.vocabulary_


def npmi(terms: list[str], weights: np.ndarray) -> float:
    counts, columns = reference()
    best = np.argsort(-weights, axis=1)[:, :10]
    return coherence(counts, [[columns[terms[i]] for i in top if terms[i] in columns] for top in best]).mean()


def scores(job, method: str) -> list[float]:
    """Seconds, NMI, and the NPMI of the heaviest terms and of the terms that nmfx would show."""
    results = []
    time = seconds(lambda: results.append(job()), 1, warm_up=False)
    W, H, terms = results[0]
    shown = H
    if method != "svd":
        shares, H = W.sum(axis=0) * H.sum(axis=1), H / H.sum(axis=1, keepdims=True)
        shown = METHODS[method].term_weights(H, shares / shares.sum())
    nmi = normalized_mutual_info_score(newsgroups()[1], W.argmax(axis=1))
    return [time, nmi, npmi(terms, H), npmi(terms, shown)]


def theirs(vectorizer, model):
    W = model.fit_transform(vectorizer.fit_transform(newsgroups()[0]))
    return W, model.components_, vectorizer.get_feature_names_out()


def ours(method: str, seed: int):
    found = topics(newsgroups()[0], K, method=method, seed=seed)
    return found.mixtures, found.model.H, found.model.vocabulary.terms


def peers() -> None:
    rows = {}
    for method in METHODS:
        ours(method, 0)
        runs = [scores(partial(ours, method, seed), method) for seed in range(SEEDS)]
        rows[f"nmfx {method}"] = np.median(runs, axis=0)
    rows |= {name: scores(partial(theirs, *peer), "nmf") for name, peer in PEERS.items()}
    table = [[name, row[0], row[0] / rows["nmfx nmf"][0], *row[1:]] for name, row in rows.items()]
    header = ["method", "s", "× nmfx's time", "NMI", "NPMI, heaviest terms", "NPMI, nmfx's ranking"]
    show("Topics. Targets: NMI 0.46, NPMI 0.32, 10× KL NMF and LDA", header, table)


def commands() -> None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as out:
        for number, text in enumerate(newsgroups()[0]):
            Path(folder, str(number)).write_text(text, "utf-8")
        run = partial(subprocess.run, check=True, capture_output=True)
        command = seconds(
            partial(run, [sys.executable, "-m", "nmfx", "topics", folder, f"-k{K}", "--out", out]), 3
        )
        script = seconds(partial(run, [sys.executable, "-c", SCRIPT, folder]), 1, warm_up=False)
    header = ["nmfx topics s", "scikit-learn KL script s", "ratio"]
    show("Whole processes, from a folder of files", header, [[command, script, script / command]])


def scaling() -> None:
    texts, rows = newsgroups()[0], []
    for part, k in ((texts[::100], 5), (texts[::10], K), (texts, 100), (texts * 10, K)):
        rows.append([len(part), k, seconds(partial(topics, part, k), 1)])
    show("Other sizes; the largest repeats the posts", ["documents", "k", "s"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        for name in sys.argv[1:] or ["peers", "commands", "scaling"]:
            {"peers": peers, "commands": commands, "scaling": scaling}[name]()
