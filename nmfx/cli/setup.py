"""Getting ready for a study, and checking one."""

import shlex
from pathlib import Path
from typing import Any

import click

import nmfx
from nmfx.cli.group import StudyCommand, main
from nmfx.cli.options import EXISTING, OUT_FILE, OUT_FOLDER, names_in


@main.command(cls=StudyCommand, epilog="Example: nmfx check results/demo --against results/reference/demo")
@click.argument("results", type=EXISTING)
@click.option("--against", "baseline", required=True, type=EXISTING, help="A study's folder, or its tables.")
@click.option("--speedups", is_flag=True, help="Compare the speed-ups too. They need an idle machine.")
@click.option(
    "--tolerance", type=click.FloatRange(min=0), default=1.0, help="Multiply every tolerance by this."
)
def check(results: Path, baseline: Path, **options: Any) -> None:
    """Exit 1 where a study's results drifted from a baseline."""
    comparison = nmfx.check(results, baseline, **options)
    for drift in comparison.drifts:
        click.echo(drift)
    click.echo(f"{comparison.compared} values compared, {len(comparison.drifts)} drifted or missing.")
    click.get_current_context().exit(1 if comparison.drifts else 0)


@main.command(cls=StudyCommand, epilog="Example: nmfx init photos")
@click.argument("folder", type=EXISTING, default=".")
@click.option("--out", type=OUT_FILE, default="study.yaml", show_default=True, help="The config to write.")
def init(folder: Path, out: Path) -> None:
    """Write a commented config for a folder of class folders."""
    click.echo(f"Wrote {nmfx.init(folder, out=out)}. Run it with: nmfx replicate {shlex.quote(str(out))}")


@main.command(cls=StudyCommand, epilog="Example: nmfx fetch orl")
@click.argument("name", shell_complete=names_in("nmfx.io.sources", "SOURCES"))
@click.option("--out", type=OUT_FOLDER, help="The data folder.  [default: $NMFX_DATA, else data]")
@click.option("--mirror", metavar="URL", help="A folder on another server that has the same files.")
def fetch(name: str, **options: Any) -> None:
    """Download a public data set into the data folder.

    NAME is uw-concepts, yaleb, orl, barbara, peppers-colour, 20news or ml-100k. For yaleb-full, scenes and
    peppers no address is known, and it says what to put where.
    """
    click.echo(nmfx.fetch(name, **options))
