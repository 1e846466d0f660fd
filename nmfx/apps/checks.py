"""The check of a count that has a limit. The other checks of options are in `factor.checks`."""

from nmfx.errors import InputError
from nmfx.factor.checks import checked_count


def check_up_to(value: int, name: str, most: int) -> None:
    if checked_count(value, name) > most:
        raise InputError(f"{name} must be from 1 to {most:,}, not {value}.")
