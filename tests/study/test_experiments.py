import gzip
import json

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image

import nmfx
from nmfx.factor.blocks import to_blocks
from nmfx.study import approaches
from tests.oracles import brezeale


def journal_rows(study, **labels):
    for file in study.journals():
        head, *records = map(json.loads, file.read_text().splitlines())
        if labels.items() <= head["cell"].items():
            return records[0]["rows"]


def test_the_qr_protocols_follow_the_paper(study):
    study("sweep", "method.inits=QRColPivot", "datasets.toy.ranks=3")
    A = np.load(study.out / "matrices" / "toy" / "a.npy").astype(float)
    small_A = brezeale.coarsen(A, (12, 16), 1)

    def until(stop, A, **start):
        errors = brezeale.als(A, 25, **start)[2]
        return brezeale.als(A, next((i + 1 for i in range(25) if stop(errors[: i + 1])), 25), **start)

    def converged(e):
        return len(e) > 1 and abs(e[-1] - e[-2]) <= 0.01 * e[-2]

    min_stop = until(converged, A, W=brezeale.qr_columns(A, 3))[2].min()
    rules = {
        "stopConverged": converged,
        "stopStandard": lambda e: e[-1] <= min_stop,
        "errors": lambda e: False,
    }
    for protocol, stop in rules.items():
        standard, multiscale = journal_rows(study, protocol=protocol, **{"class": "a"})
        _, H, small_errors = until(stop, small_A, W=brezeale.qr_columns(small_A, 3))
        np.testing.assert_allclose(
            standard["errors"], until(stop, A, W=brezeale.qr_columns(A, 3))[2], rtol=1e-6
        )
        np.testing.assert_allclose(multiscale["small_errors"], small_errors, rtol=1e-6)
        np.testing.assert_allclose(multiscale["errors"], until(stop, A, H=H)[2], rtol=1e-6)


def test_the_qr_start_runs_once_and_random_starts_differ(study):
    study("sweep", "sweep.runs=3")
    runs = study.runs().query("protocol == 'stopStandard' and approach == 'standard'")
    assert runs.groupby("init").size().to_dict() == {"random": 6, "QRColPivot": 2}
    assert runs["error"].is_unique
    assert set(runs["outcome"]) == {"reached_target"}


def test_the_approaches_take_turns_to_go_first(study, monkeypatch):
    order, original = [], approaches.Recipe.run
    monkeypatch.setattr(
        approaches.Recipe, "run", lambda self, a, *rest: order.append(a[0]) or original(self, a, *rest)
    )
    study("sweep", "sweep={protocols: errors, runs: 3}", "method.inits=random", "datasets.toy.classes=1")
    assert "".join(order) == "sm" + "sm" + "ms" + "sm"  # The first pair is the warm-up.


def test_classification_holds_out_a_quarter_and_tells_the_classes_apart(study):
    study("classify", "datasets.toy.ranks=3")
    runs = study.runs("classify")
    assert set(runs["tested"]) == {4}
    assert runs["accuracy"].mean() > 0.9


def test_held_out_images_are_not_trained_on(study):
    for file in study.images.rglob("*.png"):
        Image.effect_noise((16, 12), 60).save(file)
    study("classify", "datasets.toy.ranks=6", "classify.runs=10")
    assert study.runs("classify")["accuracy"].mean() < 0.95


def test_jobs_and_the_order_of_keys_change_no_number(study):
    study("sweep", "datasets.toy.ranks=[2, 3]")
    study("sweep", "datasets.toy.ranks=[3, 2]", jobs=2, out=study.root / "other")
    first, second = (
        frame.sort_values(list(frame.columns), ignore_index=True)
        for frame in (study.numbers(), study.numbers(out=study.root / "other"))
    )
    assert_frame_equal(first, second)


@pytest.mark.parametrize("step", ["sweep", "classify"])
def test_a_level_gives_the_same_numbers_alone_as_after_another(study, step):
    study(step, "method.levels=[1, 2]")
    study(step, "method.levels=[2]", out=study.root / "alone")
    after = study.numbers(step).query("level == 2").reset_index(drop=True)
    assert after.equals(study.numbers(step, study.root / "alone"))
    shared = study.runs(step)[lambda runs: runs["seconds"].duplicated()]
    assert set(shared["approach"]) == {"standard"}
    assert set(shared.get("protocol", ["errors"])) == {"errors"}


def test_a_size_is_that_of_the_stored_factors_text(study):
    picture = np.asarray(Image.open(study.images / "a" / "1.png"))[:11, :13]
    Image.fromarray(picture).save(study.root / "p.png")
    study.write(
        compress={"images": {"p": "p.png"}, "ranks": 2, "runs": 1, "iterations": 20, "methods": "floorrand"}
    )
    study("compress")
    stored = np.load(next((study.out / "runs" / "factors").iterdir()))
    W, H, w_steps, h_steps = (stored[name] for name in ("W", "H", "w_steps", "h_steps"))
    values = [64, 2, 4, *W.ravel("F"), *H.ravel(), *w_steps, *h_steps]
    V, row = to_blocks(picture).astype(float), study.runs("compress").iloc[0]
    text = " ".join(f"{value:.16g}" for value in values)
    assert 1000 * row["size_kb"] == pytest.approx(len(gzip.compress(text.encode(), 6)), abs=2)
    assert row["snr_db"] == pytest.approx(
        10 * np.log10((V**2).sum() / ((V - W * w_steps * h_steps @ H) ** 2).sum())
    )


def test_cambridge_is_near_the_paper(real_data, study):
    cambridge = {"source": str(real_data / "uw"), "classes": ["cambridge"], "size": "240x320", "ranks": 5}
    study.write(datasets={"uw": cambridge}, method={"levels": 2}, sweep={"runs": 4})
    tables = nmfx.Study(study.file, out=study.out, jobs=1)
    tables.sweep()
    frames = {table.name: table.frame for table in tables.stats().tables}
    iterations, errors = frames["uw-stopConverged-iterations"].iloc[0], frames["uw-errors"].iloc[0]
    assert iterations[["standard_mean", "small_mean", "full_mean"]].tolist() == pytest.approx(
        [7.4, 7.4, 2.1], abs=2.5
    )
    assert errors[["mean", "std"]].tolist() == pytest.approx([0.595, 2.40], rel=0.15)
