"""`nmfx train`, `nmfx predict` and `nmfx eigenfaces`."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import nmfx
from nmfx.cli.group import main
from nmfx.cli.options import EXISTING, EXISTING_FILE, OUT_FILE, choice_option, out_folder, tool_options

if TYPE_CHECKING:
    from nmfx.apps.recognizer import Recognizer

_MOST_CONFUSIONS = 10

_exclude = click.option(
    "--exclude", multiple=True, metavar="PATTERN", help="Leave out files or folders: '*Ambient*'. Repeatable."
)


def _pixels(default: int) -> Any:
    return click.option(
        "--pixels", default=default, show_default=True, help="Scale pictures down to about this many pixels."
    )


@main.command(epilog="Example: nmfx sample faces --out faces && nmfx train faces --out model.npz")
@click.argument("folder", type=EXISTING)
@click.option("--out", required=True, type=OUT_FILE, help="The model, as .npz.")
@choice_option(
    "--model", ["auto", "nmf", "eigenfaces", "fisherfaces"], help="auto chooses by cross-validation."
)
@choice_option(
    "--lighting",
    ["auto", "none", "root", "local"],
    help="Grey levels as they are, their square roots, or divided by a blurred copy.",
)
@click.option("-k", "--rank", type=int, help="Components.  [default: nmf 10, eigenfaces 50, fisherfaces 150]")
@_pixels(2500)
@_exclude
@tool_options
def train(folder: Path, out: Path, **options: Any) -> None:
    """Learn to recognize classes of pictures.

    Each subfolder of FOLDER is a class, and its name is the label.
    """
    for line in _summary(nmfx.train(folder, out, **options)):
        click.echo(line)


def _summary(recognizer: "Recognizer") -> Iterator[str]:
    labels, counts, (height, width) = recognizer.labels, recognizer.confusion, recognizer.shape
    choice = f"{recognizer.model}, lighting {recognizer.lighting}"
    yield f"Model: {choice}; {len(labels)} classes at {height}×{width} pixels"
    if math.isnan(recognizer.accuracy):
        yield "No estimate of accuracy: that needs a class with two different pictures."
        return
    tally = f"{counts.trace()} of {counts.sum()} held-out pictures"
    yield f"Estimated accuracy: {recognizer.accuracy:.1%} ({tally})"
    pairs = sorted(
        (pair for pair in zip(*counts.nonzero(), strict=True) if pair[0] != pair[1]), key=lambda p: -counts[p]
    )
    yield "Confusions:" if pairs else "Confusions: none"
    for true, given in pairs[:_MOST_CONFUSIONS]:
        yield f"{counts[true, given]:5}  {labels[true]} taken for {labels[given]}"
    if rest := pairs[_MOST_CONFUSIONS:]:
        yield f"{sum(counts[pair] for pair in rest):5}  in {len(rest)} other pairs"


@main.command(epilog="Example: nmfx predict model.npz faces/view1 photo.jpg > labels.csv")
@click.argument("model", type=EXISTING_FILE)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=EXISTING)
@click.option("--reject", is_flag=True, help="Label a picture unknown if it is far from every class.")
@_exclude
@tool_options
def predict(model: Path, paths: tuple[Path, ...], seed: int, **options: Any) -> None:
    """Label pictures with a trained model.

    Each PATH is a picture or a folder. Prints CSV: path, label, score (0 is a toss-up, 1 a perfect
    match), runner_up.
    """
    from nmfx.io.csv_file import print_csv

    print_csv(sys.stdout, ["path", "label", "score", "runner_up"], nmfx.predict(model, paths, **options))


@main.command(epilog="Example: nmfx eigenfaces faces --out eigen --query faces/view1/1.png")
@click.argument("folder", type=EXISTING)
@out_folder
@click.option(
    "--query", type=EXISTING_FILE, metavar="IMAGE", help="A picture to rebuild, and to find the like of."
)
@click.option("-k", "--rank", default=100, show_default=True, help="The most eigenfaces to keep.")
@_pixels(16384)
@_exclude
@tool_options
def eigenfaces(folder: Path, out: Path, **options: Any) -> None:
    """Show what a folder of faces is made of.

    Writes the mean face, the eigenfaces beside NMF's parts, the variance explained, and each picture's
    coordinates. FOLDER may have subfolders.
    """
    space = nmfx.eigenfaces(folder, out, **options)
    click.echo(
        f"{len(space.shares)} eigenfaces explain {space.shares.sum():.1%} of the variance "
        f"of {len(space.names)} pictures. See {out}"
    )
