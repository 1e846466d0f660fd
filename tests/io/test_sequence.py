import gzip

import numpy as np
import pytest

from nmfx.io.sequence import Factors, from_sequence, gzipped, to_sequence
from tests.oracles import de_frein

SMALL = Factors(
    np.array([[1, 2], [3, 4], [5, 6]]), np.array([[70], [0]]), *np.array([[0.25, 0.75], [0.5, 0.5]])
)


def test_a_sequence_worked_by_hand():
    assert to_sequence(SMALL) == b"3 2 1 1 3 5 2 4 6 70 0 0.25 0.75 0.5 0.5"
    assert to_sequence(SMALL, differenced=True) == b"3 2 1 1 2 2 -3 2 2 64 -70 0.25 0.75 0.5 0.5"
    np.testing.assert_array_equal(SMALL.product(), [[8.75], [26.25], [43.75]])


@pytest.mark.parametrize("differenced", [False, True])
def test_integers_come_back_from_the_bytes(differenced):
    rng = np.random.default_rng(0)
    factors = Factors(rng.integers(0, 10**12, (64, 5)), rng.integers(0, 300, (5, 77)), *rng.random((2, 5)))
    stored = gzipped(to_sequence(factors, differenced=differenced))
    W, H, *steps = from_sequence(gzip.decompress(stored), differenced=differenced)
    np.testing.assert_array_equal(W, factors.W, strict=True)
    np.testing.assert_array_equal(H, factors.H, strict=True)
    np.testing.assert_allclose(steps, factors[2:], rtol=1e-15)
    assert to_sequence(factors) == de_frein.sequence(*factors)


def test_real_factors_come_back_from_the_bytes():
    rng = np.random.default_rng(0)
    factors = Factors(rng.random((64, 5)) ** 60, 10 * rng.random((5, 77)), np.empty(0), np.empty(0))
    text = to_sequence(factors)
    for parsed, original in zip(from_sequence(text), factors, strict=True):
        np.testing.assert_allclose(parsed, original, rtol=1e-15)
    np.testing.assert_array_equal(factors.product(), factors.W @ factors.H)
    assert text == de_frein.sequence(*factors)
    assert len(gzipped(text)) == de_frein.gzipped_size(text)
