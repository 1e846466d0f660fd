import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from nmfx.apps.text.coherence import coherence
from nmfx.apps.text.vocabulary import learn_vocabulary
from nmfx.apps.text.words import count_words


def counted(*texts):
    counts, words = count_words(texts)
    return [Counter({word: n for word, n in zip(words, row, strict=True) if n}) for row in counts.toarray()]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The cat's mat, the CAT; 1984 x mp3 4x4", "the cat mat the cat mp3"),
        (
            "Caf\u00e9 cafe\u0301 CAFÉ l’été—ﬁn hy\u00adphen \ufeffstart",
            "café café café été fin hyphen start",
        ),
        ("Привет, МИР! «мир»", "привет мир мир"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("机器学习，很好。GPU", "机器 器学 学习 很好 gpu"),
        ("公開鍵のファイルを見る", "公開 開鍵 ファイル 見"),
        ("jo@example.org wrote <https://example.org/a?b=c> to @mention", "wrote to mention"),
        ("见https://example.org/网页", "见 网页"),
        ("lone \ud800 half\0null " + "long" * 20, "lone half null"),
        ("://", ""),
        ("", ""),
    ],
)
def test_words_worked_by_hand(text, words):
    assert counted(text) == [Counter(words.split())]


@given(st.lists(st.text("abAB1 ,\n", max_size=300), max_size=8))
def test_ascii_is_counted_as_a_regular_expression_counts_it(texts):
    assert counted(*texts) == [Counter(re.findall(r"\b[a-z]\w{1,39}\b", text.lower())) for text in texts]


def test_a_text_of_distinct_words_fills_the_hash_table_safely():
    words = [f"w{number}" for number in range(50_000)]
    counts, found = count_words([" ".join(words)])
    assert found == words
    assert (counts.toarray() == 1).all()


def test_weights_worked_by_hand():
    counts, words = count_words(["all aa aa bb stop", "all aa stop", "all bb once", "", "all bb"])
    vocabulary = learn_vocabulary(counts, words, {"stop"}, 2, 0.8)
    assert vocabulary.terms == ["bb", "aa"]
    first = np.array([np.log(5 / 3), (1 + np.log(2)) * np.log(5 / 2)])
    expected = [first / np.linalg.norm(first), [0, 1], [1, 0], [0, 0], [1, 0]]
    np.testing.assert_allclose(vocabulary.weigh(counts, words).toarray(), expected, rtol=1e-6)


def test_coherence_worked_by_hand():
    X = csr_array([[1, 2, 0, 1, 1], [3, 1, 0, 0, 1], [0, 0, 1, 1, 1], [0, 0, 1, 0, 0]])
    npmi = coherence(X, [[0, 1], [0, 2], [0, 3], [0, 4], [0, 1, 3], [2]])
    np.testing.assert_allclose(npmi, [1, -1, 0, np.log2(4 / 3), 1 / 3, np.nan])
