"""Tables that go beyond the multiscale paper: which level to choose, and what another solver changes."""

from collections.abc import Iterator

import pandas as pd

from nmfx.report.multiscale_tables import INIT, LEVEL, K
from nmfx.report.results import Results, Runs
from nmfx.report.table import Column, Columns, Table, decimals, seconds

_SOLVER = Column("solver", ("solver",))
_APPROACHES = [
    Column(f"{approach}_{key}", (approach.capitalize(), key), format_)
    for approach in ("standard", "multiscale")
    for key, format_ in (("seconds", seconds), ("error", decimals(4)))
]
_SPEEDUP = Column("speedup", ("speed-up",), decimals(2))
_BEST = Column("best_level", ("best level",), lambda level: str(level or "none"))
_LEVELS = Columns([_SOLVER, K, INIT, _BEST, *_APPROACHES, _SPEEDUP])
_SOLVERS = Columns([LEVEL, K, INIT, _SOLVER, *_APPROACHES, _SPEEDUP])


def choice_tables(results: Results) -> Iterator[Table]:
    for dataset in results.config.datasets:
        for protocol in ("stopStandard", "stopConverged"):
            if runs := results.sweep.where(dataset=dataset, protocol=protocol):
                means = mean_outcomes(runs)
                yield _table(dataset, protocol, "levels", _best_levels(means), runs)
                if len(results.config.method.solvers) > 1:
                    yield _table(dataset, protocol, "solvers", means, runs)


def mean_outcomes(runs: Runs) -> pd.DataFrame:
    """Each approach's mean time and final error, and the speed-up, for each setting."""
    keys = ["init", "level", "k", "solver"]
    means = runs.rows.groupby([*keys, "approach"])[["seconds", "error"]].mean().unstack("approach")
    means.columns = [f"{approach}_{measure}" for measure, approach in means.columns]
    means["speedup"] = means["standard_seconds"] / means["multiscale_seconds"]
    return means.reset_index().sort_values(keys, ascending=[False, True, True, True])


def _best_levels(means: pd.DataFrame) -> pd.DataFrame:
    best = means.loc[means.groupby(["solver", "init", "k"], sort=False)["speedup"].idxmax()]
    return best.assign(best_level=best["level"].where(best["speedup"] > 1, 0)).sort_values(
        "solver", kind="stable"
    )


def _table(dataset: str, protocol: str, topic: str, frame: pd.DataFrame, runs: Runs) -> Table:
    layout, title = {
        "levels": (_LEVELS, "The level with the greatest speed-up for each k"),
        "solvers": (_SOLVERS, "The solvers side by side"),
    }[topic]
    return Table(
        name=f"{dataset}-{protocol}-{topic}",
        kind=f"{protocol}-{topic}",
        subject=dataset,
        caption=f"{title}, with mean times and final errors, for {dataset} data, {protocol}",
        frame=frame[[column.key for column in layout.columns]].reset_index(drop=True),
        layout=layout,
        notes=runs.gaps("solver", "level", "k", "init") + runs.timing_notes(),
    )
