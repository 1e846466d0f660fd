import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import nmfx.report
from nmfx.report.latex import escape
from nmfx.report.results import Runs
from nmfx.report.table import seconds
from tests.studies import Tiny, write_classes

PRINTED = Path(nmfx.report.__path__[0], "printed")
AWKWARD = "=<script>_%&#\\ $x^ [é中]/../a"


@pytest.fixture(scope="module")
def whole(tmp_path_factory, run):
    """Every table, with a stand-in data set and one of the user's own under an awkward name."""
    study = Tiny(tmp_path_factory.mktemp("whole"), run)
    write_classes(study.root / "odd", ["=1+1", "$\\frac{$ 中"])
    study.write(
        datasets={
            "faces": {"source": "images", "ranks": [2, 3], "origin": "stand-in"},
            AWKWARD: {"source": "odd", "ranks": 2},
        },
        method={"levels": [1, 2]},
        sweep={"runs": 3},
        classify={"runs": 5},
        compress={"images": {"barbara": "images/a/1.png"}, "ranks": [2, 3], "runs": 2, "iterations": 10},
    )
    study.result = study("replicate")
    return study


def test_tables_have_the_published_names_and_columns(whole):
    for file in [*PRINTED.glob("faces-*.csv"), PRINTED / "barbara-imf.csv"]:
        assert list(whole.table(file.stem).columns) == list(pd.read_csv(file).columns)
        assert "\\toprule" in (whole.out / "tables" / f"{file.stem}.tex").read_text()
    assert list(whole.table("barbara-imf")["method"][:6]) == list(
        pd.read_csv(PRINTED / "barbara-imf.csv")["method"][:6]
    )


def test_a_row_of_times_follows_from_the_runs(whole):
    runs = whole.runs().query(
        "dataset == 'faces' and protocol == 'stopConverged' and init == 'random' and k == 3 and level == 1"
    )
    standard, multiscale = (runs.query(f"approach == '{a}'")["seconds"] for a in ("standard", "multiscale"))
    row = whole.table("faces-stopConverged-times").iloc[1]
    p = stats.mannwhitneyu(standard, multiscale, method="exact").pvalue
    assert row[["standard_mean", "multiscale_std", "p_value"]].tolist() == pytest.approx(
        [standard.mean(), multiscale.std(), p]
    )
    assert row["faster"] == ("yes" if p < 0.05 and multiscale.mean() < standard.mean() else "no")
    test = whole.table("tests").query("table == 'faces-stopConverged-times'").iloc[1]
    assert test["speedup_ci_low"] < standard.mean() / multiscale.mean() < test["speedup_ci_high"]
    assert (test["n_a"], test["p_holm"] >= p - 1e-12) == (6, True)


def test_errors_are_pooled_over_all_iterations(whole):
    finals = whole.runs().query("dataset == 'faces' and protocol == 'errors' and approach == 'standard'")[
        "error"
    ]
    assert whole.table("faces-errors").iloc[0]["max"] > 2 * finals.max()


def test_every_claim_has_a_verdict(whole):
    claims = pd.read_csv(whole.out / "claims.csv", index_col="claim")
    assert list(claims.index) == list(range(1, 17))
    assert set(claims["verdict"][[3, 4, 10, 12]]) == {"too few runs to say"}
    assert claims["statement"][16] in whole.result.stdout


def test_the_page_stands_alone_and_says_what_the_data_are(whole):
    page = (whole.out / "report.html").read_text()
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "a stand-in for the paper" in page
    assert (
        page.count("Published: ") == 8
    )  # Not for the user's data set, nor for a picture that is only named barbara.
    assert "30.70" not in page  # The paper's seconds.


def test_names_stay_text(whole):
    assert "<script>" not in (whole.out / "report.html").read_text()
    assert "'" + AWKWARD in set(whole.runs()["dataset"])
    assert {path.name for path in whole.root.iterdir()} == {"images", "odd", "out", "study.yaml"}
    assert len(list((whole.out / "tables").glob("*-accuracy.csv"))) == 2
    assert escape("a_b\\x%é") == r"a\_b\textbackslash{}x\%\'{e}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_appendix_compiles(whole, tmp_path):
    command = [
        "pdflatex",
        "-halt-on-error",
        "-interaction=nonstopmode",
        f"-output-directory={tmp_path}",
        "report.tex",
    ]
    result = subprocess.run(command, cwd=whole.out, capture_output=True, errors="replace")
    assert result.returncode == 0, result.stdout[-2000:]


def test_a_call_with_nothing_to_do_rewrites_nothing(whole):
    written = (whole.out / "report.html").stat().st_mtime_ns
    assert whole("replicate").stdout == whole.result.stdout
    assert (whole.out / "report.html").stat().st_mtime_ns == written


def test_check_passes_on_itself_and_names_what_drifted(whole, run, tmp_path):
    run("check", whole.out, "--against", whole.out, "--speedups")
    tables = shutil.copytree(whole.out / "tables", tmp_path / "tables")
    (tables / "faces-errors.csv").unlink()
    sizes, times = whole.table("barbara-imf"), whole.table("faces-stopStandard-times")
    sizes.loc[0, "snr_db"] += 1
    sizes.loc[2, "size_kb"] = np.nan
    sizes.drop(1).to_csv(tables / "barbara-imf.csv", index=False)
    times.assign(standard_mean=3 * times["standard_mean"]).to_csv(
        tables / "faces-stopStandard-times.csv", index=False
    )
    lines = run("check", tmp_path, "--against", whole.out, code=1).stdout.splitlines()
    expected = [
        "method=roundrand snr_db is",
        "method=roundadapt is missing",
        "size_kb is missing",
        "the table is missing",
        "4 drifted",
    ]
    assert all(part in line for part, line in zip(expected, lines, strict=True))
    assert "speedup is" in run("check", tmp_path, "--against", whole.out, "--speedups", code=1).stdout


def test_check_needs_a_baseline_with_tables(whole, run, tmp_path):
    assert "no tables" in run("check", whole.out, "--against", tmp_path, code=2).stderr


def test_claims_outside_the_config_are_not_tested(study):
    study("replicate", "sweep=null")
    claims = pd.read_csv(study.out / "claims.csv", index_col="claim")
    assert set(claims.drop(6)["verdict"]) == {"not tested"}


def test_stats_without_runs_says_what_to_do(study):
    assert "no runs of this config" in study("stats", code=2).stderr


def test_two_solvers_stand_side_by_side(study):
    both = ("method.solvers=[als, hals]", "method.levels=[1, 2]", "sweep.protocols=stopConverged")
    study("sweep", *both)
    study("stats", *both)
    assert not study.table("toy-stopConverged-iterations").equals(
        study.table("toy-stopConverged-iterations-hals")
    )
    solvers, levels = study.table("toy-stopConverged-solvers"), study.table("toy-stopConverged-levels")
    best = solvers.groupby(["solver", "init"])["speedup"].max()
    assert levels.set_index(["solver", "init"])["speedup"].to_dict() == best.to_dict()


@pytest.mark.parametrize(("slow_share", "unstable"), [(0.05, False), (0.3, True)])
def test_unsteady_timings_are_said(slow_share, unstable):
    same = dict.fromkeys(
        "dataset class solver level k init approach iterations small_iterations machine".split(), "x"
    )
    rows = pd.DataFrame(same | {"seconds": np.where(np.arange(100) < 100 * slow_share, 2.0, 1.0)})
    assert any("unstable" in note for note in Runs(rows, rows).timing_notes()) == unstable


def test_a_time_shows_three_significant_digits():
    assert [seconds(value) for value in (22.123, 7.012, 0.04567, 0.0)] == ["22.12", "7.01", "0.0457", "0.00"]


@pytest.mark.parametrize("methods", [["flooradapt", "codec"], ["codec"]])
def test_the_codecs_meet_the_snr_of_flooradapt(study, methods):
    study.write(
        compress={
            "images": {"p": "images/a/1.png"},
            "ranks": 2,
            "runs": 1,
            "iterations": 30,
            "methods": methods,
        }
    )
    study("replicate")
    codecs = study.table("p-codecs")
    assert list(codecs["method"]) == ["codec", "jpeg", "webp", "avif"]
    if "flooradapt" in methods:
        ((size, snr),) = study.table("p-imf")[["size_kb", "snr_db"]].to_numpy()
        assert (codecs["snr_db"] > snr - 1e-6).all()
        assert codecs["size_kb"][0] < size
