"""Which columns of a table hold the user, the item and the rating, by their names or else by their order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nmfx.errors import InputError
from nmfx.io.delimited import Table
from nmfx.io.numbers import is_missing, is_number, is_text

# Header cells, in lower case and with only their letters. Of two patterns, the first is the better match.
_USER = ("(user|customer|member|visitor|reviewer|reader|client|account|person)s?(id|key|no)?|uid", "user.*")
_ITEM = (
    "(item|movie|film|product|book|song|track|artist|game|article|anime|business)s?(id|key|no)?|iid|asin|isbn|sku",
    "item.*|title",
)
_RATING = ("(book|user)?ratings?|stars?|score|overall", "rating.*|value|weight|(play)?count|plays")
_TITLE = (".*title|name", ".*name|label")
_TIME = (".*(time|timestamp|date)|ts|(created|updated|rated)(at|on)?",)
_MOMENT = re.compile(r"\d{9,}(\.\d*)?|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}.*")
_REMEDY = "Name them with --columns USER,ITEM,RATING, or --columns USER,ITEM if there are no ratings."
_MOST_UNNAMED = 6


@dataclass(frozen=True)
class Columns:
    has_header: bool
    user: int
    item: int
    rating: int | None = None

    def __str__(self) -> str:
        places = {"user": self.user, "item": self.item, "rating": self.rating}
        return "columns: " + ", ".join(f"{role} {at + 1}" for role, at in places.items() if at is not None)


def find_columns(table: Table, given: Sequence[str] | None) -> Columns:
    has_header = _has_header(table)
    if given:
        places = [table.column(name) for name in given]
        if len(set(places)) != len(places) or len(places) not in (2, 3):
            raise InputError(f"{table.path}: give two or three different columns. {_REMEDY}")
        return Columns(has_header or not all(map(str.isdecimal, given)), *places)
    header = table.head[0] if has_header else []
    user, item, rating = (_named(header, patterns) for patterns in (_USER, _ITEM, _RATING))
    free = [at for at in range(table.width) if at not in (user, item, rating) and _is_spare(header, at)]
    unnamed = [user, item].count(None)
    if len(free) < unnamed or (unnamed and table.width > _MOST_UNNAMED):
        raise InputError(f"{table.path}: cannot tell which columns hold the user and the item. {_REMEDY}")
    user, item = (free.pop(0) if at is None else at for at in (user, item))
    if rating is None:
        rating = _unnamed_rating(table, has_header, free)
    return Columns(has_header, user, item, rating)


def find_title_columns(table: Table) -> tuple[int, int, bool]:
    """The columns of the id and the title, and whether there is a header."""
    if table.width < 2:
        raise InputError(f"{table.path} has one column. Give each item's id, and then its title.")
    item, title = _named(table.head[0], (_ITEM[0], "id")), _named(table.head[0], _TITLE)
    has_header = item is not None or title is not None
    item = int(title == 0) if item is None else item
    return item, int(item == 0) if title is None else title, has_header


def _unnamed_rating(table: Table, has_header: bool, free: list[int]) -> int | None:
    """The column of numbers that are not timestamps. Without a header, the first such."""
    body = list(zip(*table.head[has_header:], strict=True))
    numeric = [at for at in free if body and _is_numeric(body[at])]
    if has_header and len(numeric) > 1:
        raise InputError(f"{table.path}: cannot tell which column holds the rating. {_REMEDY}")
    return numeric[0] if numeric else None


def _is_numeric(cells: Sequence[str]) -> bool:
    """Cells that begin with a digit count, so that "4 stars" is refused later and not passed over."""
    filled = [cell for cell in cells if not is_missing(cell) and not _MOMENT.fullmatch(cell)]
    return 2 * sum(is_number(cell) or cell[0].isdigit() for cell in filled) > len(filled)


def _has_header(table: Table) -> bool:
    """A header has known names, or has only words where some column goes on with digits."""
    first, *body = table.head
    if any(_named(first, patterns[:1]) is not None for patterns in (_USER, _ITEM, _RATING, _TIME)):
        return not any(map(is_number, first))
    if not body or any(character.isdigit() for cell in first for character in cell):
        return False
    columns = zip(first, zip(*body, strict=True), strict=True)
    return any(is_text(name) and all(re.search(r"\d", cell) for cell in cells) for name, cells in columns)


def _named(header: Sequence[str], patterns: Sequence[str]) -> int | None:
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
    matches = (at for pattern in patterns for at, name in enumerate(names) if re.fullmatch(pattern, name))
    return next(matches, None)


def _is_spare(header: Sequence[str], at: int) -> bool:
    """Whether a column is neither a time nor the row's own number."""
    return not header or _named([header[at]], (*_TIME, "|id|index|unnamed0")) is None
