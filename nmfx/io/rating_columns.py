"""Which columns of a table hold the user, the item and the rating, by their names or else by their order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nmfx.errors import InputError
from nmfx.io.delimited import Table
from nmfx.io.numbers import is_date, is_missing, is_number, is_text, readings

# Header cells, in lower case and with only their letters. Of two patterns, the first is the better match.
_USER = ("(user|customer|member|visitor|reviewer|reader|client|account|person)s?(id|key|no)?|uid", "user.*")
_THING = "item|movie|film|product|book|song|track|artist|game|article|anime|business"
_ITEM = (f"({_THING})s?(id|key|no)?|iid|asin|isbn|sku", "item.*|title")
_RATING = (
    "(book|user)?ratings?|stars?|score|overall",
    "rating.*|value|weight|liked|plays|(play)?count|playtime",
)
_TITLE = (f".*title|({_THING})?name", ".*name|label")
_TIME = (".*(time|timestamp|date)|ts|(created|updated|rated)(at|on)?",)
_EPOCH = re.compile(r"\d{9,}(\.\d*)?")
_REMEDY = "Name them with --columns USER,ITEM,RATING, or --columns USER,ITEM if there are no ratings."
_MOST_UNNAMED = 6
_USUAL_SCALE = 10


@dataclass(frozen=True)
class Columns:
    has_header: bool
    user: int
    item: int
    rating: int | None = None

    def __str__(self) -> str:
        places = {"user": self.user, "item": self.item, "rating": self.rating}
        found = ", ".join(f"{role} {at + 1}" for role, at in places.items() if at is not None)
        return f"columns: {found}" + ("" if self.has_header else "; no header")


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
        raise _cannot_tell(table, "columns hold the user and the item")
    user, item = (free.pop(0) if at is None else at for at in (user, item))
    if rating is None:
        rating = _unnamed_rating(table, has_header, free, any_scale=unnamed == 2)
    # Where the header names one of the two, order is no guide to the other.
    if unnamed == 1 and set(free) - {rating}:
        raise _cannot_tell(table, "columns hold the user and the item")
    return Columns(has_header, user, item, rating)


def find_title_columns(table: Table) -> tuple[int, int, bool]:
    """The columns of the id and the title, and whether there is a header."""
    if table.width < 2:
        raise InputError(f"{table.path} has one column. Give each item's id, and then its title.")
    item, title = _named(table.head[0], (_ITEM[0], "id")), _named(table.head[0], _TITLE)
    has_header = item is not None or title is not None
    item = int(title == 0) if item is None else item
    return item, int(item == 0) if title is None else title, has_header


def _unnamed_rating(table: Table, has_header: bool, free: list[int], *, any_scale: bool) -> int | None:
    """The column of numbers that are not timestamps. Without a header, the first such.

    Beside a user and an item that are named, large numbers may as well be a price or an age.
    """
    body = list(zip(*table.head[has_header:], strict=True))
    numeric = [at for at in free if body and _is_numeric(body[at])]
    if not numeric:
        return None
    is_large = any(abs(x) > _USUAL_SCALE for cell in body[numeric[0]] for x in readings(cell).values())
    if (has_header and len(numeric) > 1) or (is_large and not any_scale):
        raise _cannot_tell(table, "column holds the rating")
    return numeric[0]


def _cannot_tell(table: Table, what: str) -> InputError:
    return InputError(f"{table.path}: cannot tell which {what}. {_REMEDY}")


def _is_numeric(cells: Sequence[str]) -> bool:
    """Cells that begin with a digit count, so that "4 stars" is refused later and not passed over."""
    filled = [cell for cell in cells if not (is_missing(cell) or is_date(cell) or _EPOCH.fullmatch(cell))]
    return 2 * sum(is_number(cell) or cell[0].isdigit() for cell in filled) > len(filled)


def _has_header(table: Table) -> bool:
    """A header has known names, or has only text where some column goes on with numbers or digits."""
    first, *body = table.head
    if any(_named(first, patterns[:1]) is not None for patterns in (_USER, _ITEM, _RATING, _TIME)):
        return not any(map(is_number, first))
    if not body:
        return False
    columns = list(zip(*body, strict=True))
    if len(first) > 2 and first == [str(index) for index in range(len(first))]:  # As pandas numbers them.
        return "0" not in columns[0]
    if any(character.isdigit() for cell in first for character in cell):
        return all(map(is_text, first)) and any(all(map(is_number, cells)) for cells in columns)
    pairs = zip(first, columns, strict=True)
    return any(is_text(name) and all(re.search(r"\d", cell) for cell in cells) for name, cells in pairs)


def _named(header: Sequence[str], patterns: Sequence[str]) -> int | None:
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
    matches = (at for pattern in patterns for at, name in enumerate(names) if re.fullmatch(pattern, name))
    return next(matches, None)


def _is_spare(header: Sequence[str], at: int) -> bool:
    """Whether a column is neither a time nor the row's own number."""
    return not header or _named([header[at]], (*_TIME, "|id|index|unnamed0")) is None
