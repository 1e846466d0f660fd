"""The report: claims.csv, the figures, report.html and report.tex."""

import base64
import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import jinja2
import matplotlib

from nmfx.io.atomic import write_text
from nmfx.io.csv_file import write_csv
from nmfx.io.plots import save_figure
from nmfx.report import imf_claims, latex, multiscale_claims, published
from nmfx.report.figure import DPI, STYLE, Plot
from nmfx.report.imf_figures import imf_figures
from nmfx.report.multiscale_figures import multiscale_figures
from nmfx.report.results import Results
from nmfx.report.table import Table
from nmfx.report.tables import cautions
from nmfx.study.cell import digest

_ORIGINS = {
    "paper": "the paper's data",
    "stand-in": "a stand-in for the paper's data",
    "sample": "sample data, which shows how nmfx works and says nothing about the papers",
    "own": "your own data, not the papers'",
}
# Jinja's usual braces are LaTeX's too.
_TEX_SYNTAX = {
    f"{kind}_{end}_string": mark
    for kind, marks in {"block": ("<%", "%>"), "variable": ("<<", ">>"), "comment": ("<#", "#>")}.items()
    for end, mark in zip(("start", "end"), marks, strict=True)
}


@dataclass(frozen=True)
class _Saved:
    path: Path
    caption: str

    def data_url(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.path.read_bytes()).decode()


def write_report(results: Results, tables: list[Table]) -> list[Path]:
    """Write the report's files, and return them."""
    claims, figures = _judge(results, tables), _draw(results)
    csv, html, tex = (results.path / name for name in ("claims.csv", "report.html", "report.tex"))
    write_csv(csv, list(claims[0]), [list(claim.values()) for claim in claims])
    content = {
        "claims": claims,
        "data": _describe_data(results),
        "cautions": cautions(results),
        "tables": tables,
        "figures": figures,
        "results": results,
        "machines": sorted(
            {
                m
                for runs in (results.sweep, results.classify, results.compress)
                if runs
                for m in runs.rows["machine"]
            }
        ),
        "published": published,
    }
    write_text(html, _template("report.html", autoescape=True).render(content))
    write_text(tex, _template("report.tex", **_TEX_SYNTAX).render(content, table_tex=latex.table_tex))
    return [csv, html, tex, *(figure.path for figure in figures)]


def _judge(results: Results, tables: list[Table]) -> list[dict[str, object]]:
    rows = []
    for claim in multiscale_claims.CLAIMS + imf_claims.CLAIMS:
        finding = claim.assess(results, tables)
        about: dict[str, object] = {
            "claim": claim.number,
            "statement": claim.statement,
            "verdict": finding.verdict,
        }
        rows.append(about | {"paper": claim.paper, "ours": finding.evidence, "rule": claim.rule})
    return rows


def _describe_data(results: Results) -> list[str]:
    lines = []
    for name, matrices in results.inputs.classes.items():
        images, (height, width) = sum(matrix.count for matrix in matrices), matrices[0].shape
        origin = _ORIGINS[results.dataset_origin(name)]
        lines.append(f"{name} ({len(matrices)} classes, {images:,} images of {height}×{width}): {origin}.")
    for name, matrix in results.inputs.pictures.items():
        (height, width), origin = matrix.shape, _ORIGINS[results.picture_origin(name)]
        lines.append(f"{name} (one picture of {height}×{width}): {origin}.")
    return lines


def _draw(results: Results) -> list[_Saved]:
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        return [
            _save(plot, results.path / "figures")
            for plot in chain(multiscale_figures(results), imf_figures(results))
        ]


def _save(plot: Plot, folder: Path) -> _Saved:
    # LaTeX reads these names, so they keep to letters and digits. The digest keeps altered names apart.
    plain = re.sub(r"[^A-Za-z0-9-]", "-", plot.subject)
    path = (
        folder / f"{plain}{'' if plain == plot.subject else '-' + digest(plot.subject)[:6]}-{plot.topic}.png"
    )
    save_figure(plot.figure, path, DPI)
    return _Saved(path, plot.caption)


def _template(name: str, **syntax: Any) -> jinja2.Template:
    loader = jinja2.PackageLoader("nmfx.report")
    environment = jinja2.Environment(
        loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True, **syntax
    )
    environment.filters["tex"] = latex.escape
    return environment.get_template(name)
