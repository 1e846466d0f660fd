"""`nmfx factorize`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import nmfx
from nmfx.cli.group import main
from nmfx.cli.options import EXISTING, tool_options

if TYPE_CHECKING:
    from nmfx.io.fit_file import SavedFit

_WEIGHT = click.FloatRange(min=0)


def _rank(text: str) -> int | str:
    if text.lower() != "auto" and not (text.isdecimal() and int(text) > 0):
        raise click.BadParameter(f"{text!r} is neither a whole number from 1 nor 'auto'.")
    return int(text) if text.isdecimal() else "auto"


def _choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\(?([1-9]\d*) *[x×,] *([1-9]\d*)\)?", str(text).lower())):
        raise ValueError(f"{text!r} is not a height and a width, such as 120x160.")
    return int(match[1]), int(match[2])


@main.command(epilog="Example: nmfx factorize matrix.csv -k 4 --out fit --plot")
@click.argument("source", metavar="INPUT", type=EXISTING)
@click.option("-k", "--rank", type=lambda value: _rank(str(value)), metavar="K|auto", help="Components.")
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="FIT.npz, FIT.imf, or a folder for labelled CSV.",
)
@click.option("--plot", is_flag=True, help="Draw the error curve and the parts.")
@click.option("--loss", type=_choice("frobenius", "kl"), help="kl suits counts.  [default: frobenius]")
@click.option("--solver", type=_choice("auto", "hals", "mu", "als"), help="[default: auto]")
@click.option("--init", type=_choice("auto", "nndsvd", "random", "QRColPivot"), help="[default: auto]")
@click.option("--max-iter", type=click.IntRange(min=1), help="Cap on the iterations.")
@click.option("--tol", type=_WEIGHT, help="Stop at this relative change of the error.")
@click.option("--l1-w", "l1_W", type=_WEIGHT, help="L1 penalty on W: sparser parts.")
@click.option("--l1-h", "l1_H", type=_WEIGHT, help="L1 penalty on H: fewer parts in each column.")
@click.option("--l2-w", "l2_W", type=_WEIGHT, help="L2 penalty on W.")
@click.option("--l2-h", "l2_H", type=_WEIGHT, help="L2 penalty on H.")
@click.option("--restarts", type=click.IntRange(min=1), help="Keep the best of N runs; report stability.")
@click.option("--project", type=EXISTING, metavar="FIT", help="Project INPUT on this saved fit.")
@click.option("--keep", type=_choice("W", "H"), help="Keep W (INPUT is new columns) or H (new rows).")
@click.option(
    "--labels",
    type=_choice("auto", "both", "rows", "columns", "none"),
    help="Which axes of a CSV have labels.  [default: auto]",
)
@click.option("--variable", metavar="NAME", help="Which matrix of an .npz or .mat file.")
@click.option("--size", type=_size, metavar="HxW", help="Resize a folder's images.")
@tool_options
def factorize(source: Path, out: Path, **options: Any) -> None:
    """Factorize a matrix, or a folder of images, into nonnegative W and H.

    INPUT is an .npy, .npz, .mtx, .mat, CSV or TSV file, or a folder of images, each of which becomes a
    column. Empty cells and NaN are missing values.
    """
    given = {name: value for name, value in options.items() if value is not None}
    fit = nmfx.factorize_file(source, out=out, **given)
    click.echo(f"{out}: W {len(fit.W)}×{len(fit.H)}, H {len(fit.H)}×{fit.H.shape[1]}, {_ending(fit)}")
    for index, (name, share) in enumerate(zip(fit.component_names, fit.shares, strict=True)):
        stability = "" if fit.stability is None else f"  stability {fit.stability[index]:.2f}"
        click.echo(f"{name:>5} {share:6.1%}{stability}{_strongest(fit, index)}")


def _ending(fit: "SavedFit") -> str:
    if not len(fit.errors):
        return f"residual {fit.residual:.4g}"
    outcome = str(fit.outcome).replace("_", " ")
    measure = "divergence" if fit.settings["loss"] == "kl" else "error"
    return f"relative {measure} {fit.errors[-1]:.4g} after {len(fit.errors)} iterations ({outcome})"


def _strongest(fit: "SavedFit", index: int) -> str:
    """The labels of the rows, and of the columns, in which a component is largest."""
    axes = (fit.labels.rows, fit.W[:, index]), (fit.labels.columns, fit.H[index])
    tops = [
        ", ".join(labels[i] for i in (-x).argsort(kind="stable")[:3])
        for labels, x in axes
        if labels and x.any()
    ]
    return "  " + " | ".join(tops) if tops else ""
