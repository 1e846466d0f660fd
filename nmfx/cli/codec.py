"""`nmfx encode` and `nmfx decode`."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any

import click

import nmfx
from nmfx.cli.group import main
from nmfx.cli.options import EXISTING, OUT_FILE, tool_options


def _bytes(text: object) -> int:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) *([km]?)b?", str(text).lower())):
        raise ValueError(f"{text!r} is not a size, such as 20000, 20kB or 1.5MB.")
    return int(Decimal(match[1]) * {"": 1, "k": 1000, "m": 1000**2}[match[2]])


@main.command(epilog="Example: nmfx encode photo.png --out photo.imf --size 20kB")
@click.argument("source", metavar="INPUT", type=EXISTING)
@click.option("--out", required=True, type=OUT_FILE, help="The .imf file.")
@click.option("-k", "--rank", type=click.IntRange(min=1), help="Components.  [default: the best number]")
@click.option("--snr", type=float, metavar="DB", help="The least SNR.")
@click.option("--psnr", type=float, metavar="DB", help="The least PSNR, for a picture.")
@click.option("--size", type=_bytes, metavar="BYTES", help="The largest size: 20000, 20kB or 1.5MB.")
@click.option(
    "--max-loss", type=float, metavar="DB", help="The most to lose against the real-valued factors."
)
@click.option("--symbols", type=int, metavar="N", help="Use only the integers 0 to N − 1.")
@click.option(
    "--labels",
    type=click.Choice(["auto", "both", "rows", "columns", "none"], case_sensitive=False),
    default="auto",
    help="Which axes of a CSV have labels.",
)
@click.option("--variable", metavar="NAME", help="Which matrix of an .npz or .mat file.")
@tool_options
def encode(source: Path, out: Path, **options: Any) -> None:
    """Compress a picture, a matrix or a saved fit into an .imf file.

    Give at most one of --snr, --psnr, --size and --max-loss. With none, -k or a fit means --max-loss 1,
    and otherwise a picture is kept at a PSNR of 36 dB.
    """
    file = nmfx.encode(source, out, **options)
    quality = f"SNR {file.snr:.2f} dB, PSNR {file.psnr:.2f} dB"
    click.echo(f"{out}: {file.size} bytes, rank {file.rank}, {quality}, ratio {file.ratio:.1f}")


@main.command(epilog="Example: nmfx decode photo.imf --out decoded.png")
@click.argument("source", metavar="FILE.imf", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", required=True, type=OUT_FILE, help="A .png, .npy or .npz file.")
@tool_options
def decode(source: Path, out: Path, seed: int) -> None:
    """Turn an .imf file back into a picture, a matrix or factors.

    \b
    The suffix of --out chooses:
      .png   the picture
      .npy   the reconstruction, shaped like the input
      .npz   the integers W and H, with w_step and h_step
    """
    file = nmfx.decode(source, out)
    click.echo(f"{out}: a {'×'.join(map(str, file.shape))} {file.kind} of rank {len(file.H)}")
