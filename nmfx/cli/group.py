"""The `nmfx` command: its help, its messages and its exit codes."""

import errno
import io
import logging
import sys
from typing import Any

import click

import nmfx
from nmfx.errors import InputError


class StudyCommand(click.Command):
    """A command that the help lists under "Studies". The others are "Tools"."""


class _Refusal(click.ClickException):
    exit_code = 2


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        click.echo(prefix + record.getMessage(), err=True)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # A name need not fit the terminal's encoding.
        log, messages = logging.getLogger("nmfx"), _Messages()
        log.setLevel(logging.INFO)
        log.addHandler(messages)
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _Refusal(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename and error.strerror else error
            out_of_room = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            if out_of_room:
                raise click.ClickException(f"{message} Make room, then run the same command again.") from None
            raise _Refusal(str(message)) from None
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)
        finally:
            log.removeHandler(messages)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, is_study in (("Studies", True), ("Tools", False)):
            commands = [c for c in self.commands.values() if isinstance(c, StudyCommand) == is_study]
            with formatter.section(title):
                formatter.write_dl([(str(c.name), c.get_short_help_str(70)) for c in commands])


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(nmfx.__version__, prog_name="nmfx")
def main() -> None:
    """Nonnegative matrix factorization: replicate two papers, or use it on your own files.

    Start with `nmfx replicate`, which runs a small study on sample data.
    """
