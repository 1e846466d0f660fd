"""The claims of de Fréin (2014)."""

from collections.abc import Callable, Sequence
from functools import wraps

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline

from nmfx.report.imf_tables import VARIANTS
from nmfx.report.results import Results, select
from nmfx.report.statistics import Interval, mean_interval
from nmfx.report.table import Table
from nmfx.report.verdict import ALL, LEAST_RUNS, MOST, Claim, Finding, count, rule, span, untested

_FAMILIES = (("roundadapt", "roundrand"), ("flooradapt", "floorrand"))
_CELL = ["image", "rank", "method"]
_LEAST_FOR_A_TENTH = 10

Judge = Callable[[pd.DataFrame, float], Finding]


def _needs(
    *choices: Sequence[str], ranks: int = 1, retries: bool = False
) -> Callable[[Judge], Callable[[Results, list[Table]], Finding]]:
    """Give a judge alpha, and the runs of every choice of methods that has been run in full."""

    def decorate(judge: Judge) -> Callable[[Results, list[Table]], Finding]:
        @wraps(judge)
        def checked(results: Results, tables: list[Table]) -> Finding:
            rows = results.compress.rows
            present = set(rows["method"]) if results.compress else set()
            methods = [method for choice in choices if present >= set(choice) for method in choice]
            if not methods or rows["rank"].nunique() < ranks:
                return untested(
                    f"compress with {' and '.join(choices[-1])}" + f" at {ranks} ranks" * (ranks > 1)
                )
            settings = results.config.compress
            if retries and settings and len(settings.probabilities) * settings.trials == 1:
                return untested("compress with more than one trial allowed")
            return judge(rows[rows["method"].isin(methods)], results.config.stats.alpha)

        return checked

    return decorate


_EACH = [[variant] for variant in VARIANTS]
_any_variant = _needs(*_EACH)


def _means(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A row for each image and rank, and a column for each method."""
    return rows.groupby(_CELL)[measure].mean().unstack()


def _if_known(agrees: pd.Series, *values: pd.Series) -> list[bool | None]:
    known = pd.concat(values, axis=1).notna().all(axis=1)
    return [case if ok else None for case, ok in zip(agrees, known, strict=True)]


@_needs(["flooradapt", "nmf"])
def _smaller(rows: pd.DataFrame, alpha: float) -> Finding:
    size, packed = _means(rows, "size_kb"), _means(rows, "gzip_kb")
    text, gzip = size["nmf"] / size["flooradapt"], packed["nmf"] / size["flooradapt"]
    more = f"Ratios: {span(text, '.1f')} against text, and {span(gzip, '.1f')} against gzipped text."
    binary = _means(rows, "values")["flooradapt"] * 4 / 1000 / size["flooradapt"]
    more += f" Against binary float32 factors: {span(binary, '.1f')}."
    return count(
        _if_known((text.round() >= 16) & (gzip.round() >= 7), text), ALL, "cells are that small", more
    )


@_needs(["flooradapt", "nmf"])
def _close(rows: pd.DataFrame, alpha: float) -> Finding:
    snr = _means(rows, "snr_db")
    loss = snr["nmf"] - snr["flooradapt"]
    share = loss / snr["nmf"]
    more = f"Losses: {span(loss, '.2f')} dB, or {span(share, '.1%')}."
    return count(_if_known((loss <= 3) | (share <= 0.1), loss), ALL, "cells are that close", more)


def _gain(rows: pd.DataFrame, better: str, worse: str, alpha: float) -> Interval:
    """The SNR that `better` has over `worse` at equal size: a mean over ranks, with an interval over runs."""
    gains = []
    for _, run in rows[np.isfinite(rows["snr_db"])].groupby("run"):
        ours, theirs = (
            select(run, method=better),
            select(run, method=worse).groupby("size_kb")["snr_db"].mean(),
        )
        ours = ours[ours["size_kb"].between(theirs.index.min(), theirs.index.max())]
        if len(ours) and len(theirs) > 1:
            curve = make_interp_spline(np.log(theirs.index), theirs.to_numpy(), k=1)
            gains.append((ours["snr_db"] - curve(np.log(ours["size_kb"]))).mean())
    return mean_interval(np.array(gains), alpha) if len(gains) >= LEAST_RUNS else Interval()


def _judge_gains(gains: dict[str, Interval], what: str) -> Finding:
    known = {name: gain for name, gain in gains.items() if not np.isnan(gain.value)}
    listed = "; ".join(
        f"{name} {gain.value:+.2f} ({gain.low:+.2f} to {gain.high:+.2f})" for name, gain in known.items()
    )
    cases = [gain.low > 0 if name in known else None for name, gain in gains.items()]
    return count(cases, ALL, what, f"Gains in dB at equal size: {listed}." if known else "")


@_needs(*_FAMILIES, ranks=2)
def _adapting_helps(rows: pd.DataFrame, alpha: float) -> Finding:
    gains = {
        f"{image} {adapt}": _gain(runs, adapt, fixed, alpha)
        for image, runs in rows.groupby("image", sort=False)
        for adapt, fixed in _FAMILIES
        if adapt in set(rows["method"])
    }
    return _judge_gains(gains, "images and quantizers gain")


@_needs(VARIANTS, ranks=2)
def _flooradapt_is_best(rows: pd.DataFrame, alpha: float) -> Finding:
    gains = {}
    for image, runs in rows.groupby("image", sort=False):
        against = {
            other: _gain(runs, "flooradapt", other, alpha) for other in VARIANTS if other != "flooradapt"
        }
        rival = min(against, key=lambda other: np.nan_to_num(against[other].low, nan=-np.inf))
        gains[f"{image} over {rival}"] = against[rival]
    return _judge_gains(gains, "images have it above its closest rival")


@_any_variant
def _steady(rows: pd.DataFrame, alpha: float) -> Finding:
    near = (rows["snr_db"] - rows.groupby(_CELL)["snr_db"].transform("mean")).abs() < 1
    cells = near.groupby([rows[key] for key in _CELL]).agg(["mean", "size"])
    cases = [share > 0.9 if n >= _LEAST_FOR_A_TENTH else None for share, n in cells.itertuples(index=False)]
    return count(cases, ALL, "cells are that steady", f"{near.mean():.1%} of all runs lie within 1 dB.")


@_any_variant
def _differencing_hurts(rows: pd.DataFrame, alpha: float) -> Finding:
    first = select(rows, run=0)
    growth = first.get("differenced_kb", np.nan) / first["size_kb"]
    return count(growth > 1, ALL, "cells' first runs grow", f"Differenced over plain: {span(growth, '.2f')}.")


@_any_variant
def _monotone(rows: pd.DataFrame, alpha: float) -> Finding:
    more = f"The divergence rose in {span(rows['rises'], '.0f')} iterations of a run."
    return count(rows["rises"] == 0, ALL, "runs never rise", more)


@_needs(*_EACH, retries=True)
def _trials_only_early(rows: pd.DataFrame, alpha: float) -> Finding:
    late = rows["late_retrials"]
    more = f"After five iterations, {span(late, '.0%')} of a run's quantizations need a second trial."
    return count(_if_known(late <= 0.05, late), ALL, "runs rarely need a second trial later on", more)


@_needs(*_FAMILIES, retries=True)
def _fewer_trials(rows: pd.DataFrame, alpha: float) -> Finding:
    trials = _means(rows, "mean_trials")
    ratio = pd.concat(
        [trials[adapt] / trials[fixed] for adapt, fixed in _FAMILIES if adapt in trials], ignore_index=True
    )
    enough = rows.groupby(_CELL).size().min() >= LEAST_RUNS
    cases = _if_known(ratio < 1, ratio if enough else ratio * np.nan)
    return count(
        cases, MOST, "cells need fewer", f"Trials with adapting over trials without: {span(ratio, '.2f')}."
    )


_STATED = "Stated in the text, without figures."
_EQUAL_SIZE = (
    "Each run's SNR is compared at equal size, where the other's curve over the ranks reaches it. A case "
    f"agrees if the confidence interval of the mean gain is above 0. It needs {LEAST_RUNS} runs."
)
CLAIMS = [
    Claim(
        8,
        "compress",
        "IMF is 17-19 times smaller than NMF, and 7-9 times smaller than gzipped NMF.",
        "Its tables have 16 to 19, and 7 to 9, against decimal text.",
        rule("An image and rank agree if flooradapt's rounded ratios are at least 16 and 7.", ALL),
        _smaller,
    ),
    Claim(
        9,
        "compress",
        "IMF's SNR is within 1-3 dB, or 5-10%, of NMF's.",
        "flooradapt loses 1.0 to 3.1 dB (Tables 2 and 3).",
        rule("An image and rank agree if flooradapt loses at most 3 dB or at most 10%.", ALL),
        _close,
    ),
    Claim(
        10,
        "compress",
        "Adapting the steps helps.",
        "Adapting raises the SNR in 34 of 44 cells; not for the floor quantizer on Peppers.",
        rule(_EQUAL_SIZE, ALL),
        _adapting_helps,
    ),
    Claim(
        11,
        "compress",
        "flooradapt is the best variant.",
        "It has the best SNR on Barbara, but is below floorrand at 10 of 11 ranks on Peppers.",
        rule(_EQUAL_SIZE, ALL),
        _flooradapt_is_best,
    ),
    Claim(
        12,
        "compress",
        "Over 90% of the runs lie within 1 dB of their mean.",
        _STATED,
        rule(f"Each image, rank and variant is a case. It needs {_LEAST_FOR_A_TENTH} runs.", ALL),
        _steady,
    ),
    Claim(
        13,
        "compress",
        "Differencing the sequence makes it larger.",
        _STATED,
        rule("The first run of each image, rank and variant is a case.", ALL),
        _differencing_hurts,
    ),
    Claim(
        14,
        "compress",
        "The divergence falls monotonically.",
        _STATED,
        rule("A run agrees if no iteration raises the divergence by over 0.001%.", ALL),
        _monotone,
    ),
    Claim(
        15,
        "compress",
        "Trials are needed only in the first five iterations.",
        _STATED,
        rule("A run agrees if at most 5% of its later quantizations need a second trial.", ALL),
        _trials_only_early,
    ),
    Claim(
        16,
        "compress",
        "Fewer trials are needed when the steps adapt.",
        _STATED,
        rule(
            f"Each image, rank and quantizer is a case, by its mean trials. It needs {LEAST_RUNS} runs.",
            MOST,
        ),
        _fewer_trials,
    ),
]
