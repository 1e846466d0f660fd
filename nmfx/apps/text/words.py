"""Documents as counts of their words, in any script."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from nmfx.apps.text.pieces import count_pieces

_LONGEST_WORD = 40
# Thai, Lao, Myanmar, Khmer and Han are written without spaces.
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3400-\u9fff]+)")
# In Japanese a run of katakana is a word, and hiragana mostly spell its grammar.
_KANA = re.compile(r"([\u30a0-\u30ff]+)|[\u3040-\u309f]+")


def count_words(texts: Sequence[str]) -> tuple[csr_array, list[str]]:
    """A (documents, words) matrix of counts, and its words. Numbers and single letters are not words."""
    # The text gets only a rough, fast split. The rules of Unicode then run once for each distinct piece.
    by_piece, pieces = count_pieces(texts)
    numbers: dict[str, int] = {}
    columns, starts = [], [0]
    for piece in pieces:
        for word in (piece,) if piece.isascii() else _split(piece):
            if (2 <= len(word) <= _LONGEST_WORD or _UNSPACED.fullmatch(word)) and word[0].isalpha():
                columns.append(numbers.setdefault(word, len(numbers)))
        starts.append(len(columns))
    entries = np.ones(len(columns), np.float32), np.array(columns, np.int32), np.array(starts, np.int32)
    return by_piece @ csr_array(entries, shape=(len(pieces), len(numbers))), list(numbers)


def _split(piece: str) -> list[str]:
    """Words in lower case. A script without spaces gives each pair of neighbouring characters."""
    plain = "".join(map(_kept, unicodedata.normalize("NFKC", piece).lower()))
    runs = _UNSPACED.split(_KANA.sub(r" \1 ", plain))
    pairs = [run[i : i + 2] for run in runs[1::2] for i in range(max(len(run) - 1, 1))]
    return " ".join(runs[::2]).split() + pairs


@cache
def _kept(character: str) -> str:
    """Letters, marks and digits stay. A soft hyphen or a joiner vanishes, and all else parts words."""
    category = unicodedata.category(character)
    if category == "Cf" and character != "\N{ZERO WIDTH SPACE}":
        return ""
    return character if category[0] in "LMN" else " "
