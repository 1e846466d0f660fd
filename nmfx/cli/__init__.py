"""The command line: parse, call one function, print. Nothing heavy is imported until a command runs."""

import pkgutil
from importlib import import_module

from nmfx.cli.group import main

# Each module here adds its family of commands to `main`.
for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["main"]
