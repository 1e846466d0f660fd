"""Tables 2 and 3 of de Fréin (2014), and the comparisons that they leave out."""

from collections.abc import Callable, Iterator

import pandas as pd

from nmfx.factor.imf import METHODS
from nmfx.report.results import Results, Runs, select
from nmfx.report.table import Column, Columns, Grid, Layout, Table, decimals, shown
from nmfx.study.codecs import CODECS

VARIANTS = tuple(method for method in METHODS if method != "nmf")
_BYTES = {"float64": 8, "float32": 4, "float16": 2}
_PACKERS = ("xz", "bzip2", "differenced")
_STORAGE = Columns(
    [
        *(
            Column("rank", ("R",)),
            Column("method", ("method",)),
            Column("size_kb", ("mean kB",), decimals(2)),
        ),
        *(Column(f"{name}_ratio", ("times smaller than", name), decimals(2)) for name in _BYTES),
        Column("float16_loss_db", ("float16", "loss (dB)"), decimals(4)),
        *(Column(f"{name}_kb", ("first run (kB)", name), decimals(2)) for name in ("gzip", *_PACKERS)),
    ]
)


def imf_tables(results: Results) -> Iterator[Table]:
    for image in results.inputs.pictures:
        runs = results.compress.where(image=image)
        for kind, (measure, layout, caption) in _KINDS.items():
            if runs and not (frame := measure(runs)).empty:
                yield Table(
                    f"{image}-{kind}",
                    kind,
                    image,
                    f"{image}: {caption}",
                    frame,
                    layout,
                    runs.gaps("rank", "method"),
                )


def codec_sizes(runs: Runs) -> pd.DataFrame:
    rows = runs.rows[runs.rows["method"].isin(CODECS)]
    return rows[["rank", "method", "size_kb", "snr_db"]].reset_index(drop=True)


def sizes(runs: Runs) -> pd.DataFrame:
    """The mean size and SNR of each rank and method, with nmf-gzip as a method of its own."""
    means = _with_every_column(runs).groupby(["rank", "method"])[["size_kb", "snr_db", "gzip_kb"]].mean()
    means = runs.plan.loc[runs.plan["method"].isin(METHODS), ["rank", "method"]].join(
        means, on=["rank", "method"]
    )
    gzipped = select(means, method="nmf").assign(method="nmf-gzip", size_kb=means["gzip_kb"])
    together = pd.concat([means, gzipped.dropna(subset="rank")]).sort_index(kind="stable")
    return together[["rank", "method", "size_kb", "snr_db"]].astype({"rank": int}).reset_index(drop=True)


def _by_rank(frame: pd.DataFrame) -> Grid:
    size, snr = (frame.pivot(index="rank", columns="method", values=key) for key in ("size_kb", "snr_db"))
    rows = []
    for method in (name for name in (*VARIANTS, *CODECS) if name in size):
        rows.append([f"{method} (kB)", *(shown(value, decimals(2)) for value in size[method])])
        rows.append(["SNR (dB)", *(shown(value, decimals(2)) for value in snr[method])])
    if "nmf" in size:
        for method, title, places in (("nmf", "NMF (kB)", 0), ("nmf-gzip", "NMF-gzip (kB)", 1)):
            ratios = size[method] / size.get("flooradapt", float("nan"))
            brackets = ("" if pd.isna(ratio) else f"({ratio:.0f})" for ratio in ratios)
            rows.append(
                [
                    title,
                    *(shown(kb, decimals(places)) + b for kb, b in zip(size[method], brackets, strict=True)),
                ]
            )
        rows.append(["SNR (dB) NMF", *(shown(value, decimals(1)) for value in snr["nmf"])])
    return Grid([("R",), *((str(rank),) for rank in size.index)], rows)


def _storage(runs: Runs) -> pd.DataFrame:
    rows = _with_every_column(runs)
    integer, keys = rows[rows["method"].isin(VARIANTS)], ["rank", "method"]
    frame = integer.groupby(keys, sort=False)[["size_kb", "values"]].mean()
    for name, width in _BYTES.items():
        frame[f"{name}_ratio"] = frame["values"] * width / 1000 / frame["size_kb"]
    first, real = (select(part, run=0) for part in (integer, select(rows, method="nmf")))
    loss = (real["snr_db"] - real["float16_snr_db"]).set_axis(real["rank"]).rename("float16_loss_db")
    frame = frame.join(first.set_index(keys)[[f"{name}_kb" for name in ("gzip", *_PACKERS)]]).reset_index()
    return frame.join(loss, on="rank")[[column.key for column in _STORAGE.columns]]


def _with_every_column(runs: Runs) -> pd.DataFrame:
    """Some measures are taken only of some methods, or only in the first run."""
    measures = ["values", "float16_snr_db", *(f"{name}_kb" for name in ("gzip", *_PACKERS))]
    return runs.rows.assign(**{name: float("nan") for name in measures if name not in runs.rows})


_KINDS: dict[str, tuple[Callable[[Runs], pd.DataFrame], Layout, str]] = {
    "imf": (sizes, _by_rank, "mean file size and SNR (dB) vs R. Rounded compression ratios are in brackets."),
    "storage": (_storage, _STORAGE, "IMF against binary factors, and under other packers"),
    "codecs": (codec_sizes, _by_rank, "the .imf codec at rank R, and image codecs, at the SNR of flooradapt"),
}
