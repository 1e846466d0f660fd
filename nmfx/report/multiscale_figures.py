"""The figures of the multiscale study, for each data set."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from nmfx.io.folders import as_picture
from nmfx.report.choice_tables import mean_outcomes
from nmfx.report.figure import COLOURS, Plot, mosaic, panels, plain_log_labels, spread
from nmfx.report.results import Results, Runs, select
from nmfx.study.approaches import APPROACHES

_MOST_NAMED_CLASSES = 20
_MOST_BASIS_IMAGES = 20


def multiscale_figures(results: Results) -> Iterator[Plot]:
    for dataset in results.config.datasets:
        sweep = results.sweep.where(dataset=dataset)
        for solver in results.config.method.solvers:
            suffix = "" if solver == "als" else f"-{solver}"
            about = f"{dataset}, solver {solver}"
            if runs := sweep.where(solver=solver):
                yield _errors(dataset, f"errors{suffix}", about, runs.timed().rows)
                yield _times(dataset, f"times{suffix}", about, runs.timed().rows)
                yield from _basis(dataset, f"basis{suffix}", about, results, solver)
            if runs := results.classify.where(dataset=dataset, solver=solver):
                names = [matrix.name for matrix in results.inputs.classes[dataset]]
                yield _confusion(dataset, f"confusion{suffix}", about, runs.rows, names)
        if sweep:
            yield _speedups(dataset, sweep)


def _errors(dataset: str, topic: str, about: str, rows: pd.DataFrame) -> Plot:
    level, ranks = rows["level"].min(), spread(list(rows["k"].unique()), 2)
    settings = list(product(rows["init"].unique(), ranks))
    protocols = rows["protocol"].unique()
    figure, axes = panels(len(protocols), len(settings))
    for ax, (protocol, (init, k)) in zip(axes.flat, product(protocols, settings), strict=True):
        ax.set_title(f"{protocol}\n{init}, k = {k}", fontsize=9)
        ax.set_xlabel("iteration")
        if not (cell := select(rows, protocol=protocol, init=init, k=k, level=level)).empty:
            _draw_typical_run(ax, cell)
    if drawn := [ax for ax in axes.flat if ax.lines]:
        drawn[0].legend(frameon=False, fontsize=8)
    figure.supylabel("relative error", fontsize=9)
    caption = f"Error by iteration at level {level} ({about}). Each run shown is a median one."
    return Plot(dataset, topic, caption, figure)


def _draw_typical_run(ax: Axes, cell: pd.DataFrame) -> None:
    standard, multiscale = (select(cell, approach=approach) for approach in APPROACHES)
    saved = standard["iterations"].to_numpy() - multiscale["iterations"].to_numpy()
    typical = np.argsort(saved, kind="stable")[len(saved) // 2]
    for label, rows, key, line in (
        ("standard", standard, "errors", "-"),
        ("multiscale, small", multiscale, "small_errors", ":"),
        ("multiscale, full", multiscale, "errors", "-"),
    ):
        errors = np.maximum(rows[key].iloc[typical], 1e-16)
        ax.semilogy(
            range(1, len(errors) + 1), errors, f".{line}", color=COLOURS[label.split(",")[0]], label=label
        )
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    plain_log_labels(ax.yaxis)


def _times(dataset: str, topic: str, about: str, rows: pd.DataFrame) -> Plot:
    protocols, inits = rows["protocol"].unique(), rows["init"].unique()
    figure, axes = panels(len(protocols), len(inits), sharey=True)
    for ax, (protocol, init) in zip(axes.flat, product(protocols, inits), strict=True):
        ax.set(title=f"{protocol}, {init}", yscale="log")
        if not (runs := select(rows, protocol=protocol, init=init)).empty:
            _draw_boxes(ax, runs)
    for ax in axes[:, 0]:
        ax.set_ylabel("seconds")
        plain_log_labels(ax.yaxis)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    return Plot(
        dataset,
        topic,
        f"The distribution of times ({about}). Whiskers reach the least and the greatest.",
        figure,
    )


def _draw_boxes(ax: Axes, runs: pd.DataFrame) -> None:
    for offset, approach in zip((-0.18, 0.18), APPROACHES, strict=True):
        cells = {
            key: times.to_numpy()
            for key, times in select(runs, approach=approach).groupby(["level", "k"])["seconds"]
        }
        ax.boxplot(
            list(cells.values()),
            positions=np.arange(len(cells)) + offset,
            widths=0.3,
            whis=(0, 100),
            patch_artist=True,
            boxprops={"facecolor": COLOURS[approach]},
            medianprops={"color": "white"},
            label=approach,
        )
    ax.set_xticks(range(len(cells)), [f"k={k}\nlevel {level}" for level, k in cells])


def _speedups(dataset: str, sweep: Runs) -> Plot:
    rows = sweep.timed().rows
    protocols, inits = rows["protocol"].unique(), rows["init"].unique()
    figure, axes = panels(len(protocols), len(inits), sharey=True)
    for row, protocol in zip(axes, protocols, strict=True):
        means = mean_outcomes(sweep.where(protocol=protocol))
        for ax, init in zip(row, inits, strict=True):
            for (solver, level), line in select(means, init=init).groupby(["solver", "level"]):
                style = "o-" if solver == "als" else "s--"
                ax.plot(
                    line["k"],
                    line["speedup"],
                    style,
                    color=f"C{level % 10}",
                    label=f"{solver}, level {level}",
                )
            ax.axhline(1, color="grey", linewidth=0.8)
            ax.set(title=f"{protocol}, {init}", xlabel="k", xticks=spread(list(means["k"].unique()), 10))
        row[0].set_ylabel("speed-up")
    axes[0, 0].set_ylim(bottom=0)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    caption = f"Mean time, standard over multiscale ({dataset}). Above the line, multiscale is faster."
    return Plot(dataset, "speedup", caption, figure)


def _basis(dataset: str, topic: str, about: str, results: Results, solver: str) -> Iterator[Plot]:
    k, level = min(results.config.datasets[dataset].ranks), min(results.config.method.levels)
    if factors := results.factors("sweep", dataset=dataset, solver=solver, k=k, level=level):
        shape, shown = results.inputs.classes[dataset][0].shape, min(k, _MOST_BASIS_IMAGES)
        sheets = [
            mosaic([as_picture(w, shape) for w in factors[f"{a}_W"].T[:shown]], min(shown, 10))
            for a in APPROACHES
        ]
        figure, axes = panels(2, 1, height=min(2.2, 0.3 + 9 * sheets[0].shape[0] / sheets[0].shape[1]))
        for ax, approach, sheet in zip(axes.flat, APPROACHES, sheets, strict=True):
            ax.imshow(sheet, cmap="gray", vmin=0, vmax=1)
            ax.set_title(approach)
            ax.set_axis_off()
        yield Plot(
            dataset, topic, f"The basis images of one class, at k = {k} and level {level} ({about}).", figure
        )


def _confusion(dataset: str, topic: str, about: str, rows: pd.DataFrame, names: list[str]) -> Plot:
    init, k, level = rows["init"].iloc[0], rows["k"].max(), rows["level"].max()
    figure, axes = panels(1, 2, height=3.9, sharey=True)
    for ax, approach in zip(axes.flat, APPROACHES, strict=True):
        counts = np.zeros((len(names), len(names)))
        for confusion in select(rows, init=init, k=k, level=level, approach=approach).get("confusion", ()):
            actual, guess, number = np.transpose(confusion)
            counts[actual, guess] += number
        image = ax.imshow(
            counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), cmap="Blues", vmin=0, vmax=1
        )
        ax.set(title=approach, xlabel="classified as")
        if len(names) <= _MOST_NAMED_CLASSES:
            ax.set_xticks(range(len(names)), [name[:16] for name in names], rotation=60, ha="right")
            ax.set_yticks(range(len(names)), [name[:16] for name in names])
    axes[0, 0].set_ylabel("true class")
    figure.colorbar(image, ax=axes, label="share of the class", shrink=0.8)
    return Plot(
        dataset,
        topic,
        f"Confusions over all splits, at k = {k}, level {level} and the {init} start ({about}).",
        figure,
    )
