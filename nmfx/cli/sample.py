"""`nmfx sample`."""

from pathlib import Path

import click

import nmfx
from nmfx.cli.group import main
from nmfx.cli.options import names_in


@main.command(epilog="Example: nmfx sample faces --out faces")
@click.argument("name", shell_complete=names_in("nmfx.api.samples", "WRITERS"))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The new file or folder.")
def sample(name: str, out: Path) -> None:
    """Write a sample input to try a tool on.

    \b
    NAME is one of:
      faces, scenes   a folder of class folders
      photo           a colour photograph, as PNG
      matrix          a labelled CSV matrix
      clip            a folder of video frames
      documents       a folder of text files
      ratings         a CSV of users, items and ratings
    """
    click.echo(nmfx.sample(name, out))
