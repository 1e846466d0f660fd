import numpy as np
import pytest
from scipy.special import kl_div
from sklearn import decomposition
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import nmfx
from tests.oracles.planted import planted, with_gaps

X = planted(60, 20, 4, noise=0.1)[0]


@parametrize_with_checks([nmfx.NMF()])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_it_takes_every_parameter_of_scikit_learns():
    theirs = decomposition.NMF(
        3, init="nndsvda", solver="mu", beta_loss=1.0, random_state=np.random.RandomState(0)
    )
    assert nmfx.NMF(**theirs.get_params()).fit(X).components_.shape == (3, 20)


def test_a_grid_search_over_a_pipeline_prefers_enough_components():
    digits, labels = load_digits(n_class=5, return_X_y=True)
    search = GridSearchCV(
        make_pipeline(nmfx.NMF(), KNeighborsClassifier()), {"nmf__n_components": [1, 8]}, cv=2
    )
    assert search.fit(digits, labels).best_params_ == {"nmf__n_components": 8}
    assert search.best_score_ > 0.85


@pytest.mark.parametrize("penalties", [{}, {"alpha_W": 0.01, "alpha_H": 0.003, "l1_ratio": 0.4}])
def test_it_reaches_the_minimum_that_scikit_learn_does(penalties):
    ours = nmfx.NMF(4, tol=1e-12, max_iter=5000, **penalties)
    theirs = decomposition.NMF(4, tol=1e-8, max_iter=5000, random_state=0, **penalties)
    mine, expected = (model.inverse_transform(model.fit_transform(X)) for model in (ours, theirs))
    np.testing.assert_allclose(mine, expected, atol=1e-3)
    np.testing.assert_allclose(ours.inverse_transform(ours.transform(X)), expected, atol=1e-3)
    assert ours.reconstruction_err_ == pytest.approx(theirs.reconstruction_err_, rel=1e-4)


@pytest.mark.parametrize("alpha", [0, 0.01])
def test_the_kl_error_is_the_root_of_twice_the_divergence_of_the_known_entries(alpha):
    model, known = nmfx.NMF(3, beta_loss="kullback-leibler", alpha_W=alpha), with_gaps(X, 0.1)
    product = model.fit_transform(known) @ model.components_
    assert model.reconstruction_err_ == pytest.approx(np.sqrt(2 * np.nansum(kl_div(known, product))))


def test_a_custom_start_sets_the_rank_and_must_be_asked_for():
    _, W, H = planted(60, 20, 4)
    assert nmfx.NMF(init="custom").fit(X, W=W, H=H).n_components_ == 4
    with pytest.raises(ValueError, match="custom"):
        nmfx.NMF(4).fit(X, W=W, H=H)


@pytest.mark.parametrize("scale", [1, 1e200])
def test_nearly_dependent_components_give_the_same_coefficients_in_fit_and_transform(scale):
    rng = np.random.default_rng(0)
    W0, H0 = rng.random((60, 4)), 1 + 0.01 * rng.random((4, 12))
    X, model = W0 @ H0 + 0.001 * rng.random((60, 12)), nmfx.NMF(4, init="custom", max_iter=3, tol=0)
    W = model.fit_transform(scale * X, W=scale * W0, H=H0) / scale
    np.testing.assert_allclose(W, model.transform(scale * X) / scale)
    assert model.reconstruction_err_ / scale == pytest.approx(np.linalg.norm(X - W @ model.components_))


def test_it_warns_at_the_cap():
    with pytest.warns(ConvergenceWarning, match="2 iterations"):
        nmfx.NMF(3, max_iter=2).fit(X)
