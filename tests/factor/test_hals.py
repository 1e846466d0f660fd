"""The parts of HALS: its sweep, the forms of A, the sketch, the stop rule, and its form for studies."""

import numpy as np
import pytest
from scipy import sparse

from nmfx.factor.hals_kernels import descend
from nmfx.factor.loop import iterate, never
from nmfx.factor.matrix import Dense, Sketch, Tiled
from nmfx.factor.settled import Settled
from nmfx.factor.sketch import sketch
from nmfx.factor.solvers import STUDY_SOLVERS
from nmfx.factor.sparse_matrix import Sparse
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import Start
from nmfx.factor.svd_starts import pivot_start
from tests.oracles import brezeale
from tests.oracles.planted import planted, with_gaps

FORMS = {
    "dense": Dense,
    "tiled": lambda A: Tiled(4 * A, A.dtype, 4.0, has_missing=True),
    "tiled by columns": lambda A: Tiled(np.asfortranarray(A), A.dtype, has_missing=True),
    "sparse": lambda A: Sparse(sparse.csr_array(A), has_missing=True),
}


@pytest.mark.parametrize("columns", [1, 64, 150])
def test_sweeps_agree_with_the_textbook_update(columns):
    rng = np.random.default_rng(0)
    A, W, H = rng.random((30, columns)), rng.random((30, 5)), rng.random((5, columns))
    expected = H.copy()
    for j in 3 * list(range(5)):
        rest = A - W @ expected + np.outer(W[:, j], expected[j])
        expected[j] = np.maximum(W[:, j] @ rest, 0) / (W[:, j] @ W[:, j])
    descend(H, W.T @ W, W.T @ A, 3)
    np.testing.assert_allclose(H, expected, atol=1e-12)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("shape", "density"), [((70, 1100), 1), ((1100, 70), 1), ((400, 500), 0.01)])
def test_each_form_gives_the_products_and_the_residual(form, shape, density):
    rng = np.random.default_rng(0)
    A = rng.random(shape) * (rng.random(shape) < density)
    A = A if form == "dense" else with_gaps(A, density / 5)
    Wt, H = rng.random((35, shape[0])), rng.random((35, shape[1]))
    matrix, filled = FORMS[form](A), np.where(np.isnan(A), Wt.T @ H, A)
    matrix.impute(Wt, H)
    np.testing.assert_allclose(matrix.left(Wt), Wt @ filled)
    np.testing.assert_allclose(matrix.right(H), H @ filled.T)
    assert matrix.square == pytest.approx(np.nansum(A**2))
    assert matrix.residual(Wt, H) == pytest.approx(np.nansum((A - Wt.T @ H) ** 2))


@pytest.mark.parametrize("shape", [(200, 60), (60, 200)])
def test_a_sketch_holds_the_leading_singular_values(shape):
    A = planted(*shape, 5, noise=0.01)[0]
    S = sketch(Dense(A), 12, np.random.default_rng(0))
    values = np.linalg.norm(S.U, axis=1) * np.linalg.norm(S.V, axis=1)
    assert isinstance(S, Sketch)
    np.testing.assert_allclose(values[:5], np.linalg.svd(A, compute_uv=False)[:5])


def test_one_small_change_does_not_stop_the_iterations():
    falling = [1.0, 0.9, 0.8, 0.7, 0.6]
    assert Settled(1e-3)([*falling, 0.6]) is None
    assert Settled(1e-3)([*falling, 0.6, 0.5999, 0.5998, 0.5997]) == "converged"
    assert Settled(1e-4)([*falling, 0.6, 0.5999, 0.5998, 0.5997]) is None
    assert Settled(0)([0.6] * 20) is None


def test_by_default_small_gains_end_a_close_fit_only_if_they_are_not_growing():
    gains = np.array([5, 4, 3, 2, 1]) * 1e-7
    assert Settled()(list(1e-3 - gains.cumsum())) == "converged"
    assert Settled()(list(1e-3 - gains[::-1].cumsum())) is None


@pytest.mark.parametrize("shape", [(300, 20), (20, 300)])
@pytest.mark.parametrize("given", ["W", "H"])
def test_in_a_study_it_reports_the_spectral_error_and_keeps_the_start(shape, given):
    A, rng = 255 * planted(*shape, 4, noise=0.05)[0], np.random.default_rng(1)
    X = 255 * rng.random((shape[0], 4) if given == "W" else (4, shape[1]))
    copy = X.copy()
    fit = iterate(STUDY_SOLVERS["hals"](A, Start(**{given: X}), SpectralError(A)), never, 60)
    assert fit.errors[-1] == pytest.approx(np.linalg.norm(A - fit.W @ fit.H, 2) / np.linalg.norm(A, 2))
    assert fit.errors[-1] < 0.03
    np.testing.assert_array_equal(X, copy)


def test_the_pivot_start_takes_the_columns_that_pivoted_qr_picks():
    A, rng = planted(60, 30, 8)[0], np.random.default_rng(0)
    start = pivot_start(sketch(Dense(A), 12, rng), 6, rng)
    np.testing.assert_allclose(start.W, brezeale.qr_columns(A, 6), atol=1e-9)
