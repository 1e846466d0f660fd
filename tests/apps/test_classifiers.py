import tracemalloc

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from nmfx.apps import classifiers
from nmfx.apps.classifiers import fit_eigenfaces
from nmfx.apps.pictures import LIGHTINGS
from nmfx.apps.recognizer import candidates, learn
from nmfx.apps.selection import NEVER_HELD_OUT, Validation, assign_folds
from nmfx.factor.factorize import factorize
from nmfx.factor.subspace import residuals

RNG = np.random.default_rng(0)
Y = np.repeat([0, 1, 2], [12, 3, 9])
X = RNG.random((3, 48))[Y] + RNG.random((24, 48))
QUERIES = 2 * RNG.random((7, 48))
CONTRAST = np.sqrt(48) * QUERIES.std(axis=1, keepdims=True)
EVERY = candidates("auto", "auto", None)


@pytest.mark.parametrize("pixels", [10, 48])
def test_eigenfaces_are_the_nearest_neighbour_after_pca(pixels):
    pictures, queries = X[:, :pixels], QUERIES[:, :pixels]
    pca = PCA(5, svd_solver="full").fit(pictures)
    apart = cdist(pca.transform(queries), pca.transform(pictures))
    distances, unexplained = classifiers.fit_eigenfaces(pictures, Y, 5).measure(queries, 3)
    np.testing.assert_allclose(distances.T, [apart[:, c == Y].min(axis=1) for c in range(3)])
    rebuilt = pca.inverse_transform(pca.transform(queries))
    np.testing.assert_allclose(unexplained, np.linalg.norm(queries - rebuilt, axis=1))


def test_discriminants_keep_the_distances_of_shrunken_lda():
    Z = X[:, :6] - X[:, :6].mean(axis=0)
    # Halfway shrinkage is half of the scatter plus its mean variance.
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.5).fit(Z, Y)
    expected = cdist(lda.means_, lda.means_, "mahalanobis", VI=np.linalg.inv(2 * lda.covariance_))
    placed = lda.means_ @ classifiers.discriminants(Z, Y)
    assert placed.shape == (3, 2)
    np.testing.assert_allclose(cdist(placed, placed), expected, atol=1e-9)


def test_nmf_distances_are_the_papers_residuals():
    W = [
        factorize(X[c == Y].T, 4, image_shape=(8, 6), tol=1e-3).W if c != 1 else X[c == Y].T for c in range(3)
    ]
    distances = classifiers.fit_nmf(X, Y, 4, (8, 6), 0).measure(QUERIES, 3).distances
    np.testing.assert_allclose((distances * CONTRAST).T, [residuals(w, QUERIES.T) for w in W], rtol=1e-6)


def test_the_stand_in_for_nmf_is_each_classs_truncated_svd():
    bases = [np.linalg.svd(X[c == Y].T, full_matrices=False)[0][:, :4] for c in range(3)]
    distances = classifiers.fit_svd_subspaces(X, Y, 4).measure(QUERIES, 3).distances
    np.testing.assert_allclose((distances * CONTRAST).T, [residuals(U, QUERIES.T) for U in bases], rtol=1e-6)


def test_local_lighting_takes_out_a_slope_of_light_and_root_only_the_exposure():
    picture = np.random.default_rng(0).uniform(100, 250, (30, 40))
    rows = (
        np.array([picture, picture / 2, picture * np.linspace(0.3, 1, 40)]).mT.reshape(3, -1).astype(np.uint8)
    )
    root, local = (
        cdist(lit[:1], lit[1:])[0] for lit in (LIGHTINGS[n](rows, (30, 40)) for n in ("root", "local"))
    )
    assert max(root[0], *local) < 0.04 < 0.1 < root[1]


def test_folds_keep_copies_together_and_never_take_a_classs_only_picture():
    rows = np.uint8([1, 2, 3, 1, 2, 7, 7, 8])[:, None]
    folds = assign_folds(rows, np.repeat([0, 1, 2], [5, 2, 1]), np.random.default_rng(0))
    assert sorted(folds[:3]) == [0, 1, 2]
    assert folds[3:].tolist() == [*folds[:2], *[NEVER_HELD_OUT] * 3]


def test_the_choice_for_a_fold_does_not_depend_on_its_labels():
    y, choices = np.repeat([0, 1], 15), set()
    for seed in range(8):
        rows = np.random.default_rng(seed).integers(0, 256, (30, 36), np.uint8)
        first = Validation(rows, y, (6, 6), EVERY, 0)
        held, swapped = np.flatnonzero(first.folds == 0), rows.copy()
        swapped[held] = rows[held[::-1]]
        choices.add(chosen := first.choose(frozenset({0})))
        assert Validation(swapped, y, (6, 6), EVERY, 0).choose(frozenset({0})) == chosen
    assert len(choices) > 1


def test_on_noise_the_estimate_stays_at_chance_where_the_best_score_does_not():
    y, estimates, best_scores = np.repeat([0, 1], 10), [], []
    for seed in range(20):
        rows = np.random.default_rng(seed).integers(0, 256, (20, 16), np.uint8)
        choices = [c for c in EVERY if c.model != "nmf"] + candidates("nmf", "auto", 16)
        estimates.append(learn(rows, y, "ab", (4, 4), choices, 0).accuracy)
        best_scores.append(max(learn(rows, y, "ab", (4, 4), [c], 0).accuracy for c in choices))
    assert np.mean(estimates) < 0.55 < np.mean(best_scores)


def test_auto_takes_subspaces_where_the_classes_share_their_mean():
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], 20)
    patterns = rng.normal(0, 12, (3, 8, 100))
    rows = (
        (128 + np.einsum("nk,nkd->nd", rng.normal(size=(60, 8)), patterns[y])).clip(0, 255).astype(np.uint8)
    )
    model = learn(rows, y, "abc", (10, 10), EVERY, 0)
    assert (model.model, model.accuracy) == ("nmf", 1)


@pytest.mark.parametrize("choices", [EVERY, *([candidate] for candidate in EVERY)])
@pytest.mark.parametrize("levels", [[0, 0, 0, 0], [0, 0, 9, 200], [5, 9, 5, 9]])
def test_blank_and_repeated_pictures_give_finite_scores(levels, choices):
    rows = np.repeat(np.uint8(levels)[:, None], 4, axis=1)
    verdicts = learn(rows, np.array([0, 0, 1, 1]), "ab", (2, 2), choices, 0).judge(rows)
    assert all(0 <= verdict.score <= 1 and verdict.label != verdict.runner_up for verdict in verdicts)


def test_many_pictures_are_compared_without_a_table_of_all_pairs():
    X, y = np.random.default_rng(0).normal(size=(6000, 3)), np.repeat([0, 1], 3000)
    classifier = fit_eigenfaces(X, y, 3)
    tracemalloc.start()
    distances = classifier.measure(X + 1, 2).distances
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) ** 2 / 4
    np.testing.assert_allclose(distances[:, 1], KDTree(X[3000:]).query(X + 1)[0], atol=1e-9)
