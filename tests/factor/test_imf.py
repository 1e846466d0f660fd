import numpy as np
import pytest

from nmfx.errors import InputError
from nmfx.factor.blocks import to_blocks
from nmfx.factor.imf import METHODS, fit_imf
from nmfx.factor.imf_solvers import IMF, LeeSeung, draws
from nmfx.factor.loop import iterate, never
from nmfx.io.images import read_grey
from nmfx.io.photographs import photograph
from nmfx.io.sequence import Factors, gzipped, to_sequence
from tests.oracles import de_frein

# Enough blocks to form the quotient in two unequal parts, and none so dark that it is quantized to eps.
V = 30 + 0.8 * to_blocks(read_grey(photograph("camera"))[100:300, 150:350])


def start(rank):
    rng = np.random.default_rng(1)
    return 10 * rng.random((64, rank)), 10 * rng.random((rank, V.shape[1]))


def product(fit):
    return Factors(fit.W, fit.H, fit.w_steps, fit.h_steps).product()


def snr(V, model):
    return 10 * np.log10((V**2).sum() / ((V - model) ** 2).sum())


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float64, 1e-10), (np.float32, 1e-3)])
def test_lee_and_seung_agrees_with_the_paper(dtype, rtol):
    W, H, divergences = de_frein.nmf(V, *start(6), 60)
    fit = iterate(LeeSeung(V.astype(dtype), *start(6)), never, 60)
    np.testing.assert_allclose(fit.errors, divergences, rtol=rtol)
    np.testing.assert_allclose(fit.W, W, rtol=rtol)
    np.testing.assert_allclose(fit.H, H, rtol=rtol)


@pytest.mark.parametrize("method", METHODS[:4])
def test_imf_makes_every_choice_of_the_paper_from_the_same_draws(method):
    schedule, rng = [0.875, 0.875, 0.75, 0.625], np.random.default_rng(2)

    def uniform(shape):
        numbers = draws(rng, shape[0] * shape[1]) / 2**16
        return numbers.reshape(shape[::-1]).T

    W, H, *steps, divergences, trials = de_frein.imf(
        V, *start(5), rng.random(5), rng.random(5), method, 150, schedule, uniform
    )
    variant = {"rounding": "round" in method, "adapt": "adapt" in method}
    solver = IMF(V, *start(5), np.random.default_rng(2), schedule, **variant)
    fit = iterate(solver, never, 150)
    np.testing.assert_array_equal(fit.W, W)
    np.testing.assert_array_equal(fit.H, H)
    np.testing.assert_allclose(solver.steps(), steps, rtol=1e-9)
    np.testing.assert_allclose(fit.errors, divergences, rtol=1e-9)
    assert solver.trials == trials
    assert {1, 4} <= set(np.ravel(trials))


def test_draws_are_uniform():
    counts = np.bincount(draws(np.random.default_rng(0), 99_999) >> 13)
    np.testing.assert_allclose(counts, 99_999 / 8, rtol=0.03)


@pytest.mark.parametrize("method", METHODS)
def test_the_stored_factors_have_the_last_divergence_and_follow_from_the_seed(method):
    fit, again = (fit_imf(V, 4, method, np.random.default_rng(0), iterations=30) for _ in range(2))
    assert de_frein.divergence(V, product(fit)) == pytest.approx(fit.divergences[-1], rel=1e-4)
    assert fit.trials.shape == (30, 2)
    np.testing.assert_array_equal(product(fit), product(again))


def test_the_probabilities_and_their_count_bound_the_trials():
    fit = fit_imf(V, 4, "floorrand", np.random.default_rng(0), probabilities=[0.9], trials=3, iterations=60)
    assert (fit.trials.min(), fit.trials.max()) == (1, 3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("picture", ["black", "one pixel", "half black", "a dot"])
def test_black_and_tiny_pictures_are_fitted(picture, method):
    pixels = {
        "black": np.zeros((20, 30)),
        "one pixel": np.full((1, 1), 200),
        "half black": np.repeat([[0, 180]], 20, axis=1).repeat(27, axis=0),
        "a dot": np.pad([[255]], 20),
    }[picture]
    blocks = to_blocks(pixels.astype(np.uint8))
    fit = fit_imf(blocks, 3, method, np.random.default_rng(0), iterations=100)
    assert np.isfinite(fit.divergences).all()
    assert min(fit.W.min(), fit.H.min()) >= 0
    assert np.abs(product(fit) - blocks).mean() < 10


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="flooradapt"):
        fit_imf(V, 4, "floradapt", np.random.default_rng(0))


@pytest.mark.parametrize(("method", "size", "decibels"), [("flooradapt", 42.79, 18.61), ("nmf", 357.6, 19.6)])
def test_barbara_comes_out_as_printed(real_data, method, size, decibels):
    barbara = to_blocks(read_grey(real_data / "images/barbara.png")).astype(float)
    fit = fit_imf(barbara, 10, method, np.random.default_rng(0))
    text = to_sequence(Factors(fit.W, fit.H, fit.w_steps, fit.h_steps))
    assert len(gzipped(text)) / 1000 == pytest.approx(size, rel=0.05)
    assert snr(barbara, product(fit)) == pytest.approx(decibels, abs=1)
