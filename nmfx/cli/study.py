"""The steps of a study."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import nmfx
from nmfx.cli.group import StudyCommand, main
from nmfx.cli.options import OUT_FOLDER
from nmfx.cli.progress import duration, progress_bar

if TYPE_CHECKING:
    from nmfx.api.study import Study, Summary

_CONFIG = "CONFIG is a YAML file, or one of the shipped configs: demo (the default), paper or available."
_EXPERIMENTS = ("sweep", "classify", "compress")


def _step(name: str, help_: str, example: str, show: Callable[["Summary"], None] | None = None) -> None:
    @main.command(
        name, cls=StudyCommand, help=f"{help_}\n\n{_CONFIG}", epilog=f"Example: nmfx {name} {example}"
    )
    @click.argument("config", type=click.Path(readable=False), default="demo")
    @click.option("--out", type=OUT_FOLDER, help="The study's folder.  [default: results/<config name>]")
    @click.option(
        "--set", "overrides", multiple=True, metavar="KEY.PATH=VALUE", help="Change the config. Repeatable."
    )
    @click.option(
        "--jobs", type=click.IntRange(1, 1024), help="Worker processes.  [default: the cores available]"
    )
    @click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    @click.option(
        "--dry-run", is_flag=True, help="Print the runs, the memory and the time, and write nothing."
    )
    def command(config: str, dry_run: bool, **options: Any) -> None:
        study = nmfx.Study(config, progress=progress_bar, **options)
        if dry_run:
            return _show_estimate(study, [name] if name in _EXPERIMENTS else None)
        summary = getattr(study, name)()
        if show:
            show(summary)
        _finish(study, summary)


def _show_estimate(study: "Study", experiments: list[str] | None) -> None:
    from tabulate import tabulate

    estimates = study.estimate(experiments)
    rows = [
        [e.experiment, e.runs, e.missing, f"{e.memory / 1e6:,.0f} MB", duration(e.seconds)] for e in estimates
    ]
    click.echo(tabulate(rows, ["step", "runs", "to do", "memory a worker", "time"], intfmt=","))
    missing, seconds = sum(e.missing for e in estimates), sum(e.seconds for e in estimates)
    click.echo(
        f"\n{missing:,} runs to do: about {duration(seconds)} with --jobs {study.jobs} on this machine."
    )


def _show_tables(summary: "Summary") -> None:
    for table in summary.tables:
        click.echo(f"{table}\n")


def _show_claims(summary: "Summary") -> None:
    for claim in summary.claims:
        click.echo(f"{claim['claim']:>2}. {claim['verdict']:<20}{claim['statement']}")
    if summary.claims:
        click.echo(f"\nThe evidence, the tables and the figures are in {summary.out / 'report.html'}")


def _finish(study: "Study", summary: "Summary") -> None:
    if study.config.uses_samples():
        click.echo(
            "This study runs on sample data: it shows how nmfx works, not what the papers found.", err=True
        )
    if summary.failures:
        cell, run, cause = summary.failures[0]
        raise click.ClickException(
            f"{len(summary.failures)} runs failed. The first was run {run} of {cell}: {cause}\n"
            f"All are listed in {summary.out / 'runs'}/*-failures.csv. The same command tries them again."
        )
    click.echo(f"Results are in {summary.out}", err=True)


_step(
    "replicate",
    "Run every step of a study, and say which claims hold.",
    "available --set sweep.runs=5",
    _show_claims,
)
_step("ingest", "Turn the images into class matrices.", "study.yaml")
_step("sweep", "Time the standard and the multiscale approach.", "study.yaml --jobs 4")
_step("classify", "Classify held-out images with both approaches.", "study.yaml --set classify.runs=20")
_step("compress", "Store pictures as integer factors (IMF).", "paper --dry-run")
_step("stats", "Test the stored runs, and write the tables as CSV and LaTeX.", "study.yaml", _show_tables)
_step("report", "Write the claims, the figures, report.html and report.tex.", "study.yaml", _show_claims)
