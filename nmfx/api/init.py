"""`init`: from a folder of images to a study."""

import json
from pathlib import Path

from nmfx.errors import InputError
from nmfx.io.atomic import write_text
from nmfx.study.config import Config
from nmfx.study.starter import starter_config


def init(folder: str | Path = ".", *, out: str | Path = "study.yaml") -> Path:
    """Write a commented config for a folder of class folders, with the JSON Schema for editors beside it."""
    config = Path(out)
    if config.exists():
        raise InputError(f"{config} exists already. Remove it, or give another --out.")
    schema = config.with_name("nmfx-study.schema.json")
    text = starter_config(Path(folder), config, schema)
    write_text(schema, config_schema())
    write_text(config, text)
    return config


def config_schema() -> str:
    return json.dumps(Config.model_json_schema(), indent=1, ensure_ascii=False) + "\n"
