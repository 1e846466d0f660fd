"""Numbers as people write them in tables: with either decimal mark, grouped digits, or not at all."""

import math
import re
from collections.abc import Iterable

_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "?"))
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(_MISSING, math.nan)
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}.*")
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group}'’ \xa0\u202f]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?",
        re.IGNORECASE,
    )
    for mark, group in (".,", ",.")
}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    return bool(readings(cell)) and not is_missing(cell)


def is_text(cell: str) -> bool:
    return not readings(cell)


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def readings(cell: str) -> dict[str, float]:
    """The value of `cell` under each decimal mark that suits it. "1,234" has two, and a word has none."""
    if cell.lower() in _WORDS:
        return dict.fromkeys(_SPELLINGS, _WORDS[cell.lower()])
    if cell.lower().lstrip("+-") in ("inf", "infinity"):
        return dict.fromkeys(_SPELLINGS, float(cell))
    cell = cell.replace("−", "-")
    return {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", cell).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(cell)
    }


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first number that can be read only one way."""
    marked = (readings(cell) for cell in cells if "." in cell or "," in cell)
    return next((next(iter(values)) for values in marked if len(values) == 1), None)
