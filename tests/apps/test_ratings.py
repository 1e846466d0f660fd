import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse, stats
from sklearn.metrics import ndcg_score

from nmfx.apps.ratings import alternating, bayes, kernels, lists, spectral
from nmfx.apps.ratings.predictor import METHODS, fit_predictor
from nmfx.apps.ratings.ranker import fit_ranker
from nmfx.apps.ratings.rows import Prior, regress


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def stored(table, known, dtype=np.float64):
    """The known entries, zeros too."""
    users, items = (index.astype(np.int32) for index in np.nonzero(known))
    return sparse.csr_array((table[known], (users, items)), table.shape, dtype)


@pytest.fixture
def planted(rng):
    """A table of rank 3 with biases, and a noisy third of it."""
    table = 3 + 0.5 * rng.normal(size=(150, 3)) @ rng.normal(size=(3, 120)) + rng.normal(0, 0.4, 120)
    known = rng.random(table.shape) < 1 / 3
    return table, known, stored(table + rng.normal(0, 0.3, table.shape), known)


def test_regress_is_weighted_ridge_regression_on_the_stored_entries(rng):
    table, F, means = rng.integers(0, 5, (6, 700)), rng.normal(size=(700, 4)), rng.normal(size=(6, 4))
    known = rng.random(table.shape) < np.array([0, 0.002, 0.1, 0.5, 0.9, 1])[:, None]
    weights, penalties = (rng.uniform(0.5, 2, 6), rng.uniform(0.5, 2, 700)), np.array([1.0, 2, 3, 4])
    R = stored(table, known, np.float32)
    X = regress(R, F, Prior(np.diag(penalties), means), biased=True, weights=weights)
    for row, rated in enumerate(known):
        roots = np.sqrt(np.concatenate([weights[0][row] * weights[1][rated], penalties]))
        design = np.vstack([np.column_stack([F[rated, :3], np.ones(rated.sum())]), np.eye(4)])
        target = np.concatenate([table[row, rated] - F[rated, 3], means[row]])
        assert_allclose(X[row], np.linalg.lstsq(design * roots[:, None], target * roots)[0], atol=1e-4)


def test_a_draw_has_the_posterior_mean_and_covariance(rng):
    A, b, count = np.array([[2, 1, 0], [1, 3, 1], [0, 1, 1.0]]), np.array([1, -2, 3.0]), 50_000
    x = np.repeat(b[:, None], count, axis=1)
    kernels.cholesky_solve(np.repeat(A[:, :, None], count, axis=2), x, rng.normal(size=x.shape))
    assert_allclose(x.mean(axis=1), np.linalg.solve(A, b), atol=0.02)
    assert_allclose(np.cov(x), np.linalg.inv(A), atol=0.03)


def test_wishart_draws_have_scipys_moments(rng):
    scale = np.array([[1, 0.5], [0.5, 2]])
    draws = [bayes._wishart(5, np.linalg.inv(scale), rng) for _ in range(3000)]
    assert_allclose(np.mean(draws, axis=0), stats.wishart(5, scale).mean(), rtol=0.06)
    assert_allclose(np.var(draws, axis=0), stats.wishart(5, scale).var(), rtol=0.15)


def test_the_running_mean_is_exact_while_it_fits_its_rank(rng):
    mean, Q = bayes._Mean(3), rng.normal(size=(8, 3))
    terms = [(rng.normal(size=(9, 2)), Q @ rng.normal(size=(3, 2))) for _ in range(11)]
    for term in terms:
        mean.add(*term)
    P, Q = mean.factors()
    assert_allclose(P @ Q.T, np.mean([P @ Q.T for P, Q in terms], axis=0), atol=1e-9)


def test_nmf_solves_nonnegative_least_squares_and_keeps_its_factors_so(rng, planted):
    F, y = rng.normal(size=(40, 4)), rng.normal(size=40)
    x = alternating.nonnegatively((F.T @ F)[:, :, None], (F.T @ y)[:, None])
    assert_allclose(x[:, 0], optimize.nnls(F, y)[0], atol=1e-4)
    model = fit_predictor(planted[2], "nmf", 4, rng)
    assert min(model.P[:, :4].min(), model.Q[:, :4].min()) >= 0


def test_svd_of_a_full_table_is_numpys(rng):
    table = rng.normal(size=(20, 12))
    P, Q = spectral.svd(stored(table, table != 0, np.float32), 3, rng)
    U, s, Vt = np.linalg.svd(table)
    assert_allclose(P @ Q.T, U[:, :3] * s[:3] @ Vt[:3], atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_recovers_what_was_not_rated_on_any_scale(method, planted):
    table, known, R = planted
    predicted = fit_predictor(R, method, 5, np.random.default_rng(0)).predict(*np.nonzero(~known))
    assert np.sqrt(np.mean((predicted - table[~known]) ** 2)) < 0.6 * table.std()
    R.data = 20 * R.data - 100
    rescaled = fit_predictor(R, method, 5, np.random.default_rng(0)).predict(*np.nonzero(~known))
    assert_allclose((rescaled + 100) / 20, predicted, atol=0.01)


@pytest.mark.parametrize("method", ["bpmf", "als"])
def test_the_penalty_adapts_to_ratings_with_little_noise(method, planted, rng):
    table, known, _ = planted
    predicted = fit_predictor(stored(table, known), method, 5, rng).predict(*np.nonzero(~known))
    assert np.sqrt(np.mean((predicted - table[~known]) ** 2)) < 0.15 * table.std()


def test_a_new_user_is_predicted_from_a_few_ratings(rng, planted):
    table, _, R = planted
    model, rated, others = fit_predictor(R[20:], "bpmf", 4, rng), np.arange(15), np.arange(15, 120)
    errors = [model.predict_for_new(rated, row[rated], others) - row[others] for row in table[:20]]
    assert np.sqrt(np.mean(np.square(errors))) < 0.5 * table.std()


def test_lists_are_those_of_a_full_sort(rng):
    P, Q = rng.normal(size=(1100, 4)), rng.normal(size=(1500, 4)) * rng.lognormal(size=(1500, 1))
    seen = rng.random((1100, 1500)) < 0.05
    seen[0, 3:] = True
    top, best = lists.best_items(P, Q, stored(np.zeros(seen.shape), seen), 5)
    scores = np.where(seen, -np.inf, P @ Q.T)
    assert_array_equal(top[1:], np.argsort(-scores[1:])[:, :5])
    assert_allclose(best, -np.sort(-scores)[:, :5], rtol=1e-4)
    assert_array_equal(top[0] == lists.NO_ITEM, np.isinf(best[0]))


def test_ndcg_is_scikit_learns(rng):
    scores, relevant = rng.random((30, 40)), rng.random((30, 40)) < rng.random((30, 1)) ** 3
    some = relevant.any(axis=1)
    ndcg, _ = lists.list_quality(np.argsort(-scores)[:, :10], *np.nonzero(relevant))
    assert ndcg == pytest.approx(ndcg_score(relevant[some], scores[some], k=10))


def test_a_relevant_item_that_is_new_counts_as_missed():
    quality = lists.list_quality(np.array([[4, lists.NO_ITEM]]), np.array([0, 0]), np.array([4, -1]))
    assert quality == pytest.approx((1 / (1 + 1 / np.log2(3)), 0.5))


def test_the_ranker_is_its_formula(rng):
    known = rng.random((14, 30)) < 0.4
    table = rng.integers(1, 6, known.shape).astype(float)
    Y = np.zeros(known.shape)
    Y[known] = (stats.rankdata(table[known]) - 0.5) / known.sum()
    by_user, by_item = ((Y**2).sum(1, keepdims=True) + 0.25) ** -0.25, ((Y**2).sum(0) + 0.5) ** -0.125
    U, s, _ = np.linalg.svd(by_user * Y * by_item, full_matrices=False)
    scores = U * (s**3 / (s**3 + s[2] ** 3)) @ U.T @ (by_user * Y) / by_user
    R = stored(table, known)
    top, best = fit_ranker(R, 2, rng).best(R, 3)
    assert_allclose(best, np.take_along_axis(scores, top, 1), atol=2e-4)
    assert_allclose(best, -np.sort(np.where(known, np.inf, -scores))[:, :3], atol=2e-4)
