"""The figures of the IMF study, for each picture."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nmfx.factor.blocks import from_blocks
from nmfx.io.sequence import Factors
from nmfx.report.figure import Plot, panels, plain_log_labels, spread
from nmfx.report.imf_tables import VARIANTS, codec_sizes, sizes
from nmfx.report.results import Results, Runs, select

_BLOCKS_SHOWN = 60


def imf_figures(results: Results) -> Iterator[Plot]:
    for image in results.inputs.pictures:
        if runs := results.compress.where(image=image):
            yield _size_against_snr(image, runs)
            first = select(runs.rows, run=0)
            variant = next((name for name in reversed(VARIANTS) if name in set(first["method"])), None)
            if variant:
                rank = int(select(first, method=variant)["rank"].min())
                yield _divergence(image, rank, select(first, rank=rank).dropna(subset="divergences"))
                yield from _levels(image, results, variant, rank)
            yield from _pictures(image, results, first[first["method"].isin([variant, "nmf"])])


def _size_against_snr(image: str, runs: Runs) -> Plot:
    figure, ((ax,),) = panels(1, 1, height=3.8)
    for method, points in pd.concat([sizes(runs), codec_sizes(runs)]).groupby("method", sort=False):
        ax.semilogx(
            points["size_kb"],
            points["snr_db"],
            "o-" if method in VARIANTS else "s--",
            markersize=4,
            label=method,
        )
    ax.set(xlabel="size (kB)", ylabel="SNR (dB)")
    plain_log_labels(ax.xaxis)
    figure.legend(loc="outside right center", frameon=False)
    return Plot(image, "size", f"Mean size against mean SNR ({image}). Each point is a rank.", figure)


def _divergence(image: str, rank: int, first_runs: pd.DataFrame) -> Plot:
    figure, ((left, right),) = panels(1, 2, height=2.8)
    for method, divergences, trials in first_runs[["method", "divergences", "trials"]].itertuples(
        index=False
    ):
        iterations = np.arange(1, len(divergences) + 1)
        (line,) = left.semilogy(iterations, np.maximum(divergences, 1e-9), linewidth=1, label=method)
        if method in VARIANTS:
            smooth = pd.Series(np.mean(trials, axis=1)).rolling(20, min_periods=1).mean()
            right.plot(iterations, smooth, linewidth=1, color=line.get_color())
    left.set(xlabel="iteration", ylabel="divergence")
    plain_log_labels(left.yaxis)
    right.set(xlabel="iteration", ylabel="trials (mean of 20 iterations)")
    left.legend(frameon=False)
    return Plot(
        image,
        "divergence",
        f"The divergence and the quantizer's trials in the first run at R = {rank} ({image}).",
        figure,
    )


def _levels(image: str, results: Results, variant: str, rank: int) -> Iterator[Plot]:
    if stored := results.factors("compress", image=image, method=variant, rank=rank):
        steps, H = stored["h_steps"], stored["H"][:, :_BLOCKS_SHOWN]
        components = np.argsort(steps)[spread(list(range(rank)), 3)]
        figure, axes = panels(1, len(components), height=2.8)
        for ax, r in zip(axes.flat, components, strict=True):
            levels = np.unique(H[r]) * steps[r]
            ax.hlines(levels, 0, H.shape[1], color="lightgrey", linewidth=0.6, linestyles="dashed")
            ax.plot(H[r] * steps[r], "o", markersize=3)
            ax.set(title=f"row {r + 1} of H, step {steps[r]:.3g}", xlabel="block")
        caption = (
            f"The levels of the finest, a middle and the coarsest row of H ({image}, {variant}, R = {rank})."
        )
        yield Plot(image, "levels", caption, figure)


def _pictures(image: str, results: Results, first_runs: pd.DataFrame) -> Iterator[Plot]:
    if first_runs.empty:
        return
    original = results.picture(image)
    shown = [("original", original)]
    chosen = first_runs[first_runs["rank"].isin(spread(list(first_runs["rank"].unique()), 2))]
    for rank, method, size, snr in chosen[["rank", "method", "size_kb", "snr_db"]].itertuples(index=False):
        if stored := results.factors("compress", image=image, method=method, rank=rank):
            factors = Factors(*(stored[name] for name in Factors._fields))
            shown.append(
                (
                    f"{method}, R = {rank}\n{size:.0f} kB, {snr:.1f} dB",
                    from_blocks(factors.product(), original.shape),
                )
            )
    figure, axes = panels(1, len(shown), height=min(9 / len(shown), 3) + 0.3)
    for ax, (title, picture) in zip(axes.flat, shown, strict=True):
        ax.imshow(picture, cmap="gray", vmin=0, vmax=255)
        ax.set_title(title, fontsize=9)
        ax.set_axis_off()
    yield Plot(
        image, "pictures", f"The picture rebuilt from the stored factors of the first run ({image}).", figure
    )
