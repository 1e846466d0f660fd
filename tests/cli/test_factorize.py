import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import nmfx
from nmfx.errors import InputError
from nmfx.io import matrices
from nmfx.io.labelled import Labels


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return pd.read_csv(nmfx.sample("matrix", "A.csv"), index_col=0)


def error_of(path, A):
    fit = nmfx.load_fit(path)
    return np.linalg.norm(A - fit.W @ fit.H) / np.linalg.norm(A)


def files(folder="."):
    return sorted(path.name for path in Path(folder).iterdir() if not path.name.startswith(".nmfx"))


def test_a_folder_gets_labelled_tables_that_multiply_back(run, table):
    run("factorize", "A.csv", "-k", 4, "--out", "fit")
    product = pd.read_csv("fit/W.csv", index_col=0) @ pd.read_csv("fit/H.csv", index_col=0)
    pd.testing.assert_frame_equal(product, table, atol=0.4, check_names=False)
    assert pd.read_csv("fit/components.csv").share.sum() == pytest.approx(1)
    assert nmfx.load_fit("fit").residual == pytest.approx(np.linalg.norm(product - table))


@pytest.mark.parametrize(
    ("holes", "options", "warning"),
    [
        (0, {}, ""),
        (0, {"l1_H": 0.1}, "Penalize both"),
        (0, {"l1_H": 1e6, "l1_W": 1e6}, "removed 4 of 4"),
        (0.9, {}, "too few"),
    ],
)
def test_a_fit_that_would_mislead_comes_with_a_warning(table, caplog, holes, options, warning):
    np.save("A.npy", table.mask(np.random.default_rng(0).random(table.shape) < holes))
    nmfx.factorize_file("A.npy", 4, **options)
    warnings = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert [warning in message for message in warnings] == [True] * bool(warning)


def test_an_empty_cell_is_filled_in_and_not_fitted_as_zero(run, table):
    holes = np.random.default_rng(0).random(table.shape) < 0.2
    table.mask(holes).to_csv("holes.csv")
    run("factorize", "holes.csv", "-k", 4, "--out", "fit.npz")
    assert error_of("fit.npz", table.to_numpy()) < 0.04


def test_auto_finds_the_planted_rank_and_a_rerun_leaves_nothing_stale(run):
    result = run("factorize", "A.csv", "-k", "auto", "--restarts", 3, "--out", "fit", "--plot")
    fit = nmfx.load_fit("fit")
    assert fit.W.shape == (90, 4)
    assert fit.stability.min() > 0.9
    assert "stability" in result.stdout
    assert {"errors.png", "parts.png", "ranks.png", "ranks.csv"} < set(files("fit"))
    Path("fit/notes.txt").touch()
    run("factorize", "A.csv", "-k", 2, "--out", "fit")
    assert files("fit") == ["H.csv", "W.csv", "components.csv", "fit.npz", "notes.txt"]


def test_options_reach_the_solver_from_a_config_too(run, table):
    Path("c.yaml").write_text(
        "k: 3\nl1_h: 2\nl2-w: 1e-1\nsolver: HALS\nmax_iter: 7\ntol: 0\nseed: 5\ninit: random"
    )
    run("factorize", "A.csv", "--config", "c.yaml", "--out", "fit.npz")
    options = {"solver": "hals", "init": "random", "max_iter": 7, "tol": 0, "seed": 5}
    expected, fit = nmfx.factorize(table.to_numpy(), 3, l1_H=2, l2_W=0.1, **options), nmfx.load_fit("fit.npz")
    assert_allclose(fit.H, expected.H, atol=1e-9)
    assert fit.settings == {"loss": "frobenius", "l1_H": 2, "l2_W": 0.1}


def test_sparse_and_mapped_files_fit_as_dense_ones_do(run, table, monkeypatch):
    monkeypatch.setattr(matrices, "MAP_ABOVE_BYTES", 0)
    sparse.save_npz("A.npz", sparse.csr_array(table))
    np.save("A.npy", table)
    for source in ("A.npz", "A.npy"):
        run("factorize", source, "-k", 4, "--out", "fit.npz")
        assert error_of("fit.npz", table.to_numpy()) < 0.027


def test_new_columns_and_new_rows_are_matched_by_label(run, table):
    fit = nmfx.factorize_file("A.csv", 4, out="fit.npz", tol=1e-9)
    table.iloc[::-1, :5].to_csv("columns.csv")
    table.iloc[:7, ::-1].to_csv("rows.csv")
    run("factorize", "columns.csv", "--project", "fit.npz", "--out", "columns.npz")
    run("factorize", "rows.csv", "--project", "fit.npz", "--out", "rows.npz")
    columns, rows = nmfx.load_fit("columns.npz"), nmfx.load_fit("rows.npz")
    assert_array_equal(columns.W, fit.W)
    assert_allclose(columns.H, fit.H[:, :5], atol=0.02)
    assert_allclose(rows.W, fit.W[:7], atol=1e-3)
    assert rows.labels == Labels(list(table.index[:7]), list(table.columns))
    table.iloc[1:, :5].to_csv("short.csv")
    result = run("factorize", "short.csv", "--project", "fit.npz", "--out", "x.npz", code=2)
    assert "short.csv: it lacks the fit's rows 400 nm" in result.stderr


def test_projection_keeps_the_penalties_of_the_fit(table):
    fit = nmfx.factorize_file("A.csv", 4, out="fit.npz", l2_W=3, l2_H=3, tol=1e-10)
    assert_allclose(nmfx.factorize_file("A.csv", project="fit.npz").H, fit.H, atol=0.01)
    assert_allclose(nmfx.factorize_file("A.csv", project="fit.npz", keep="H").W, fit.W, atol=0.01)


def test_an_imf_fit_is_small_keeps_its_labels_and_takes_new_data(run, table):
    for name in ("fit.npz", "fit.imf"):
        run("factorize", "A.csv", "-k", 4, "--out", name)
    assert Path("fit.imf").stat().st_size < Path("fit.npz").stat().st_size / 4
    assert error_of("fit.imf", table) <= error_of("fit.npz", table) * 10 ** (1 / 20) + 1e-9
    assert nmfx.load_fit("fit.imf").labels == nmfx.load_fit("fit.npz").labels
    run("factorize", "A.csv", "--project", "fit.imf", "--out", "new.npz")
    assert error_of("new.npz", table) <= error_of("fit.imf", table)


def test_pictures_keep_their_shape_and_are_drawn_beside_the_fit(run):
    nmfx.sample("faces", "faces")
    run("factorize", "faces/view1", "-k", 3, "--size", "16x12", "--out", "fit.npz", "--plot")
    assert files() == ["A.csv", "faces", "fit.npz", "fit.npz.errors.png", "fit.npz.parts.png"]
    new = nmfx.factorize_file("faces/view2", project="fit.npz")
    assert (new.labels.image_shape, new.W.shape, new.H.shape) == ((16, 12), (192, 3), (3, 24))


def test_labels_stay_text_in_tables_and_plots(run):
    Path("odd.csv").write_text("x,=1+1,$\\frac$\n@p,1,2\n漢,3,1\n", encoding="utf-8")
    run("factorize", "odd.csv", "-k", 1, "--out", "fit", "--plot")
    assert Path("fit/H.csv").read_text().startswith("component,'=1+1,$\\frac$\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("A.csv --out fit", "-k auto"),
        ("A.csv -k two --out fit", "'two' is neither"),
        ("A.csv -k 41 --out fit", "A.csv: "),
        ("A.csv -k 2 --out A.csv", "cannot be saved as A.csv"),
        ("B.npz -k 2 --out B.npz", "B.npz is an input"),
        ("B.npz -k 2 --out fit", "B.npz: A[1, 0]"),
        ("A.csv -k 2 --out mine", "W.csv, which `nmfx factorize` did"),
        ("A.csv -k 2 --size 3x3 --out fit", "Leave out --size"),
        ("A.csv -k 2 --variable X --out fit", "Leave out --variable"),
        ("A.csv --project mine --out fit", "mine holds no fit.npz"),
        ("A.csv -k 2 --keep W --out fit", "--project"),
        ("A.csv -k 2 --project B.npz --out fit", "Leave out: rank"),
        ("A.csv --project B.npz --out fit", "B.npz is not an nmfx fit"),
    ],
)
def test_a_refusal_changes_nothing(run, arguments, message):
    np.savez("B.npz", [[1, 2], [-3, 4]])
    Path("mine").mkdir()
    Path("mine/W.csv").write_text("mine")
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    assert message in run("factorize", *arguments.split(), code=2).stderr
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


def test_a_fit_from_python_is_saved_exactly(table):
    fit = nmfx.factorize(table.to_numpy(), 2)
    nmfx.save_fit(fit, "fit.npz")
    assert_array_equal(nmfx.load_fit("fit.npz").H, fit.H)
    with pytest.raises(InputError, match="Pass it as `A`"):
        nmfx.save_fit(fit, "fit.imf")


def test_format_1_opens_and_a_damaged_fit_does_not():
    stored = Path(__file__).with_name("fit-1.npz")
    fit = nmfx.load_fit(stored)
    assert_allclose(fit.W @ fit.H, [[1, 2], [2, 4], [3, 6]])
    assert (fit.labels, fit.settings) == (Labels(["p", "q", "r"], ["a", "b"]), {"loss": "frobenius"})
    np.savez("damaged.npz", **(dict(np.load(stored)) | {"W": np.ones((2, 1))}))
    with pytest.raises(InputError, match=r"damaged\.npz is a damaged fit"):
        nmfx.load_fit("damaged.npz")


def test_slow_libraries_stay_off_the_path():
    script = "import sys, nmfx; nmfx.factorize_file('A.csv', 2, out='fit'); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"pandas", "sklearn", "matplotlib", "PIL"} & set(modules.split())
