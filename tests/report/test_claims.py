"""The judges, on made-up runs whose truth is known."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from nmfx.report import imf_claims, multiscale_claims
from nmfx.report.multiscale_tables import multiscale_tables
from nmfx.report.published import read_published
from nmfx.report.results import Runs
from nmfx.study.config import Config

CLAIMS = {claim.number: claim for claim in multiscale_claims.CLAIMS + imf_claims.CLAIMS}
CONFIG = Config(datasets={name: {"source": "x", "ranks": [1, 2]} for name in ("concepts", "faces")})
NO_RUNS = Runs(pd.DataFrame(), pd.DataFrame())


def verdicts(numbers, **rows):
    runs = {name: Runs(frame.assign(stored=1, planned=1), frame) for name, frame in rows.items()}
    results = SimpleNamespace(
        config=CONFIG, **dict.fromkeys(("sweep", "classify", "compress"), NO_RUNS) | runs
    )
    tables = list(multiscale_tables(results))
    return [CLAIMS[number].judge(results, tables).verdict for number in numbers]


def grid(runs, **axes):
    rows = pd.DataFrame(product(*axes.values(), range(runs)), columns=[*axes, "run"])
    return rows.assign(noise=np.random.default_rng(0).normal(size=len(rows)), machine="m")


def cells(runs, **more):
    axes = {"dataset": CONFIG.datasets, "level": (2, 3), "k": (1, 2), "init": ("random", "QRColPivot")}
    return grid(runs, solver=["als"], **axes, approach=("standard", "multiscale"), **more)


@pytest.mark.parametrize(
    ("wins", "runs", "expected"),
    [
        ("init == 'random'", 8, ["replicated", "replicated", "replicated"]),
        ("k == 1", 8, ["partly", "partly", "partly"]),
        ("init != 'random'", 8, ["not replicated"] * 3),
        ("init == 'random'", 3, ["too few runs to say"] * 3),
    ],
)
def test_races(wins, runs, expected):
    rows = cells(runs, protocol=("stopStandard", "stopConverged")).assign(
        iterations=1, small_iterations=1, **{"class": 0}
    )
    times = (
        np.where(rows["approach"] == "standard", 10, np.where(rows.eval(wins), 5, 20)) + rows["noise"] / 10
    )
    assert verdicts((1, 2, 3), sweep=rows.assign(seconds=times)) == expected


@pytest.mark.parametrize(
    ("loses", "noise", "expected"),
    [
        ("dataset == 'faces' and level == 3", 0.002, ["replicated", "replicated"]),
        ("level == 2", 0.002, ["partly", "partly"]),
        ("dataset == 'concepts'", 0.002, ["not replicated", "not replicated"]),
        ("k == 0", 0.1, ["too few runs to say"] * 2),  # Not significant, but not shown to be no worse.
    ],
)
def test_accuracy_is_judged_on_paired_intervals(loses, noise, expected):
    rows = cells(20)
    multiscale, hard_split = rows["approach"] == "multiscale", 0.01 * rows["run"]
    swing = noise * (-1) ** rows["run"] * multiscale
    accuracy = 0.8 - hard_split - 0.03 * (multiscale & rows.eval(loses)) + swing
    assert verdicts((6, 7), classify=rows.assign(accuracy=accuracy)) == expected


def imf_runs(extra_size, extra_snr):
    """All variants lie on one curve of SNR against size, until flooradapt and roundadapt are moved."""
    rows = grid(
        6, image=["a"], rank=(10, 20, 30), method=("roundrand", "roundadapt", "floorrand", "flooradapt")
    )
    lift = rows["method"].map({"roundadapt": 0.5, "flooradapt": 1}).fillna(0)
    snr = 10 * np.log10(rows["rank"]) + extra_snr * lift + rows["noise"] / 100
    return rows.assign(size_kb=rows["rank"] * extra_size**lift, snr_db=snr)


def test_variants_are_compared_at_equal_size():
    assert verdicts((10, 11), compress=imf_runs(1.0, 0.5)) == ["replicated"] * 2
    assert verdicts((10, 11), compress=imf_runs(1.3, 0.5)) == ["not replicated"] * 2


def test_the_paper_passes_on_its_own_tables_and_is_quoted_rightly():
    rows = pd.concat(read_published(f"{image}-imf").assign(image=image) for image in ("barbara", "peppers"))
    size, snr = (
        rows.pivot(index=["image", "rank"], columns="method", values=key) for key in ("size_kb", "snr_db")
    )
    rows = rows.join(size["nmf-gzip"].rename("gzip_kb"), on=["image", "rank"]).assign(values=1)
    assert verdicts((8, 9), compress=rows) == ["replicated"] * 2

    loss = snr["nmf"] - snr["flooradapt"]
    assert f"{loss.min():.1f} to {loss.max():.1f}" in CLAIMS[9].paper
    helped = (snr["roundadapt"] > snr["roundrand"]).sum() + (snr["flooradapt"] > snr["floorrand"]).sum()
    assert f"{helped} of 44" in CLAIMS[10].paper
    errors = pd.concat(read_published(f"{name}-errors") for name in ("concepts", "faces")).query(
        "init == 'random'"
    )
    ratio = (
        errors.query("approach == 'multiscale'")["mean"].to_numpy()
        / errors.query("approach == 'standard'")["mean"]
    )
    assert f"{ratio.min():.2f} to {ratio.max():.2f}" in CLAIMS[5].paper
