import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import nmfx
from nmfx.apps.recognizer import load_model
from nmfx.io.archive import read_npz, write_archive

STORED = Path(__file__).parent.parent / "apps/stored"
MODELS = ["fisherfaces", "nmf", "eigenfaces"]


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    """The sample faces, with numbers 21 to 24 of each class moved to ../new."""
    folder = nmfx.sample("faces", tmp_path_factory.mktemp("recognition") / "faces")
    for path in list(folder.glob("*/2[1-4].png")):
        (folder.parent / "new" / path.parent.name).mkdir(parents=True, exist_ok=True)
        path.rename(folder.parent / "new" / path.parent.name / path.name)
    return folder


@pytest.fixture(scope="module")
def model(faces):
    nmfx.train(faces, faces.parent / "model.npz")
    return faces.parent / "model.npz"


def accuracy(predictions):
    return np.mean([Path(p.path).parent.name == p.label for p in predictions])


def few(faces, folder, **counts):
    for number, (label, count) in enumerate(counts.items(), 1):
        (folder / label).mkdir(parents=True)
        for picture in range(1, count + 1):
            shutil.copy(faces / f"view{number}/{picture}.png", folder / label)
    return folder


def test_train_then_predict(run, faces, tmp_path):
    assert "of 100 held-out pictures" in run("train", faces, "--out", tmp_path / "m.npz").stdout
    lines = run(
        "predict", tmp_path / "m.npz", faces.parent / "new", faces / "view2/1.png"
    ).stdout.splitlines()
    assert lines[0] == "path,label,score,runner_up"
    rows = list(csv.DictReader(lines))
    assert [row["label"] for row in rows] == [*np.repeat([f"view{n}" for n in range(1, 6)], 4), "view2"]
    assert float(rows[-1]["score"]) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_each_model_works_and_is_stored_exactly(faces, tmp_path, name):
    trained = nmfx.train(faces, tmp_path / "m.npz", model=name)
    predictions = nmfx.predict(trained, faces.parent / "new")
    assert trained.model == name
    assert accuracy(predictions) >= 0.8
    assert nmfx.predict(tmp_path / "m.npz", faces.parent / "new") == predictions


@pytest.mark.parametrize("name", MODELS)
def test_models_stored_in_format_1_still_open(name):
    # Each was trained on noisy 4×4 pictures whose left or top half is bright.
    left = np.uint8([[200, 200, 50, 50]] * 4)
    verdicts = load_model(STORED / f"{name}-1.npz").judge(np.array([left.ravel("F"), left.T.ravel("F")]))
    assert [verdict.label for verdict in verdicts] == ["left", "top"]


def test_a_query_may_have_any_size_and_format(faces, model, tmp_path):
    with Image.open(faces.parent / "new/view3/21.png") as image:
        image.resize((300, 200)).convert("RGB").save(tmp_path / "a.JPG")
        Image.fromarray(np.asarray(image) * np.uint16(257)).save(tmp_path / "b.tif")
        turned = Image.Exif()
        turned[0x0112] = 6
        image.rotate(90).save(tmp_path / "c.jpg", exif=turned)
    assert [p.label for p in nmfx.predict(model, tmp_path)] == ["view3"] * 3


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("classes", [2, 5])
def test_reject_turns_away_other_things_and_keeps_most_faces(faces, tmp_path, name, classes):
    others = [f"view{number}" for number in range(classes + 1, 6)]
    trained = nmfx.train(faces, model=name, exclude=others)
    nmfx.sample("photo", tmp_path / "cat.png")
    Image.new("L", (9, 9)).save(tmp_path / "black.png")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)).save(
        tmp_path / "noise.png"
    )
    plain, strict = (nmfx.predict(trained, tmp_path, reject=reject) for reject in (False, True))
    assert [(p.label, p.runner_up) for p in strict] == [("unknown", p.label) for p in plain]
    known = [faces.parent / f"new/{label}" for label in trained.labels]
    assert np.mean([p.label == "unknown" for p in nmfx.predict(trained, known, reject=True)]) <= 0.25


def test_confusions_are_printed_and_options_come_from_a_config(run, faces, tmp_path):
    (tmp_path / "t.yaml").write_text(
        "out: m.npz\nmodel: eigenfaces\nlighting: none\nrank: 2\nexclude: ['1?.png']\n"
    )
    printed = run("train", faces, "--config", tmp_path / "t.yaml").stdout
    counts = load_model(tmp_path / "m.npz").confusion
    assert counts.sum(axis=1).tolist() == [10] * 5
    assert f"({counts.trace()} of 50 " in printed
    assert sum(int(line.split()[0]) for line in printed.splitlines()[3:]) == 50 - counts.trace() > 0


def test_one_picture_a_class_trains_without_an_estimate(run, faces, tmp_path):
    folder = few(faces, tmp_path / "few", **{"=a": 1, "007": 1})
    assert "No estimate" in run("train", folder, "--out", tmp_path / "m.npz").stdout
    rows = list(csv.DictReader(run("predict", tmp_path / "m.npz", folder).stdout.splitlines()))
    assert [row["label"] for row in rows] == ["007", "'=a"]
    assert "two or more" in run("predict", tmp_path / "m.npz", folder, "--reject", code=2).stderr


def test_odd_sizes_and_lone_pictures_are_named(run, faces, tmp_path):
    folder = few(faces, tmp_path / "few", a=2, unknown=1)
    Image.new("RGB", (90, 20), "red").save(folder / "a/wide.png")
    said = run("train", folder, "--out", tmp_path / "m.npz").stderr
    assert "wide.png" in said
    assert "one distinct picture: unknown" in said
    assert "clash" in run("predict", tmp_path / "m.npz", folder, "--reject", code=2).stderr


def test_bad_training_input_is_refused(run, faces, tmp_path):
    out = ("--out", tmp_path / "m.npz")
    assert "no class folders" in run("train", faces / "view1", *out, code=2).stderr
    assert "two or more" in run("train", faces, *out, "--exclude", "view[2-5]", code=2).stderr
    assert "--model" in run("train", faces, *out, "-k", 5, code=2).stderr
    assert "at least 1" in run("train", faces, *out, "--model", "nmf", "-k", 0, code=2).stderr
    (few(faces, tmp_path / "few", a=2, b=2) / "b/bad.png").write_text("no picture")
    assert "bad.png" in run("train", tmp_path / "few", *out, code=2).stderr
    assert not out[1].exists()
    with pytest.raises(nmfx.InputError, match="Did you mean 'fisherfaces'"):
        nmfx.train(faces, model="fisherface")


def test_bad_models_and_queries_are_refused(run, faces, model, tmp_path):
    arrays, query = read_npz(model), faces / "view1/1.png"
    write_archive(tmp_path / "cut.npz", "model", 1, arrays | {"axes": arrays["axes"][:9]})
    np.savez(tmp_path / "other.npz", W=np.ones(3))
    assert "damaged" in run("predict", tmp_path / "cut.npz", query, code=2).stderr
    assert "not an nmfx model" in run("predict", tmp_path / "other.npz", query, code=2).stderr
    assert "no pictures" in run("predict", model, tmp_path, code=2).stderr
    assert run("predict", model, query, tmp_path / "other.npz", code=2).stdout == ""


@pytest.mark.parametrize(("name", "least"), [("orl", 0.95), ("yaleb", 0.99)])
def test_real_faces(real_data, name, least):
    queries = sorted((real_data / name).glob("*/*[0-9].pgm"))[::2]
    trained = nmfx.train(
        real_data / name, exclude=["*Ambient*", *(f"{p.parent.name}/{p.name}" for p in queries)]
    )
    assert accuracy(nmfx.predict(trained, queries)) >= least


def test_a_model_replaces_no_file_of_another_kind(run, faces, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert ".npz" in run("train", faces, "--out", tmp_path / "notes.txt", code=2).stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_exclude_leaves_out_folders_and_given_files(faces, model, tmp_path):
    new = faces.parent / "new"
    assert {Path(p.path).parent.name for p in nmfx.predict(model, new, exclude="view[2-5]")} == {"view1"}
    assert len(nmfx.predict(model, new.glob("view1/*"), exclude="21.png")) == 3
    folder = few(faces, tmp_path, **{"a": 2, "b": 2, "b/blurred": 3})
    assert nmfx.train(folder, exclude="blurred").confusion.sum() == 4


def test_the_figures_of_eigenfaces_are_no_class(faces, tmp_path):
    folder = few(faces, tmp_path, a=2, b=2)
    nmfx.eigenfaces(folder, folder / "eigen")
    assert nmfx.train(folder).labels == ["a", "b"]
    assert len(nmfx.eigenfaces(folder).names) == 4
