"""The command line: parse, call one function, print. Nothing heavy is imported until a command runs."""

from importlib import import_module

from nmfx.cli.group import main

# Each of these modules adds its commands to `main`. The help lists them in this order.
for _family in "study setup factorize codec recognition background topics recommend sample".split():
    import_module(f"{__name__}.{_family}")

__all__ = ["main"]
