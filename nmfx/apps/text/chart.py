"""The topics as a chart. It is SVG so that the viewer's own fonts draw the terms, in any script."""

from collections.abc import Iterator, Sequence
from html import escape

_COLUMNS, _WIDTH, _GAP, _LINE = 5, 180, 20, 18


def chart(topics: Sequence[dict[str, float]], shares: Sequence[float]) -> str:
    """A panel for each topic, with a bar behind each of its terms."""
    columns, rows = min(len(topics), _COLUMNS), -(-len(topics) // _COLUMNS)
    across, down = _WIDTH + _GAP, (max(map(len, topics)) + 1) * _LINE + _GAP
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{columns * across + _GAP}" '
        f'height="{rows * down + _GAP}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for index, (terms, share) in enumerate(zip(topics, shares, strict=True)):
        x, y = _GAP + index % columns * across, _GAP + index // columns * down
        # An inner picture clips a term that is too long for its panel.
        parts.append(f'<svg x="{x}" y="{y}" width="{_WIDTH}" height="{down}">')
        parts += [
            f'<text y="12" font-weight="bold">Topic {index + 1} ({share:.1%})</text>',
            *_bars(terms),
            "</svg>",
        ]
    return "\n".join([*parts, "</svg>\n"])


def _bars(terms: dict[str, float]) -> Iterator[str]:
    most = max(terms.values(), default=1)
    for line, (term, weight) in enumerate(terms.items(), 1):
        top = line * _LINE
        yield f'<rect y="{top}" width="{_WIDTH * weight / most:.1f}" height="{_LINE - 2}" fill="#b5d3ec"/>'
        yield f'<text x="4" y="{top + 12}">{escape(term)}</text>'
