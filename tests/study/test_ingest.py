import os
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.studies import write_classes


def matrix(study, name="a"):
    return np.load(study.out / "matrices" / "toy" / f"{name}.npy")


def test_a_class_matrix_has_its_images_in_natural_order(study):
    shutil.copy(study.images / "a" / "1.png", study.images / "a" / "10.png")
    (study.images / "a" / "Thumbs.db").touch()
    assert "Skipped 1 excluded or non-image files" in study("ingest").stderr
    index = pd.read_csv(study.out / "matrices" / "toy" / "index.csv").query("`class` == 'a'")
    assert list(index["source"]) == [f"a/{number}.png" for number in (*range(1, 9), 10)]
    for column, source in zip(index["column"], index["source"], strict=True):
        np.testing.assert_array_equal(
            matrix(study)[:, column], np.ravel(Image.open(study.images / source), "F")
        )


def test_mixed_sizes_need_a_size(study):
    Image.new("L", (5, 9), 77).save(study.images / "b" / "odd.png")
    assert "odd.png (9×5)" in study("ingest", code=2).stderr
    study("ingest", "datasets.toy.size=6x8")
    assert matrix(study, "b").shape == (48, 9)
    assert set(matrix(study, "b")[:, -1]) == {77}


def test_a_broken_image_leaves_nothing_half_written(study):
    (study.images / "b" / "3.png").write_bytes((study.images / "b" / "3.png").read_bytes()[:90])
    assert "3.png cannot be read" in study("ingest", code=2).stderr
    assert [file.name for file in (study.out / "matrices" / "toy").iterdir()] == ["a.npy"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("datasets.toy.per_class=9", "fewer images in a (8), b (8)"),
        ("datasets.toy.classes=3", "has only 2"),
        ("datasets.toy.classes=[a, bb]", "Did you mean 'b'"),
        ("datasets.toy.ranks=9", "only 8 images"),
        ("datasets.toy.ranks=7", "only 6 images left to train on"),
        ("datasets.toy.classes=1", "`classify` needs two"),
        ("method.levels=4", "leaves 1×1 pixels"),
    ],
)
def test_what_cannot_work_is_refused_before_any_run(study, override, message):
    assert message in study("replicate", override, code=2).stderr
    assert not (study.out / "runs").exists()


def test_black_and_duplicate_images_work(study):
    for number in range(1, 9):
        Image.new("L", (16, 12)).save(study.images / "a" / f"{number}.png")
        shutil.copy(study.images / "b" / "8.png", study.images / "b" / f"0{number}.png")
    study("replicate", "datasets.toy.per_class=8")
    assert np.isfinite(study.runs()["error"]).all()


def test_one_image_in_a_class_can_be_swept(study):
    study("sweep", "datasets.toy.per_class=1", "datasets.toy.ranks=1")
    assert study.runs()["error"].max() < 1e-12


def test_an_image_changed_under_its_old_date_and_size_is_noticed(study):
    file = study.images / "a" / "9.pgm"
    Image.new("L", (16, 12), 1).save(file)
    study("ingest")
    before = file.stat()
    Image.new("L", (16, 12), 2).save(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    study("ingest")
    assert set(matrix(study)[:, -1]) == {2}


def test_a_damaged_matrix_is_made_again(study):
    study("ingest")
    whole = matrix(study)
    np.save(study.out / "matrices" / "toy" / "a.npy", whole // 2)
    study("ingest")
    np.testing.assert_array_equal(matrix(study), whole)


def test_stored_matrices_stand_in_only_for_their_own_source(study):
    study("sweep")
    shutil.rmtree(study.images)
    assert "is gone" in study("stats").stderr
    assert "missing" in study("stats", "datasets.toy.source=elsewhere/images", code=2).stderr
    assert "missing" in study("stats", "datasets.toy.per_class=4", code=2).stderr


@pytest.mark.parametrize(
    ("classes", "count", "shape"), [("abc", 12, (40, 30)), ("a", 3, (9, 9)), ("ab", 2, (3, 2))]
)
def test_init_writes_a_config_that_runs(tmp_path, run, classes, count, shape):
    folder = write_classes(tmp_path / 'my: "photos" #1', classes, count, shape)
    config = tmp_path / "study.yaml"
    run("init", folder, "--out", config)
    run("sweep", config, "--out", tmp_path / "out", "--jobs", 1, "--set", "sweep.runs=1")
    estimate = run("replicate", config, "--dry-run", "--out", tmp_path / "new", "--jobs", 1).stdout
    assert ("classify" in estimate) == (len(classes) > 1)
    assert not (tmp_path / "new").exists()
    assert "exists already" in run("init", folder, "--out", config, code=2).stderr


def test_a_study_among_its_images_does_not_read_its_own_figures(study):
    study.out = study.images / "results" / "study"
    study("ingest")
    (study.out / "figures").mkdir()
    (study.out / "figures" / "plot.png").write_bytes((study.images / "a" / "1.png").read_bytes())
    study("ingest")
    assert sorted(file.stem for file in study.out.glob("matrices/toy/*.npy")) == ["a", "b"]
    for out in (study.images, study.images / "a"):
        assert "would mix with the images" in study("ingest", out=out, code=2).stderr


def test_a_class_that_is_dropped_leaves_no_matrix(study):
    study("ingest")
    study("ingest", "datasets.toy.classes=[b]")
    assert [file.stem for file in study.out.glob("matrices/toy/*.npy")] == ["b"]


def test_a_config_with_nothing_to_run_says_so(study):
    assert "nothing to run" in study("replicate", "sweep=null", "classify=null", code=2).stderr


def test_a_damaged_record_is_made_again(study):
    study("sweep")
    (study.out / "matrices/toy/ingest.json").write_text('{"form')
    assert " 0 of 18" in study("sweep").stderr
