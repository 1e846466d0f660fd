import numpy as np
import pytest

import nmfx
from nmfx.factor.als import ALS
from nmfx.factor.pinv import pinv, range_basis
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import Start, qr_start
from tests.oracles import brezeale


def noisy_low_rank(m, n, seed=0):
    rng = np.random.default_rng(seed)
    return 40 * rng.random((m, 6)) @ rng.random((6, n)) + 30 * rng.random((m, n))


def als(A, k, iterations, **start):
    return nmfx.factorize(A, k, solver="als", max_iter=iterations, tol=0, **start)


@pytest.mark.parametrize(("m", "n", "k"), [(3000, 30, 5), (400, 200, 8), (40, 300, 4), (6, 5, 1)])
def test_every_iteration_agrees_with_the_paper(m, n, k):
    A, W0 = noisy_low_rank(m, n), 255 * np.random.default_rng(1).random((m, k))
    W, H, errors = brezeale.als(A, 12, W=W0)
    fit = als(A, k, 12, W0=W0)
    np.testing.assert_allclose(fit.errors, errors, rtol=1e-6)
    np.testing.assert_allclose(fit.W @ fit.H, W @ H, rtol=1e-6, atol=1e-6)
    assert (fit.iterations, fit.outcome) == (12, "hit_cap")


def test_bytes_give_what_floats_give():
    pixels = noisy_low_rank(3000, 30).astype(np.uint8)
    A, start = pixels.astype(float), Start(255 * np.random.default_rng(1).random((3000, 5)))
    solver = ALS(pixels, start, SpectralError(A))
    np.testing.assert_allclose([solver.step() for _ in range(5)], brezeale.als(A, 5, W=start.W)[2], rtol=1e-6)


def test_a_start_from_H_solves_only_for_W_at_first():
    A, H0 = noisy_low_rank(500, 20), np.random.default_rng(1).random((4, 20))
    np.testing.assert_allclose(als(A, 4, 1, H0=H0).H, H0)
    np.testing.assert_allclose(als(A, 4, 5, H0=H0).errors, brezeale.als(A, 5, H=H0)[2], rtol=1e-6)


def test_a_dead_component_stays_exactly_zero():
    A, H0 = noisy_low_rank(500, 20), np.random.default_rng(1).random((4, 20))
    H0[1] = 0
    fit = als(A, 4, 8, H0=H0)
    assert not fit.W[:, 1].any()
    assert not fit.H[1].any()
    np.testing.assert_allclose(fit.errors, brezeale.als(A, 8, H=H0)[2], rtol=1e-6)


@pytest.mark.parametrize("distinct", [1, 3, 8])
def test_duplicate_images_reach_the_error_of_the_paper(distinct):
    A = np.tile(noisy_low_rank(600, distinct), 24 // distinct)
    W0 = 255 * np.random.default_rng(1).random((600, 5))
    fit = als(A, 5, 10, W0=W0)
    assert np.isfinite(fit.W).all()
    assert fit.errors[-1] == pytest.approx(brezeale.als(A, 10, W=W0)[2][-1], abs=1e-5)


def test_dependent_columns_of_W_take_the_shortest_solution():
    A, W0 = noisy_low_rank(600, 20), np.random.default_rng(1).random((600, 4))
    W0[:, 3] = W0[:, 0] + W0[:, 1]
    np.testing.assert_allclose(als(A, 4, 2, W0=W0).errors, brezeale.als(A, 2, W=W0)[2], rtol=1e-6)


def test_it_stops_at_the_first_small_relative_change():
    A, W0 = noisy_low_rank(500, 20), np.random.default_rng(1).random((500, 4))
    errors = brezeale.als(A, 25, W=W0)[2]
    first = 2 + np.flatnonzero(np.abs(np.diff(errors)) <= 0.01 * errors[:-1])[0]
    assert first != 2 + np.flatnonzero(np.abs(np.diff(errors)) <= 0.01)[0]
    fit = nmfx.factorize(A, 4, solver="als", W0=W0)
    assert (fit.iterations, fit.outcome) == (first, "converged")


@pytest.mark.parametrize("noise", [1, 1e-3, 1e-9])
@pytest.mark.parametrize("shape", [(300, 40), (40, 300), (400, 250)])
def test_the_spectral_error_is_accurate_however_small(shape, noise):
    rng = np.random.default_rng(0)
    W, H = rng.random((shape[0], 3)), rng.random((3, shape[1]))
    A = W @ H + noise * rng.random(shape)
    assert SpectralError(A)(W, H) == pytest.approx(np.linalg.norm(A - W @ H, 2) / np.linalg.norm(A, 2), 1e-6)


@pytest.mark.parametrize("shape", [(500, 30), (20, 60)])
def test_the_qr_start_takes_the_columns_that_pivoted_qr_picks(shape):
    A = noisy_low_rank(*shape)
    np.testing.assert_array_equal(qr_start(A, 12, None).W, brezeale.qr_columns(A, 12))


def test_the_qr_start_spans_a_matrix_of_lower_rank():
    A = np.tile(noisy_low_rank(100, 3), 4)
    assert np.linalg.matrix_rank(qr_start(A, 5, None).W) == 3


def test_the_cutoff_is_matlabs():
    X = np.zeros((10_000, 2))
    X[0, 0], X[1, 1] = 1, 1e-13
    assert np.linalg.pinv(X)[1, 1] == pytest.approx(1e13)
    assert pinv(X)[1, 1] == 0
    assert range_basis(X).shape == (10_000, 1)
