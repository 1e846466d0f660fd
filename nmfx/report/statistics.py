"""The papers' tests, with the effect sizes and intervals that they leave out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from nmfx.factor.loop import Array

NAN = math.nan


@dataclass(frozen=True)
class Test:
    statistic: float = NAN
    p_value: float = NAN
    effect_size: float = NAN


class Interval(NamedTuple):
    value: float = NAN
    low: float = NAN
    high: float = NAN


def rank_sum(a: Array, b: Array, alternative: str = "two-sided") -> Test:
    """MATLAB's `ranksum`. The statistic is a's U, and the effect P(a > b) − P(a < b)."""
    if min(len(a), len(b)) == 0:
        return Test()
    pooled, pairs = np.concatenate([a, b]), len(a) * len(b)
    if np.ptp(pooled) == 0:
        return Test(pairs / 2, 1.0, 0.0)
    if len(pooled) < 20:
        U, p = _exact_rank_sum(stats.rankdata(pooled), len(a), alternative)
    else:
        U, p = stats.mannwhitneyu(a, b, alternative=alternative, method="asymptotic")
    return Test(float(U), float(p), float(2 * U / pairs - 1))


def _exact_rank_sum(ranks: Array, n: int, alternative: str) -> tuple[float, float]:
    """Count the ways to choose n of the ranks, by their sum. With ties, scipy would list every way."""
    doubled = np.rint(2 * ranks).astype(int)
    ways = np.zeros((n + 1, doubled.sum() + 1))
    ways[0, 0] = 1
    for rank in doubled:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    chances, observed = ways[n] / ways[n].sum(), doubled[:n].sum()
    greater, less = chances[observed:].sum(), chances[: observed + 1].sum()
    return (observed - n * (n + 1)) / 2, greater if alternative == "greater" else min(
        1, 2 * min(greater, less)
    )


def t_test(a: Array, b: Array, alternative: str = "two-sided") -> Test:
    """Student's unpaired test. The effect is Cohen's d."""
    if min(len(a), len(b)) < 2:
        return Test()
    if np.ptp(a) == np.ptp(b) == 0:
        # The formula divides by zero here. Equal constants do not differ, and of unequal ones it cannot tell.
        return Test(0.0, 1.0, 0.0) if a[0] == b[0] else Test()
    summaries = [value for x in (a, b) for value in (x.mean(), x.std(ddof=1), len(x))]
    t, p = stats.ttest_ind_from_stats(*summaries, alternative=alternative)
    return Test(float(t), float(p), float(t * math.sqrt(1 / len(a) + 1 / len(b))))


def holm(p_values: Array) -> Array:
    """Holm's adjustment for the number of tests. Those that could not run are not counted."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), NAN)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def mean_interval(values: Array, alpha: float) -> Interval:
    """The mean, with Student's 1 − alpha interval."""
    if len(values) < 2:
        return Interval(*values)
    mean, half = values.mean(), _t(alpha, len(values)) * values.std(ddof=1) / math.sqrt(len(values))
    return Interval(float(mean), float(mean - half), float(mean + half))


def ratio_interval(a: Array, b: Array, alpha: float, *, paired: bool) -> Interval:
    """mean(a) / mean(b), with a 1 − alpha interval by the delta method on its logarithm."""
    fewer = min(len(a), len(b))
    if fewer < 2:
        return Interval(float(a.mean() / b.mean())) if fewer else Interval()
    x, y = a / a.mean(), b / b.mean()
    variance = (x - y).var(ddof=1) / fewer if paired else x.var(ddof=1) / len(x) + y.var(ddof=1) / len(y)
    ratio, factor = float(a.mean() / b.mean()), math.exp(min(_t(alpha, fewer) * math.sqrt(variance), 700))
    return Interval(ratio, ratio / factor, ratio * factor)


def _t(alpha: float, n: int) -> float:
    return float(stats.t.ppf(1 - alpha / 2, n - 1))
