import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nmfx.report.published import read_published
from nmfx.report.statistics import holm, mean_interval, rank_sum, ratio_interval, t_test


@pytest.mark.parametrize(("n", "p"), [(9, 4.1135e-5), (10, 1.8267e-4)])
def test_matlabs_p_values_on_both_sides_of_twenty(n, p):
    test = rank_sum(np.arange(n), np.arange(n, 2 * n))
    assert (test.p_value, test.statistic, test.effect_size) == (pytest.approx(p, rel=1e-4), 0, -1)


SMALL = st.lists(st.integers(0, 4), min_size=2, max_size=5).map(np.array)


@given(SMALL, SMALL, st.sampled_from(["two-sided", "greater"]))
def test_small_samples_with_ties_are_exact(a, b, alternative):
    expected = stats.mannwhitneyu(a, b, alternative=alternative, method=stats.PermutationMethod())
    test = rank_sum(a, b, alternative)
    assert (test.statistic, test.p_value) == pytest.approx((expected.statistic, expected.pvalue))


@pytest.mark.parametrize("test", [rank_sum, t_test])
def test_equal_values_do_not_differ_and_no_values_give_no_p(test):
    assert test(np.ones(30), np.ones(30)).p_value == 1
    assert np.isnan(test(np.ones(0), np.ones(30)).p_value)


def test_table_15s_p_values_follow_from_its_means_and_deviations():
    unit = stats.zscore(np.arange(100), ddof=1)
    for row in read_published("concepts-accuracy").itertuples():
        test = t_test(
            row.standard_mean + row.standard_std * unit, row.multiscale_mean + row.multiscale_std * unit
        )
        assert test.p_value == pytest.approx(row.p_value, abs=0.01)


def test_holm_by_hand():
    np.testing.assert_allclose(
        holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6])), [0.09, np.nan, 0.04, 0.09, 0.6]
    )


def test_the_mean_interval_is_students():
    values = np.random.default_rng(0).random(7)
    assert mean_interval(values, 0.1)[1:] == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval(0.9)
    )


@pytest.mark.parametrize("paired", [True, False])
def test_the_speedup_interval_covers_the_truth_as_often_as_it_says(paired):
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        shared = rng.gamma(4, size=40) if paired else 1
        interval = ratio_interval(
            2 * shared * rng.gamma(9, size=40), shared * rng.gamma(9, size=40), 0.1, paired=paired
        )
        covered.append(interval.low < 2 < interval.high)
    assert np.mean(covered) == pytest.approx(0.9, abs=0.04)
