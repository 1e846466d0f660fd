"""`nmfx topics`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import nmfx
from nmfx.cli.group import main
from nmfx.cli.options import EXISTING, EXISTING_FILE, choice_option, out_folder, tool_options

_FOR_LABELLING = ("out", "column", "id_column", "terms")


@main.command(epilog="Example: nmfx sample documents --out notes && nmfx topics notes -k 5 --out found")
@click.argument("source", type=EXISTING)
@click.option(
    "-k", "--topics", "--rank", "k", type=int, default=10, show_default=True, help="The number of topics."
)
@out_folder
@choice_option(
    "--method",
    ["nmf", "nmf-frobenius", "svd"],
    help="NMF with the Kullback-Leibler loss or the Frobenius loss, or the truncated SVD.",
)
@click.option(
    "--model", type=EXISTING, help="Only label the documents, with this earlier folder or model.npz."
)
@click.option(
    "--column", help="The name or number of a table's texts.  [default: the one with the most text]"
)
@click.option(
    "--id-column", help="The column that names the documents.  [default: id, or else they are numbered]"
)
@click.option("--stop-words", type=EXISTING_FILE, help="A file of words to leave out.")
@click.option(
    "--english-stop-words/--no-english-stop-words",
    default=True,
    help="Leave out the, of, and so on.  [default: yes]",
)
@click.option(
    "--min-documents",
    type=click.IntRange(min=1),
    help="Leave out words that are in fewer documents.  [default: log10 of their number]",
)
@click.option(
    "--max-share",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.5,
    show_default=True,
    help="Leave out words that are in more than this share of the documents.",
)
@click.option(
    "--terms", type=click.IntRange(min=1), default=10, show_default=True, help="Terms to show for each topic."
)
@tool_options
def topics(source: Path, model: Path | None, **options: Any) -> None:
    """Find the topics of a collection of documents.

    SOURCE is a folder tree of text files, a file with a document on each line, or a CSV or JSON Lines file.
    """
    if model is None:
        found = nmfx.topics(source, **options)
    else:
        _refuse_learning_options()
        found = nmfx.label_documents(source, model, **{name: options[name] for name in _FOR_LABELLING})
    click.echo("topic  documents   NPMI  terms")
    for number, terms in enumerate(found.model.top_terms(options["terms"]), 1):
        count, npmi = (found.main == number).sum(), found.model.coherence[number - 1]
        click.echo(f"{number:5}  {count:9,}  {npmi:5.2f}  {' '.join(terms)}")
    click.echo(f"Wrote the tables, the chart and the model to {options['out']}", err=True)


def _refuse_learning_options() -> None:
    ctx = click.get_current_context()
    for param in ctx.command.params:
        is_typed = ctx.get_parameter_source(str(param.name)) == ParameterSource.COMMANDLINE
        if is_typed and param.name not in ("source", "model", "seed", "config", *_FOR_LABELLING):
            raise click.UsageError(
                f"{param.opts[0]} is settled by the saved model. Leave it out, or --model."
            )
