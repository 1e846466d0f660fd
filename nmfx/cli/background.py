"""`nmfx background`."""

from pathlib import Path
from typing import Any

import click

import nmfx
from nmfx.cli.group import main
from nmfx.cli.options import EXISTING, choice_option, out_folder, tool_options


@main.command(epilog="Example: nmfx sample clip --out clip && nmfx background clip --out separated")
@click.argument("source", type=EXISTING)
@out_folder
@choice_option(
    "--method",
    ["robust", "svd"],
    help="A low-rank model that passes over the foreground, or the plain truncated SVD.",
)
@click.option("-k", "--rank", type=int, help="The most components of the background.  [default: 3; svd: 1]")
@click.option(
    "--threshold",
    type=float,
    default=12,
    show_default=True,
    help="Grey levels by which the foreground differs. Lower finds fainter things.",
)
@click.option(
    "--window",
    type=int,
    default=600,
    show_default=True,
    help="Frames that a background is learned from. What rests for half of them joins it.",
)
@click.option("--fps", type=float, help="Use at most this many frames of each second.")
@click.option("--source-fps", type=float, help="The rate of the source.  [default: a video's own, else 25]")
@choice_option(
    "--foreground",
    ["auto", "video", "frames", "none"],
    help="foreground.mp4, or PNG files with transparency. auto is video where PyAV is installed.",
)
@click.option(
    "--threads",
    type=click.IntRange(1, 256),
    help="Frames to work on at once.  [default: one for each core, up to 8]",
)
@tool_options
def background(source: Path, out: Path, **options: Any) -> None:
    """Split a clip into its background and foreground.

    SOURCE is a video or a folder of frames, from a camera that stands still.
    """
    click.echo(f"Wrote the background and {nmfx.background(source, out, **options).frames:,} masks to {out}")
