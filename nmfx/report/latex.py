"""LaTeX that pdflatex compiles with booktabs alone, whatever is in the user's names."""

import unicodedata
from collections.abc import Iterator

from nmfx.report.table import Grid, Table

_MOST_ROWS = 40  # A float cannot break across pages.
_MOST_COLUMNS = 12
_SYMBOLS = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "[": "{[}",  # After \\ or \item, a bracket would open an option.
    "]": "{]}",
    "*": "{*}",
    "–": "--",
    "“": "``",
    "”": "''",
    "’": "'",
    "−": "$-$",
    "×": r"$\times$",
    "≥": r"$\geq$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "æ": r"\ae{}",
    "ł": r"\l{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """`text` as LaTeX. A character that its standard fonts lack is shown by its code, as U+4E2D."""
    return "".join(map(_escape_char, unicodedata.normalize("NFC", text)))


def _escape_char(char: str) -> str:
    if char in _SYMBOLS or " " <= char <= "~":
        return _SYMBOLS.get(char, char)
    if char.isspace():
        return " "
    letter, *marks = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"\\texttt{{U+{ord(char):04X}}}"


def table_tex(table: Table) -> str:
    floats = []
    for index, grid in enumerate(_pages(table.grid())):
        wide = len(grid.headings) > 9
        lines = [
            r"\begin{table}[!htbp]",
            r"\centering",
            rf"\caption{{{escape(table.caption)}{' (continued)' if index else ''}}}",
            r"\smallskip",
            r"\scriptsize\setlength{\tabcolsep}{2.5pt}" if wide else r"\small",
            *_tabular(grid),
            *(rf"\par\smallskip{{\footnotesize {escape(note)}\par}}" for note in table.notes),
            r"\end{table}",
        ]
        floats.append("\n".join(lines) + "\n")
    return "\n".join(floats)


def _pages(grid: Grid) -> Iterator[Grid]:
    """Parts that fit a page. Each repeats the first column."""
    for left in range(1, len(grid.headings), _MOST_COLUMNS - 1):
        kept = slice(left, left + _MOST_COLUMNS - 1)
        for top in range(0, len(grid.rows), _MOST_ROWS):
            rows = [row[:1] + row[kept] for row in grid.rows[top : top + _MOST_ROWS]]
            yield Grid(grid.headings[:1] + grid.headings[kept], rows)


def _tabular(grid: Grid) -> Iterator[str]:
    is_text = [any(cell[:1].isalpha() for cell in column) for column in zip(*grid.rows, strict=True)]
    yield rf"\begin{{tabular}}{{{''.join('l' if text else 'r' for text in is_text)}}}"
    yield r"\toprule"
    *groups, titles = grid.heading_rows()
    for line in groups:
        yield from _group_line(line)
    yield " & ".join(escape(title) for title, _ in titles) + r" \\"
    yield r"\midrule"
    for row in grid.rows:
        yield " & ".join(map(escape, row)) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _group_line(line: list[tuple[str, int]]) -> Iterator[str]:
    cells, rules, column = [], [], 1
    for text, span in line:
        cells += [rf"\multicolumn{{{span}}}{{c}}{{{escape(text)}}}"] if text else [""] * span
        rules += [rf"\cmidrule(lr){{{column}-{column + span - 1}}}"] if text else []
        column += span
    yield " & ".join(cells) + r" \\"
    yield " ".join(rules)
