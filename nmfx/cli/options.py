"""Options that every tool shares."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from nmfx.errors import InputError, suggest

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUT_FILE = click.Path(dir_okay=False, path_type=Path)
OUT_FOLDER = click.Path(file_okay=False, path_type=Path)

out_folder = click.option("--out", required=True, type=OUT_FOLDER, help="The folder for the results.")


def choice_option(flag: str, names: list[str], *, help: str) -> Callable[..., Any]:
    """An option that takes one of `names`, in any case. The first is the default."""
    choice = click.Choice(names, case_sensitive=False)
    return click.option(flag, type=choice, default=names[0], show_default=True, help=help)


def names_in(module: str, table: str) -> Callable[..., list[str]]:
    """Shell completion from the keys of a table, which is imported only then."""
    return lambda _ctx, _param, typed: [
        name for name in getattr(import_module(module), table) if name.startswith(typed)
    ]


def tool_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--seed`, and `--config FILE.yaml`, whose keys are the command's other options and arguments."""
    seed = click.option(
        "--seed",
        type=click.IntRange(min=0),
        default=0,
        show_default=True,
        help="Seed of every random choice.",
    )
    config = click.option(
        "--config",
        type=EXISTING_FILE,
        is_eager=True,
        expose_value=False,
        callback=_take_defaults,
        help="YAML file of options. The command line overrides it.",
    )
    return seed(config(command))


def _take_defaults(ctx: click.Context, option: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    from nmfx.io.yaml_file import read_mapping

    params = {_key(name): param for param in ctx.command.params if param is not option for name in param.opts}
    ctx.default_map = {}
    for key, value in read_mapping(path).items():
        if (param := params.get(_key(key))) is None:
            raise InputError(f"{path}: `{ctx.command.name}` has no option {key!r}. {suggest(key, params)}")
        if value is not None:
            try:
                ctx.default_map[str(param.name)] = param.type_cast_value(ctx, _as_typed(value, param, path))
            except click.BadParameter as error:
                raise InputError(f"{path}: {key}: {error.message}") from None


def _key(name: object) -> str:
    return str(name).lstrip("-").replace("-", "_")


def _as_typed(value: Any, param: click.Parameter, config: Path) -> str | list[str]:
    """The value as it would be typed on the command line. A path is relative to the config."""
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, list | dict) for item in items):
        raise click.BadParameter("give a value or a flat list of values.")
    is_path = isinstance(param.type, click.Path)
    texts = [str(config.parent / Path(str(item)).expanduser() if is_path else item) for item in items]
    return texts if param.multiple or param.nargs != 1 else ",".join(texts)
