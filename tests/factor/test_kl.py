import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import kl_div

from nmfx.factor.kl import KL
from nmfx.factor.kl_terms import divide_and_measure
from nmfx.factor.loop import iterate, never
from nmfx.factor.starts import Start
from tests.oracles import de_frein

both_forms = pytest.mark.parametrize("form", [np.asarray, csr_array], ids=["dense", "sparse"])


def counts(m=60, n=45, rank=3):
    rng = np.random.default_rng(0)
    A = rng.poisson(rng.gamma(0.5, 2, (m, rank)) @ rng.gamma(0.5, 2, (rank, n))).astype(float)
    return A, Start(rng.random((m, rank)), rng.random((rank, n)))


def fitted(A, start, iterations, **options):
    return iterate(KL(A, start, **options), never, iterations)


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 2e-6), (np.float64, 1e-14)])
def test_each_term_is_scipys(dtype, rtol):
    for value in [0, 1e-30, 1e-3, 0.5, 0.7071, 0.7072, 1.4142, 1.4143, 2, 1e3, 1e30]:
        V = np.array([value, np.nan], dtype)
        V.flags.writeable = False
        assert divide_and_measure(V, np.ones(2, dtype)) == pytest.approx(kl_div(float(V[0]), 1), rtol, 0)


@both_forms
@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 1e-4), (np.float64, 1e-10)])
@pytest.mark.parametrize("shape", [(700, 70, 5), (50, 900, 40), (3, 2, 1)])
def test_the_first_step_is_lee_and_seungs(form, dtype, rtol, shape):
    A, start = counts(*shape)
    A[0] += 1
    A[:, 0] += 1
    W, H, divergences = de_frein.nmf(A, *start, 1)
    fit = fitted(form(A.astype(dtype)), start, 1)
    np.testing.assert_allclose(fit.W, W.astype(dtype), rtol=rtol, strict=True)
    np.testing.assert_allclose(fit.H, H.astype(dtype), rtol=rtol, strict=True)
    np.testing.assert_allclose(fit.errors * A.sum(), divergences, rtol=rtol)


def test_momentum_saves_most_of_the_iterations():
    A, start = counts(rank=8)
    assert fitted(A, start, 60).errors[-1] * A.sum() < de_frein.nmf(A + 1e-12, *start, 180)[2][-1]


@both_forms
@pytest.mark.parametrize("missing", [0, 0.4])
@pytest.mark.parametrize(("l1", "l2"), [((0, 0), (0, 0)), ((2, 0.5), (0, 0)), ((1, 0), (0.3, 2))])
def test_it_descends_to_a_stationary_point_of_its_objective(form, missing, l1, l2):
    A, start = counts()
    seen = np.random.default_rng(1).random(A.shape) >= missing
    fit = fitted(form(np.where(seen, A, np.nan)), start, 2500, l1=l1, l2=l2)
    W, H = fit.W, fit.H
    penalty = sum(a * X.sum() + b / 2 * (X**2).sum() for X, a, b in zip((W, H), l1, l2, strict=True))
    assert fit.errors[-1] * A[seen].sum() == pytest.approx(kl_div(A, W @ H)[seen].sum() + penalty)
    assert (np.diff(fit.errors) <= 1e-14).all()

    slope = seen * (1 - A / np.maximum(W @ H, 1e-300))
    for X, gradient in ((W, slope @ H.T + l1[0] + l2[0] * W), (H, W.T @ slope + l1[1] + l2[1] * H)):
        assert np.abs(X * gradient).max() < 0.01
        assert gradient.min() > -0.05


@both_forms
def test_a_fixed_factor_gives_back_the_planted_other(form):
    _, (W, H) = counts()
    W[::2, 0] = 0
    projected = fitted(form(W @ H), Start(W=W), 300, fixed="W")
    np.testing.assert_array_equal(projected.W, W)
    np.testing.assert_allclose(projected.H, H, atol=1e-3)
    np.testing.assert_allclose(fitted(form(W @ H), Start(H=H), 300, fixed="H").W, W, atol=1e-2)


def test_a_dead_component_of_a_fixed_factor_gets_no_weight():
    A, (W, _) = counts()
    W[:, 1] = 0
    assert not fitted(A, Start(W=W), 20, fixed="W").H[1].any()


def test_zeros_in_the_start_are_free_to_grow():
    _, (W, H) = counts()
    assert fitted(W @ H, Start(W * (W > 0.3), H * (H > 0.3)), 100).errors[-1] < 1e-5


@both_forms
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("blank", [0, np.nan])
def test_blank_rows_and_columns_get_zeros(form, dtype, blank):
    A, start = counts()
    A[4], A[:, 7] = blank, blank
    fit = fitted(form(A.astype(dtype)), start, 30)
    assert not fit.W[4].any()
    assert not fit.H[:, 7].any()
    assert fit.errors[-1] < fit.errors[0]
    assert not fitted(form(np.zeros(A.shape, dtype)), start, 5).W.any()


def test_the_inputs_are_not_changed():
    A, start = counts()
    A = np.asfortranarray(A)
    for array in (A, *start):
        array.flags.writeable = False
    np.testing.assert_array_equal(fitted(A, start, 5).errors, fitted(*counts(), 5).errors)
