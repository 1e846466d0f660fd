"""The eight tables that Brezeale (2012) prints for each data set."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from nmfx.factor.loop import Array
from nmfx.report.results import Results, Runs
from nmfx.report.statistics import NAN, Test, mean_interval, rank_sum, ratio_interval, t_test
from nmfx.report.table import Column, Columns, Format, Table, decimals, only_yes, percent, seconds
from nmfx.study.approaches import APPROACHES
from nmfx.study.cell import Row
from nmfx.study.config import Config


def _pair(key: str, heading: tuple[str, ...], mean: Format, std: Format | None = None) -> list[Column]:
    return [
        Column(f"{key}_mean", (*heading, "mean"), mean),
        Column(f"{key}_std", (*heading, "std"), std or mean),
    ]


def _both(mean: Format, std: Format | None = None) -> list[Column]:
    return _pair("standard", ("Standard",), mean, std) + _pair("multiscale", ("Multiscale",), mean, std)


LEVEL, K, INIT = Column("level", ("level",)), Column("k", ("k",)), Column("init", ("initialization",))
_P = Column("p_value", ("p-value",), decimals(3))
TIMES = Columns([LEVEL, K, INIT, *_both(seconds), _P, Column("faster", ("faster?",), only_yes)])
ITERATIONS = Columns(
    [
        *(LEVEL, K, INIT),
        *_pair("standard", ("Standard",), decimals(2)),
        *_pair("small", ("Multiscale", "small"), decimals(2)),
        *_pair("full", ("Multiscale", "full"), decimals(2)),
    ]
)
INITS = Columns(
    [
        *(LEVEL, K, Column("approach", ("approach",), str.capitalize)),
        *_pair("random", ("Random",), seconds),
        *_pair("qr", ("QR",), seconds),
        *(_P, Column("qr_faster", ("QR faster?",), only_yes)),
    ]
)
ERRORS = Columns(
    [
        *(Column("approach", ("approach",)), LEVEL, K, INIT),
        *(Column(name, (name,), decimals(3)) for name in ("mean", "std", "min", "max")),
    ]
)
ACCURACY = Columns(
    [LEVEL, K, INIT, *_both(percent, decimals(4)), _P, Column("different", ("accuracy diff.?",), only_yes)]
)


def multiscale_tables(results: Results) -> Iterator[Table]:
    config = results.config
    for dataset, solver in product(config.datasets, config.method.solvers):
        maker, sweep = _Maker(config, dataset, solver), results.sweep.where(dataset=dataset, solver=solver)
        for protocol in ("stopStandard", "stopConverged"):
            if runs := sweep.where(protocol=protocol):
                yield maker.times(runs, protocol)
                yield maker.iterations(runs, protocol)
                if len(config.method.inits) == 2:
                    yield maker.inits(runs, protocol)
        if runs := sweep.where(protocol="errors"):
            yield maker.errors(runs)
        if runs := results.classify.where(dataset=dataset, solver=solver):
            yield maker.accuracy(runs)


class _Samples:
    """One measure of some runs, by cell and approach. A cell without runs has an empty sample."""

    def __init__(self, runs: Runs, measure: str) -> None:
        self._values = runs.rows[measure].to_numpy()
        self._groups = runs.rows.groupby(["level", "k", "init", "approach"]).indices

    def __call__(self, approach: str, level: int, k: int, init: str) -> Array:
        return self._values[self._groups.get((level, k, init, approach), [])]


@dataclass(frozen=True)
class _Maker:
    config: Config
    dataset: str
    solver: str

    def times(self, runs: Runs, protocol: str) -> Table:
        sample, rows, tests = _Samples(runs, "seconds"), [], []
        for cell in self._cells():
            standard, multiscale = (sample(approach, **cell) for approach in APPROACHES)
            test, faster = self._race(standard, multiscale, paired=True)
            moments = _moments(standard=standard, multiscale=multiscale)
            rows.append(cell | moments | {"p_value": test["p_value"], "faster": faster})
            tests.append(cell | {"a": "standard", "b": "multiscale"} | test)
        caption = f"Processing times in seconds for {self.dataset} data, {protocol}"
        return self._table(f"{protocol}-times", caption, rows, TIMES, runs, tests, timed=True)

    def iterations(self, runs: Runs, protocol: str) -> Table:
        full, small = _Samples(runs, "iterations"), _Samples(runs, "small_iterations")
        rows = [
            cell
            | _moments(
                standard=full("standard", **cell),
                small=small("multiscale", **cell),
                full=full("multiscale", **cell),
            )
            for cell in self._cells()
        ]
        caption = f"Number of iterations for {self.dataset} data, {protocol}"
        return self._table(f"{protocol}-iterations", caption, rows, ITERATIONS, runs)

    def inits(self, runs: Runs, protocol: str) -> Table:
        sample, rows, tests = _Samples(runs, "seconds"), [], []
        for approach, level, k in product(APPROACHES, self.config.method.levels, self._ranks()):
            cell = {"level": level, "k": k, "approach": approach}
            random, qr = (sample(approach, level, k, init) for init in ("random", "QRColPivot"))
            test, faster = self._race(random, qr, paired=False)
            rows.append(
                cell | _moments(random=random, qr=qr) | {"p_value": test["p_value"], "qr_faster": faster}
            )
            tests.append(cell | {"a": "random", "b": "QRColPivot"} | test)
        caption = f"Random vs. QR initialization, in seconds, for {self.dataset} data, {protocol}"
        return self._table(f"{protocol}-inits", caption, rows, INITS, runs, tests, timed=True)

    def errors(self, runs: Runs) -> Table:
        """Pooled over every full-size iteration of every run, the first included."""
        sample, rows = _Samples(runs, "errors"), []
        for approach, cell in product(APPROACHES, self._cells()):
            pooled = pd.Series(np.concatenate([[], *sample(approach, **cell)]))
            rows.append({"approach": approach} | cell | pooled.agg(["mean", "std", "min", "max"]).to_dict())
        return self._table("errors", f"Errors for {self.dataset} data", rows, ERRORS, runs)

    def accuracy(self, runs: Runs) -> Table:
        sample, rows, tests = _Samples(runs, "accuracy"), [], []
        name, alpha = self.config.datasets[self.dataset].accuracy_test, self.config.stats.alpha
        for cell in self._cells():
            standard, multiscale = (sample(approach, **cell) for approach in APPROACHES)
            test = (t_test if name == "t" else rank_sum)(standard, multiscale, self._alternative())
            verdict = {"p_value": test.p_value, "different": _yes_no(test, test.p_value < alpha)}
            rows.append(cell | _moments(standard=standard, multiscale=multiscale) | verdict)
            change = dict(zip(_CHANGE, mean_interval(multiscale - standard, alpha), strict=True))
            tests.append(
                cell
                | {"a": "standard", "b": "multiscale"}
                | _record(name, standard, multiscale, test)
                | change
            )
        return self._table(
            "accuracy", f"Classification accuracy for {self.dataset} data", rows, ACCURACY, runs, tests
        )

    def _race(self, a: Array, b: Array, *, paired: bool) -> tuple[Row, str | None]:
        """The test of two samples of times, and whether b is faster: significant, with the lower mean."""
        test, alpha = rank_sum(a, b, self._alternative()), self.config.stats.alpha
        speedup = ratio_interval(a, b, alpha, paired=paired)
        record = _record("wilcoxon", a, b, test) | dict(zip(_SPEEDUP, speedup, strict=True))
        return record, _yes_no(test, test.p_value < alpha and speedup.value > 1)

    def _alternative(self) -> str:
        return "two-sided" if self.config.stats.alternative == "two-sided" else "greater"

    def _ranks(self) -> list[int]:
        return self.config.datasets[self.dataset].ranks

    def _cells(self) -> list[dict[str, Any]]:
        grid = product(self.config.method.inits, self.config.method.levels, self._ranks())
        return [{"level": level, "k": k, "init": init} for init, level, k in grid]

    def _table(
        self,
        kind: str,
        caption: str,
        rows: list[Row],
        layout: Columns,
        runs: Runs,
        tests: list[Row] | None = None,
        *,
        timed: bool = False,
    ) -> Table:
        is_papers = self.solver == "als"
        context = {"complete": runs.complete, "machines": runs.rows["machine"].nunique()}
        return Table(
            name=f"{self.dataset}-{kind}" + ("" if is_papers else f"-{self.solver}"),
            kind=kind,
            subject=self.dataset,
            solver=self.solver,
            caption=caption + ("" if is_papers else f", solver {self.solver}"),
            frame=pd.DataFrame(rows),
            layout=layout,
            notes=runs.gaps("level", "k", "init") + (runs.timing_notes() if timed else []),
            tests=[test | context for test in tests or []],
        )


_SPEEDUP = ("speedup", "speedup_ci_low", "speedup_ci_high")
_CHANGE = ("change", "change_ci_low", "change_ci_high")
TEST_COLUMNS = [
    *("table", "dataset", "solver", "level", "k", "init", "approach", "a", "b", "test", "n_a", "n_b"),
    *("statistic", "p_value", "p_holm", "effect_size", *_SPEEDUP, *_CHANGE, "complete", "machines"),
]


def _moments(**samples: Array) -> Row:
    moments = {}
    for name, values in samples.items():
        moments[f"{name}_mean"] = values.mean() if len(values) else NAN
        moments[f"{name}_std"] = values.std(ddof=1) if len(values) > 1 else NAN
    return moments


def _record(name: str, a: Array, b: Array, test: Test) -> Row:
    return {"test": name, "n_a": len(a), "n_b": len(b)} | asdict(test)


def _yes_no(test: Test, holds: bool) -> str | None:
    """No verdict where the test could not run."""
    return None if np.isnan(test.p_value) else "yes" if holds else "no"
