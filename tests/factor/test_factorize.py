import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import kl_div

import nmfx
from nmfx.factor.solvers import SOLVERS
from tests.oracles.planted import distance_to_parts, planted, relative_error, with_gaps

METHODS = [{"loss": loss, "solver": solver} for loss in SOLVERS for solver in SOLVERS[loss]]
MODERN = [method for method in METHODS if method["solver"] != "als"]
A = planted(60, 40, 4, noise=0.05)[0]
A.flags.writeable = False


def each(methods):
    return pytest.mark.parametrize("method", methods, ids=lambda method: "-".join(method.values()))


@each(MODERN)
@pytest.mark.parametrize("init", ["auto", "nndsvd", "random", "qrcolpivot"])
def test_planted_parts_come_back_scaled_and_in_order(method, init):
    A, W, _ = planted(60, 40, 4)
    fit = nmfx.factorize(A, 4, init=init, tol=1e-6, **method)
    assert distance_to_parts(W, fit.W) < 0.01
    assert min(fit.W.min(), fit.H.min()) >= 0
    np.testing.assert_allclose(np.linalg.norm(fit.W, axis=0), 1)
    assert (np.diff(np.linalg.norm(fit.H, axis=1)) <= 0).all()


@each(MODERN)
def test_the_error_falls_and_its_last_value_is_that_of_the_factors(method):
    fit = nmfx.factorize(A, 6, max_iter=80, tol=0, **method)
    divergence = kl_div(A, fit.W @ fit.H).sum() / A.sum()
    assert fit.errors[-1] == pytest.approx(
        divergence if method["loss"] == "kl" else relative_error(A, fit.W, fit.H)
    )
    assert (np.diff(fit.errors) <= 1e-15).all()
    assert (fit.iterations, fit.outcome) == (80, "hit_cap")


def test_tol_is_the_relative_change_of_the_error():
    loose, tight = (nmfx.factorize(A, 6, tol=tol) for tol in (1e-2, 1e-5))
    assert (loose.outcome, tight.outcome) == ("converged", "converged")
    assert 1e-5 < 1 - loose.errors[-1] / loose.errors[-2] <= 1e-2
    assert 1 - tight.errors[-1] / tight.errors[-2] <= 1e-5


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("transposed", [False, True])
def test_separable_factors_come_back_to_near_the_precision_of_the_type(dtype, transposed):
    rng = np.random.default_rng(0)
    W, H = rng.random((400, 8)), rng.permutation(np.vstack([np.eye(8), rng.random((292, 8))])).T
    A = (W @ H).astype(dtype)
    fit = nmfx.factorize(A.T if transposed else A, 8, tol=1e-12)
    assert fit.W.dtype == fit.H.dtype == dtype
    assert distance_to_parts(W, fit.H.T if transposed else fit.W) < 500 * np.finfo(dtype).eps


@pytest.mark.parametrize("options", [{}, {"image_shape": (30, 40)}, {"init": "random"}, {"solver": "hals"}])
def test_a_matrix_that_is_worth_sketching_is_fitted_as_well_as_its_svd_allows(options):
    A = planted(1200, 150, 5, noise=0.2)[0]
    values = np.linalg.svd(A, compute_uv=False)
    fit = nmfx.factorize(A, 5, **options)
    assert fit.W.dtype == np.float64
    assert relative_error(A, fit.W, fit.H) < 1.005 * np.linalg.norm(values[5:]) / np.linalg.norm(values)


@each(METHODS)
@pytest.mark.parametrize("form", [np.asfortranarray, lambda A: A.astype(">i2"), np.ndarray.tolist])
def test_the_form_of_a_dense_array_changes_nothing(method, form):
    counts = np.rint(100 * A)
    expected, fit = (nmfx.factorize(X, 3, **method) for X in (counts, form(counts)))
    np.testing.assert_array_equal(fit.W, expected.W)
    np.testing.assert_array_equal(fit.H, expected.H)


@each(MODERN)
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_sparse_equals_dense(method, form, gaps):
    dense = with_gaps(A * (A > 0.3), gaps)
    expected, fit = (nmfx.factorize(X, 3, max_iter=10, tol=0, **method) for X in (dense, form(dense)))
    np.testing.assert_allclose(fit.W @ fit.H, expected.W @ expected.H, atol=1e-7)


def test_repeated_sparse_entries_add_up_and_the_input_is_not_changed():
    X = sparse.csr_array((np.array([2.0, 1, 4, 2, 10]), [1, 0, 1, 0, 1], [0, 3, 5]))
    fit = nmfx.factorize(X, 2)
    np.testing.assert_allclose(fit.W @ fit.H, [[1, 6], [2, 10]], atol=1e-6)
    assert (X.data.tolist(), X.indices.tolist()) == ([2, 1, 4, 2, 10], [1, 0, 1, 0, 1])


def peak_bytes(A, rank, loss):
    nmfx.factorize(A, rank, loss=loss, max_iter=1)
    tracemalloc.start()
    fit = nmfx.factorize(A, rank, loss=loss, max_iter=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak - fit.W.nbytes - fit.H.nbytes


@pytest.mark.parametrize("loss", SOLVERS)
def test_a_sparse_matrix_never_becomes_dense(loss):
    X = sparse.random_array((5000, 5000), density=0.01, format="csr", rng=0)
    assert peak_bytes(X, 5, loss) < 2.5 * 8 * X.nnz


@pytest.mark.parametrize("gaps", [0, 0.5, 0.85])
@pytest.mark.parametrize("loss", SOLVERS)
def test_peak_memory_is_bounded_by_the_float32_size(loss, gaps):
    X = with_gaps(planted(1000, 500, 5, noise=0.1)[0], gaps)
    assert peak_bytes(X, 5, loss) < 2.5 * 4 * X.size


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("loss", SOLVERS)
def test_a_memory_map_is_read_in_passes(tmp_path, loss, order):
    X = np.asarray(50 * planted(2000, 1200, 3, noise=0.1)[0], np.uint8, order=order)
    np.save(tmp_path / "A.npy", X)
    mapped = np.load(tmp_path / "A.npy", mmap_mode="r")
    expected, fit = (nmfx.factorize(Y, 3, loss=loss) for Y in (X, mapped))
    assert fit.errors[-1] == pytest.approx(expected.errors[-1], rel=1e-3)
    assert peak_bytes(mapped, 3, loss) < X.size


@each(MODERN)
def test_missing_values_are_predicted_and_not_taken_as_zero(method):
    whole = planted(80, 60, 3)[0]
    fit = nmfx.factorize(with_gaps(whole, 0.5), 3, **method)
    assert relative_error(whole, fit.W, fit.H) < 0.02


@pytest.mark.parametrize("loss", SOLVERS)
def test_a_twentieth_of_the_entries_is_enough_to_predict_the_rest(loss):
    rng = np.random.default_rng(0)
    whole = rng.gamma(0.5, 1, (600, 4)) @ rng.gamma(0.5, 1, (4, 500))
    fit = nmfx.factorize(with_gaps(whole, 0.95, seed=1), 4, loss=loss)
    assert relative_error(whole, fit.W, fit.H) < 0.02


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_kl_is_not_misled_by_a_few_heavy_rows(form):
    rng = np.random.default_rng(0)
    means = 5 * rng.gamma(0.3, 1, (600, 10)) @ rng.gamma(0.5, 1, (10, 100))
    means[:5] *= 1000
    counts = rng.poisson(means)
    fit = nmfx.factorize(form(counts), 10, loss="kl")
    assert kl_div(counts, fit.W @ fit.H).sum() < kl_div(counts, means).sum()


def test_the_missing_values_of_a_table_of_integers_are_missing():
    X = with_gaps(np.rint(100 * A), 0.1)
    expected, fit = (nmfx.factorize(Y, 3) for Y in (X, pd.DataFrame(X).astype("Int64")))
    np.testing.assert_array_equal(fit.W, expected.W)


def test_masked_entries_are_missing():
    X = with_gaps(A, 0.2)
    masked = np.ma.array(np.nan_to_num(X, nan=-1), mask=np.isnan(X))
    fit = nmfx.factorize(masked, 3)
    np.testing.assert_array_equal(fit.W, nmfx.factorize(X, 3).W)
    assert fit.errors[-1] == pytest.approx(relative_error(X, fit.W, fit.H))


@pytest.mark.parametrize("scale", [1, 1e12])
def test_a_penalized_fit_meets_the_conditions_for_a_minimum(scale):
    X, unit = scale * A, scale**1.5
    l1_W, l1_H, l2_W, l2_H = 0.3 * unit, 0.1 * unit, 0.2 * scale, 0.5 * scale
    fit = nmfx.factorize(X, 4, l1_W=l1_W, l1_H=l1_H, l2_W=l2_W, l2_H=l2_H, tol=1e-13, max_iter=3000)
    W, H, R = fit.W, fit.H, fit.W @ fit.H - X
    for factor, slope in [(W, R @ H.T + l1_W + l2_W * W), (H, W.T @ R + l1_H + l2_H * H)]:
        assert np.abs(slope[factor > 0]).max() < 1e-4 * unit
        assert slope[factor == 0].min() > -1e-4 * unit
    penalty = 2 * l1_W * W.sum() + 2 * l1_H * H.sum() + l2_W * np.sum(W**2) + l2_H * np.sum(H**2)
    assert fit.errors[-1] ** 2 == pytest.approx((np.sum(R**2) + penalty) / np.sum(X**2))


def test_a_dead_component_is_revived():
    rng = np.random.default_rng(0)
    W0, H0 = rng.random((60, 4)), rng.random((4, 40))
    W0[:, 1:3], H0[1:3] = 0, 0
    assert nmfx.factorize(A, 4, W0=W0, H0=H0).errors[-1] < 1.01 * nmfx.factorize(A, 4).errors[-1]


@pytest.mark.parametrize("scale", [1, 1e18, 1e-18])
def test_a_fit_goes_on_from_where_another_stopped(scale):
    X = (scale * A).astype(np.float32)
    first = nmfx.factorize(X, 6, max_iter=20)
    assert nmfx.factorize(X, 6, W0=first.W, H0=first.H, max_iter=1).errors[0] < first.errors[-1]


@each(METHODS)
@pytest.mark.parametrize(("dtype", "scale"), [("f4", 1e18), ("f4", 1e-18), ("f8", 1e250), ("f8", 1e-250)])
def test_extreme_values_are_fitted_as_well_as_ordinary_ones(method, dtype, scale):
    ordinary, fit = (nmfx.factorize((s * A).astype(dtype), 4, **method) for s in (1, scale))
    expected = relative_error(A, ordinary.W, ordinary.H)
    assert relative_error(A, fit.W, fit.H.astype(np.float64) / scale) == pytest.approx(expected, rel=0.01)


def test_a_component_that_fades_below_the_range_of_the_type_does_not_spoil_the_others():
    X = np.kron(np.diag(10.0 ** np.arange(6)), np.ones((80, 60)))
    fit = nmfx.factorize(X, 6)
    assert relative_error(X, fit.W, fit.H) < 1e-4


@pytest.mark.parametrize("loss", SOLVERS)
def test_parts_on_a_baseline_are_fitted_down_to_the_noise(loss):
    rng = np.random.default_rng(0)
    clean = 3 + rng.random((100, 3)) @ rng.random((3, 80))
    X = clean + rng.normal(0, 0.003, clean.shape)
    fit = nmfx.factorize(X, 4, loss=loss)
    assert np.linalg.norm(X - fit.W @ fit.H) < 1.5 * np.linalg.norm(X - clean)


def test_a_penalized_kl_fit_splits_the_scale_so_that_both_penalties_are_equal():
    fit = nmfx.factorize(A, 4, loss="kl", l1_W=1e-3, l1_H=1e-5)
    np.testing.assert_allclose(1e-3 * fit.W.sum(axis=0), 1e-5 * fit.H.sum(axis=1), rtol=0.2)


DEGENERATE = {
    "zeros": (np.zeros((6, 5)), 3),
    "a zero row and column": (np.pad(A[:5, :4], [(0, 1), (1, 0)]), 4),
    "one entry": (np.ones((1, 1)), 1),
    "one row": (A[:1], 1),
    "full rank": (A[:, :5], 5),
    "rank above the matrix's": (np.ones((7, 6)), 3),
}


@each(METHODS)
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_matrices_give_finite_factors_and_a_named_outcome(method, case):
    X, rank = DEGENERATE[case]
    fit = nmfx.factorize(X, rank, **method)
    assert fit.outcome in ("converged", "hit_cap")
    assert all(np.isfinite(values).all() for values in (fit.W, fit.H, fit.errors))
    if method["solver"] == "auto":
        np.testing.assert_allclose(fit.W @ fit.H, X, atol=0.01)


def test_the_seed_decides_the_result():
    first, again, other = (nmfx.factorize(A, 6, init="random", seed=seed).W for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def changed(value):
    X = with_gaps(A, 0.1)
    X[7, 3] = value
    return X


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (changed(-2), {}, r"A\[7, 3\] is negative"),
        (changed(-np.inf), {"solver": "als"}, r"A\[7, 3\] is negative"),
        (sparse.csc_array(changed(-2)), {}, r"A\[7, 3\] is negative"),
        (changed(np.inf), {}, r"A\[7, 3\] is infinite"),
        (changed(1e305), {}, r"A\[7, 3\] is above the limit"),
        (np.full((3, 3), np.nan), {}, "Every entry"),
        (np.ones(5), {}, "shape is"),
        (np.ones((0, 5)), {}, "shape is"),
        (A + 0j, {}, "real numbers"),
        ([["a", "b"], ["c", "d"]], {}, "real numbers"),
        ([[1, 2], [3]], {}, "not a matrix"),
        (A, {"rank": 41}, "at most 40"),
        (A, {"rank": 0}, "whole number"),
        (A, {"rank": 2.5}, "whole number"),
        (A, {"rank": True}, "whole number"),
        (A, {"max_iter": 0}, "max_iter"),
        (A, {"tol": np.nan}, "tol"),
        (A, {"l1_H": -1}, "l1_H"),
        (A, {"seed": -1}, "seed"),
        (A, {"solver": "halls"}, "Did you mean 'hals'"),
        (A, {"solver": "hals", "loss": "kl"}, "no kl solver"),
        (A, {"solver": "als", "init": "nndsvd"}, "no als start"),
        (A, {"W0": np.ones((60, 3))}, r"call for \(60, 2\)"),
        (A, {"H0": -np.ones((2, 40))}, r"H0\[0, 0\] is negative"),
        (A, {"H0": with_gaps(np.ones((2, 40)), 0.5)}, "H0 holds NaN"),
        (A, {"image_shape": (8, 8)}, "60 rows"),
        (changed(1), {"solver": "als"}, "missing value"),
        (sparse.csr_array(A), {"solver": "als"}, "sparse"),
    ],
)
def test_bad_input_is_refused_with_its_cause(X, options, message):
    with pytest.raises(nmfx.InputError, match=message):
        nmfx.factorize(X, **{"rank": 2} | options)


def test_slow_imports_stay_off_its_path():
    script = "import sys, nmfx; nmfx.factorize([[1, 2], [3, 4]], 1); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"sklearn", "matplotlib", "pandas"} & set(modules.split())
