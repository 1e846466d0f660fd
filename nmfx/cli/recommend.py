"""`nmfx recommend` and `nmfx suggest`."""

import sys
from pathlib import Path
from typing import Any

import click

import nmfx
from nmfx.cli.group import main
from nmfx.cli.options import EXISTING, EXISTING_FILE, choice_option, out_folder, tool_options

_top = click.option(
    "--top", type=click.IntRange(min=1), default=10, show_default=True, help="Items in a list."
)


@main.command(
    epilog="Example: nmfx sample ratings --out ratings.csv && nmfx recommend ratings.csv --out lists"
)
@click.argument("ratings", type=EXISTING_FILE)
@out_folder
@click.option("--test", type=EXISTING_FILE, help="Ratings to score on, in place of a held-out share.")
@click.option("--holdout", default=0.2, show_default=True, help="Share held out for scoring; 0 for none.")
@choice_option(
    "--method",
    ["bpmf", "als", "pmf", "nmf", "pca", "svd"],
    help="How ratings are predicted. bpmf is the most accurate, and als is quick.",
)
@click.option("-k", "--rank", type=int, help="The method's factors.  [default: from the data]")
@_top
@click.option("--items", type=EXISTING_FILE, help="Table of item ids and titles.")
@click.option("--columns", metavar="USER,ITEM[,RATING]", help="Names or numbers of the columns.")
@click.option("--relevant", type=float, help="Least test rating that a list should find.")
@tool_options
def recommend(ratings: Path, columns: str | None, **options: Any) -> None:
    """Recommend items to every user, from ratings or plain interactions.

    RATINGS is delimited text with a user, an item and, optionally, a rating in each row.
    """
    names = [name.strip() for name in columns.split(",")] if columns else None
    model = nmfx.recommend(ratings, columns=names, **options)
    for name, measures in model.metrics.items():
        click.echo(f"{name:<11}" + "  ".join(f"{measure} {value:.4f}" for measure, value in measures.items()))


@main.command(epilog="Example: nmfx suggest lists --rated western-1=5 --rated comedy-2=1")
@click.argument("model", type=EXISTING)
@click.option("--user", help="A user that the model knows.")
@click.option("--like", metavar="ITEM", help="List the items most like this one.")
@click.option("--rated", metavar="ITEM[=RATING]", multiple=True, help="A new user's rating. Repeatable.")
@_top
@tool_options
def suggest(
    model: Path, user: str | None, like: str | None, rated: tuple[str, ...], top: int, seed: int
) -> None:
    """Ask a saved recommender about a user, an item or a new user.

    MODEL is the folder that `nmfx recommend` wrote, or its model.npz. An ITEM is an id or a title.
    The answer is the same for any seed.
    """
    if (user is not None) + (like is not None) + bool(rated) != 1:
        raise click.UsageError("Give one of --user, --like and --rated.")
    from nmfx.io.csv_file import print_csv

    recommender = nmfx.load_recommender(model)
    if user is not None:
        found = recommender.for_user(user, top)
    elif like is not None:
        found = recommender.like(like, top)
    else:
        found = recommender.for_new_user(dict(map(_item_and_rating, rated)), top)
    header = ["rank", "item", "score", "predicted", "title"]
    print_csv(sys.stdout, header, ([place, *row] for place, row in enumerate(found, 1)))


def _item_and_rating(text: str) -> tuple[str, float | None]:
    item, _, rating = text.rpartition("=")
    try:
        return (item, float(rating.replace(",", "."))) if item else (text, None)
    except ValueError:
        return text, None  # The sign is part of the item's name.
