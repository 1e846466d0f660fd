import csv
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import nmfx
from nmfx.api.topics import label_documents
from nmfx.apps.text.methods import METHODS
from nmfx.apps.text.model import TopicModel
from nmfx.apps.text.words import count_words
from nmfx.io.documents import read_documents

STORED = Path(__file__).parent / "topic-model-1.npz"


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return nmfx.sample("documents", tmp_path_factory.mktemp("topics") / "notes")


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def purity(names, main):
    """The share of the documents that have the usual topic of their folder, if no two folders share it."""
    folders, main = np.array([name.split("/")[0] for name in names]), np.asarray(main, int)
    tallies = [np.bincount(main[folders == folder]) for folder in set(folders)]
    assert len({tally.argmax() for tally in tallies}) == len(tallies)
    return sum(tally.max() for tally in tallies) / len(names)


def test_the_command_finds_the_subjects_and_writes_every_file(run, notes, tmp_path):
    printed = run("topics", notes, "-k", 5, "--out", tmp_path).stdout.splitlines()
    documents, terms = table(tmp_path / "documents.csv"), table(tmp_path / "topics.csv")
    assert (list(documents[0]), documents[0]["document"]) == (
        ["document", "topic", "weight"],
        "astronomy/01.txt",
    )
    assert list(terms[0]) == ["topic", "rank", "term", "weight"]
    assert purity([row["document"] for row in documents], [row["topic"] for row in documents]) > 0.95
    assert printed[1].split()[3:] == [row["term"] for row in terms[:10]]

    mixtures = np.array([list(row.values())[1:] for row in table(tmp_path / "mixtures.csv")], float)
    np.testing.assert_allclose(mixtures.sum(axis=1), 1, rtol=1e-5)
    assert mixtures.max(axis=1).tolist() == [float(row["weight"]) for row in documents]
    assert all(float(row["npmi"]) > 0.2 for row in table(tmp_path / "coherence.csv"))
    drawn = set(ElementTree.parse(tmp_path / "topics.svg").getroot().itertext())
    assert {row["term"] for row in terms} <= drawn


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_labels_as_the_run_did(notes, tmp_path, method):
    found = nmfx.topics(notes, 5, method=method, out=tmp_path)
    again = label_documents(notes, tmp_path / "model.npz")
    np.testing.assert_allclose(again.mixtures, found.mixtures, atol=0.05)
    np.testing.assert_array_equal(nmfx.topics(notes, 5, method=method).mixtures, found.mixtures)
    assert method == "svd" or purity(found.names, found.main) > 0.95


def test_svd_gives_the_leading_singular_vectors(notes):
    model = nmfx.topics(notes, 3, method="svd").model
    X = model.vocabulary.weigh(*count_words(read_documents(notes).texts)).toarray()
    cosines = np.abs(model.H @ np.linalg.svd(X)[2][:3].T)
    np.testing.assert_allclose(cosines.max(axis=0), 1, atol=1e-3)


def test_the_stored_model_labels_new_documents(run, tmp_path):
    (tmp_path / "new.csv").write_text(
        "id,text\n=A1,The baker glazed a tart\nb,Unheard of\nc,A comet and a moon\n"
    )
    result = run("topics", tmp_path / "new.csv", "--model", STORED, "--out", tmp_path / "out")
    rows, terms = table(tmp_path / "out/documents.csv"), TopicModel.load(STORED).top_terms(20)
    assert [row["document"] for row in rows] == ["'=A1", "b", "c"]
    assert "baker" in terms[int(rows[0]["topic"]) - 1]
    assert "comet" in terms[int(rows[2]["topic"]) - 1]
    assert rows[1]["topic"] == ""
    assert "1 of 3 documents are empty" in result.stderr


def test_a_model_may_be_given_as_its_folder(run, notes, tmp_path):
    run("topics", notes, "--rank", 3, "--out", tmp_path / "found")
    run("topics", notes, "--model", tmp_path / "found", "--out", tmp_path / "again")
    assert table(tmp_path / "again/topics.csv") == table(tmp_path / "found/topics.csv")
    refusal = run("topics", notes, "--model", tmp_path / "found", "--out", tmp_path / "found", code=2)
    assert "is an input" in refusal.stderr


def test_stop_words_from_a_config(run, notes, tmp_path):
    (tmp_path / "stop.txt").write_text("# not planet\nComet, MOON\r\nstar\n")
    (tmp_path / "run.yaml").write_text(f"source: {notes}\ntopics: 5\nstop_words: stop.txt\nout: out\n")
    run("topics", "--config", tmp_path / "run.yaml")
    terms = TopicModel.load(tmp_path / "out/model.npz").vocabulary.terms
    assert {"comet", "moon", "star", "planet", "our"} & set(terms) == {"planet"}


def test_output_inside_the_source_is_not_read_as_documents(notes, tmp_path):
    source = shutil.copytree(notes, tmp_path / "notes")
    for out in (source, source / "found", source):
        assert len(nmfx.topics(source, 5, out=out).names) == 150


def test_other_languages():
    cooking = ["Суп и хлеб на обед", "Хлеб и сыр на обед", "Суп и сыр"]
    weather = ["今天下雨，天气很冷", "明天下雨", "天气很冷"]
    assert purity(["a/"] * 3 + ["b/"] * 3, nmfx.topics(cooking + weather, 2).main) == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("texts", "k"),
    [(["cat"], 1), (["cat dog", "", "fish"], 2), (["cat dog pig"] * 3 + ["fish eel cod"] * 3, 5)],
)
def test_tiny_and_repeated_collections(method, texts, k):
    found = nmfx.topics(texts, k, method=method)
    assert np.isfinite(found.mixtures).all()
    assert (found.main > 0).tolist() == [bool(text) for text in texts]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-k", 200], "notes: 200 topics need"),
        (["-k", 0], "at least 1, not 0"),
        (["-k", 1001], "from 1 to 1,000"),
        (["--max-share", "nan"], "--max-share"),
        (["--min-documents", 999], "0 usable terms"),
        (["--column", "text"], "is a folder"),
        (["--model", __file__], "cannot be read"),
        (["--model", STORED, "-k", 3], "settled by the saved model"),
    ],
)
def test_a_refusal_writes_nothing(run, notes, tmp_path, options, message):
    assert message in run("topics", notes, "--out", tmp_path / "out", *options, code=2).stderr
    assert not (tmp_path / "out").exists()


def test_a_damaged_model_is_refused(tmp_path):
    with np.load(STORED) as stored:
        np.savez(tmp_path / "model.npz", **{**stored, "idf": stored["idf"][1:]})
    with pytest.raises(nmfx.InputError, match="damaged"):
        TopicModel.load(tmp_path / "model.npz")
