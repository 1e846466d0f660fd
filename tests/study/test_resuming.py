"""Only what is missing is run, and nothing stale is used."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image

from nmfx.study import machine
from nmfx.study.folder import locked
from nmfx.study.sweep import SweepCell


@pytest.mark.parametrize(
    ("change", "new"),
    [
        ("seed=0", 0),
        ("sweep.runs=3", 6),
        ("datasets.toy.ranks=[2, 3]", 18),
        ("method.levels=[1, 2]", 18),
        ("datasets.more={source: images, ranks: 2, classes: 1}", 9),
    ],
)
def test_growing_a_study_runs_only_what_is_new(study, change, new):
    study("sweep")
    before = study.runs()
    assert f"sweep: ran {new} of {18 + new} runs" in study("sweep", change).stderr
    assert len(study.runs().merge(before)) == len(before)


@pytest.mark.parametrize("change", ["method.tol=0.1", "seed=1", "method.max_iter=3", "datasets.toy.size=6x8"])
def test_another_setting_neither_reuses_nor_destroys_runs(study, change):
    study("sweep")
    before = study.runs()
    assert "18 of 18" in study("sweep", change).stderr
    assert len(study.runs()) == len(before)
    assert "0 of 18" in study("sweep").stderr
    assert_frame_equal(study.runs(), before)


def test_a_changed_image_reruns_its_class(study):
    study("sweep")
    Image.new("L", (16, 12), 9).save(study.images / "b" / "1.png")
    assert "Incomplete: sweep has 9 of its 18" in study("stats").stderr
    assert "9 of 18" in study("sweep").stderr


def test_a_new_version_of_the_algorithm_reruns_all(study, monkeypatch):
    study("sweep")
    monkeypatch.setattr(SweepCell, "VERSION", SweepCell.VERSION + 1)
    assert "18 of 18" in study("sweep").stderr
    assert study.stored() == 36


def test_tables_hold_only_the_present_config(study):
    study("sweep", "datasets.toy.ranks=[2, 3]", "sweep.runs=4")
    study("stats", "datasets.toy.ranks=[2, 3]")
    study("stats", "sweep.protocols=stopConverged")
    assert not (study.out / "tables" / "toy-errors.csv").exists()
    assert set(study.table("tests")["k"]) == {2}
    assert study.table("tests")["n_a"].max() == 4


def test_incomplete_cells_are_said(study):
    study("sweep")
    assert "Incomplete: runs are missing from 2 cells" in study("stats", "datasets.toy.ranks=[2, 3]").stdout
    assert "k=3 init=random (0 of 4)" in (study.out / "tables" / "toy-errors.tex").read_text()
    assert study.table("toy-stopConverged-times").query("k == 3")["faster"].isna().all()
    assert not study.table("tests")["complete"].any()


def test_timings_from_two_machines_are_not_pooled_silently(study, monkeypatch):
    study("sweep")
    assert "pooled" not in study("stats").output
    monkeypatch.setattr(machine, "label", lambda workers: "another machine")
    study("sweep", "sweep.runs=3")
    assert "pooled from 2 machines" in study("stats", "sweep.runs=3").stderr
    assert "pooled from 2 machines" in (study.out / "tables" / "toy-stopConverged-times.tex").read_text()


def test_thread_counts_are_told_apart():
    assert machine.label(1) != machine.label(2)


@pytest.mark.parametrize("torn", [1, 40, 10**6])
def test_a_torn_journal_costs_only_what_was_torn(study, torn):
    study("sweep")
    before = study.numbers()
    for file in study.journals()[:3]:
        file.write_bytes(file.read_bytes()[:-torn])
    study("sweep")
    assert "0 of 18" in study("sweep").stderr
    assert_frame_equal(study.numbers(), before)


def test_a_failed_run_is_recorded_and_retried(study, monkeypatch):
    original = SweepCell.measure
    with monkeypatch.context() as patch:
        patch.setattr(SweepCell, "measure", lambda cell, run: 1 / 0 if run == 1 else original(cell, run))
        assert "6 runs failed" in study("replicate", code=1).stderr
    assert set(study.runs("sweep-failures")["cause"]) == {"ZeroDivisionError: division by zero"}
    assert (len(study.runs()), len(study.runs("classify"))) == (24, 8)
    assert "6 of 18" in study("sweep").stderr
    assert not (study.out / "runs" / "sweep-failures.csv").exists()


def test_a_second_process_is_refused(study):
    with locked(study.out):
        assert "Another nmfx is working" in study("sweep", code=2).stderr


def test_unrelated_files_are_not_harmed(study):
    study.out.mkdir()
    (study.out / "thesis.tex").write_text("mine")
    (study.out / "report.tex").write_text("mine")
    assert "write over its report.tex" in study("sweep", code=2).stderr
    assert sorted(file.name for file in study.out.iterdir()) == ["report.tex", "thesis.tex"]
    (study.out / "report.tex").unlink()
    study("sweep")
    study("stats")
    (study.out / "tables" / "mine.csv").write_text("mine")
    study("stats", "sweep.protocols=errors")
    assert (study.out / "thesis.tex").read_text() == (study.out / "tables" / "mine.csv").read_text() == "mine"


def test_a_stored_study_of_format_1_opens_whole(run, tmp_path):
    out = shutil.copytree(Path(__file__).parent / "stored" / "format-1", tmp_path / "moved")
    result = run("replicate", out / "config.yaml", "--out", out, "--jobs", 1)
    for line in ("sweep: ran 0 of 4 ", "classify: ran 0 of 1 ", "compress: ran 0 of 1 "):
        assert line in result.stderr
    assert {"toy-basis.png", "p-pictures.png"} <= {file.name for file in (out / "figures").iterdir()}
    run("check", out, "--against", Path(__file__).parent / "stored" / "format-1", "--tolerance", 1e-6)


def test_no_verdict_rests_on_half_a_study(study):
    def verdict(*overrides):
        study("report", "sweep.runs=5", *overrides)
        return pd.read_csv(study.out / "claims.csv").set_index("claim").loc[5]

    study("sweep", "sweep.runs=5")
    assert verdict()["verdict"] != "too few runs to say"
    assert "cells of sweep have too few runs" in verdict("datasets.toy.ranks=[2, 3]")["ours"]


def test_outdated_tables_are_removed_but_not_by_a_mistake(study):
    study("sweep")
    study("stats")
    config, table = (study.out / "config.yaml").read_text(), study.out / "tables" / "toy-errors.csv"
    study("stats", "seed=1", code=2)
    study("sweep")
    assert table.exists()
    assert (study.out / "config.yaml").read_text() == config
    study("sweep", "seed=1")
    assert not table.exists()


def test_an_edited_config_in_the_folder_is_kept(study):
    study("sweep")
    study.file = study.out / "config.yaml"
    study.file.write_text(edited := "# Mine.\n" + study.file.read_text())
    assert " 0 of 18" in study("sweep").stderr
    assert study.file.read_text() == edited


def test_the_manifest_describes_the_runs_and_not_the_report(study):
    study("sweep")
    study("stats", jobs=7)
    assert '"jobs": 1,' in (study.out / "manifest.json").read_text()
