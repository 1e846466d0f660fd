"""Choosing among runs, and among ranks."""

import numpy as np
import pytest
from scipy import sparse

import nmfx
from nmfx.factor import rank
from tests.oracles.planted import planted, with_gaps


def test_true_components_are_stable_and_those_that_fit_noise_are_not():
    best = nmfx.best_of(planted(80, 60, 3, noise=0.05)[0], 3, 5)
    noise = nmfx.best_of(np.random.default_rng(0).random((80, 60)), 12, 5)
    assert best.stability.min() > 0.99
    assert noise.stability.mean() < 0.9


def test_the_best_run_is_kept_and_the_first_is_the_default():
    A = np.random.default_rng(0).random((40, 30))
    best = nmfx.best_of(A, 8, 6, seed=3)
    assert best.errors[-1] == best.final_errors.min()
    assert best.final_errors[0] == nmfx.factorize(A, 8, seed=3).errors[-1]
    assert len(set(best.final_errors)) == 6


def test_one_run_has_no_stability():
    with pytest.raises(nmfx.InputError, match="at least 2"):
        nmfx.best_of(np.ones((3, 3)), 1, 1)


@pytest.mark.parametrize(("true", "noise"), [(1, 0), (4, 0), (4, 0.2), (11, 0.05)])
def test_the_planted_rank_is_chosen(true, noise):
    A, rng = planted(120, 90, true)[0], np.random.default_rng(1)
    A *= 1 + noise * rng.uniform(-1, 1, A.shape)
    assert nmfx.choose_rank(A).best == true


@pytest.mark.parametrize(
    "form", [sparse.csr_array, lambda A: with_gaps(A, 0.3), lambda A: (1e18 * A).astype(np.float32)]
)
def test_sparse_incomplete_and_extreme_matrices_are_predicted_too(form):
    assert nmfx.choose_rank(form(planted(60, 50, 3, noise=0.01)[0]), [1, 2, 3]).held_out[-1] < 0.02


@pytest.mark.parametrize("seed", range(2))
def test_the_rank_of_counts_with_heavy_rows_is_found_under_kl(seed):
    rng = np.random.default_rng(seed)
    means = rng.gamma(0.5, 1, (100, 5)) @ rng.gamma(0.5, 5, (5, 40)) * rng.lognormal(0, 1.5, (100, 1))
    assert nmfx.choose_rank(rng.poisson(means), [1, 4, 5, 7, 10], loss="kl").best == 5


def test_a_gain_within_the_noise_of_the_folds_does_not_earn_a_higher_rank():
    errors = np.array([0.5, 0.21, 0.2])
    best = [
        rank.RankCurve(np.arange(1, 4), errors, errors, np.full(3, noise)).best for noise in (0.005, 0.02)
    ]
    assert best == [3, 2]


def test_noise_is_fitted_ever_better_but_predicted_worse():
    curve = nmfx.choose_rank(np.random.default_rng(0).random((60, 50)), [8, 1, 4])
    assert (curve.ranks.tolist(), curve.best) == ([1, 4, 8], 1)
    assert (np.diff(curve.training) < 0).all()
    assert (np.diff(curve.held_out) > 0).all()


def test_a_large_matrix_is_judged_on_a_sample(monkeypatch):
    monkeypatch.setattr(rank, "_MOST_ENTRIES", 40 * 40)
    A = planted(300, 200, 3)[0]
    assert nmfx.choose_rank(A).best == 3
    with pytest.raises(nmfx.InputError, match="from 1 to 30"):
        nmfx.choose_rank(A, [31])
