"""From a config's name and its overrides to a valid Config with whole paths, and back to YAML."""

import os
import reprlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from nmfx.errors import InputError, suggest
from nmfx.io import yaml_file
from nmfx.study.config import SAMPLE, Config, Section

SHIPPED = ("demo", "paper", "available")
Overrides = str | Sequence[str] | Mapping[str, Any]


def data_folder() -> Path:
    return Path(os.environ.get("NMFX_DATA") or "data")


def load_config(name: str | Path, overrides: Overrides = ()) -> Config:
    """The config in a file, or the shipped one of that name. An override is `key.path=value`."""
    path = _find(str(name))
    content = yaml_file.read_mapping(path)
    overrides = [overrides] if isinstance(overrides, str) else overrides
    for key, value in overrides.items() if isinstance(overrides, Mapping) else map(_parse, overrides):
        content = _with(content, key.split("."), value)
    try:
        config = Config.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{name}{' with --set' if overrides else ''}: {_explain(error)}") from None
    base = data_folder() if path.parent.samefile(_shipped_folder()) else path.resolve().parent
    return with_paths(config, lambda source: os.path.abspath(base.resolve() / Path(source).expanduser()))  # noqa: PTH100


def dump_config(config: Config, folder: Path) -> str:
    """YAML that means the same when it is saved in `folder`."""
    relative = with_paths(config, lambda source: os.path.relpath(source, folder.resolve()))
    return yaml_file.dump(relative.model_dump(mode="json", exclude_none=True))


def with_paths(config: Config, change: Callable[[str], str]) -> Config:
    content = config.model_dump(exclude_none=True)
    places = [(dataset, "source") for dataset in content["datasets"].values()]
    if config.compress:
        places += [(content["compress"]["images"], name) for name in config.compress.images]
    for holder, key in places:
        if not holder[key].startswith(SAMPLE):
            holder[key] = change(holder[key])
    return Config.model_validate(content)


def _shipped_folder() -> Path:
    """A wheel has the configs inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


def _find(name: str) -> Path:
    if name in SHIPPED:
        return _shipped_folder() / f"{name}.yaml"
    if not Path(name).is_file():
        raise InputError(f"{name} is neither a config file nor a shipped config. {suggest(name, SHIPPED)}")
    return Path(name)


def _parse(override: str) -> tuple[str, Any]:
    key, equals, text = override.partition("=")
    if not (key.strip() and equals and text.strip()):
        raise InputError(f"--set {override}: write it as key.path=value, such as sweep.runs=5.")
    return key.strip(), yaml_file.parse(text, source=f"--set {override}")


def _with(content: Any, keys: list[str], value: Any) -> dict[str, Any]:
    """A copy of `content` with `value` at the end of `keys`. None removes what is there."""
    if not isinstance(content, dict | None):
        raise InputError(f"--set: {reprlib.repr(content)} is a value, and has no key {keys[0]!r}.")
    changed = {str(key): item for key, item in (content or {}).items()}
    key, *deeper = keys
    if deeper:
        changed[key] = _with(changed.get(key), deeper, value)
    elif value is None:
        if key not in changed:
            raise InputError(f"--set: there is no {key!r} to remove. {suggest(key, changed)}")
        del changed[key]
    else:
        changed[key] = value
        if key == "source":
            changed.pop("origin", None)  # Other images are no longer the paper's.
    return changed


def _explain(error: ValidationError) -> str:
    """One fault. A misspelt key comes first, as it is the likely cause of the others."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    keys = [part for part in fault["loc"] if isinstance(part, str) and not part.startswith("[")]
    where = ".".join(keys)
    if fault["type"] == "extra_forbidden":
        return f"{where} is not a known key. {suggest(keys[-1], _section_at(keys[:-1]).model_fields)}"
    if fault["type"] == "missing":
        return f"{where} is missing. Add it."
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] in ("model_type", "dict_type"):
        message = "Input should be `key: value` pairs"
    if message.startswith("Input "):
        found = "empty" if fault["input"] is None else reprlib.repr(fault["input"])
        return f"{where} is {found}, but {message.removeprefix('Input ')}."
    return f"{where}{': ' if where else ''}{message}{'' if message.endswith(('.', '?')) else '.'}"


def _section_at(keys: list[str]) -> type[Section]:
    if not keys:
        return Config
    annotation = Config.model_fields[keys[0]].annotation
    options = (annotation, *get_args(annotation))
    return next(option for option in options if isinstance(option, type) and issubclass(option, Section))
