"""A progress bar with the time left or, in a log, a line now and then."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import click

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress_bar(title: str, items: int, work: float) -> Iterator[Callable[[int, float], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[status]}")
    began = last_line = time.monotonic()
    items_done, work_done = 0, 0.0

    def advance(more_items: int, more_work: float) -> None:
        nonlocal items_done, work_done, last_line
        items_done, work_done, now = items_done + more_items, work_done + more_work, time.monotonic()
        status = f"{items_done:,}/{items:,}, {duration((now - began) * max(work / work_done - 1, 0))} left"
        bar.update(task, completed=work_done, status=status)
        if not console.is_terminal and now > last_line + _SECONDS_BETWEEN_LINES:
            click.echo(f"{title}: {status}", err=True)
            last_line = now

    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=work, status=f"0/{items:,}")
        yield advance


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
