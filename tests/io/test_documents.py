import json
import logging

import pytest

from nmfx.errors import InputError
from nmfx.io import documents
from nmfx.io.documents import read_documents

A, B = "The first of the two, with a comma", "The second, and the last"
LATIN = "Die Bäckerei an der Straße öffnet früh, und für die Schüler gibt es schöne Brötchen."


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content.encode())
    found = read_documents(path, **options)
    return list(zip(found.names, found.texts, strict=True))


def test_a_folder_as_people_keep_it(tmp_path, caplog):
    (tmp_path / "sub").mkdir()
    files = {
        "10": A.encode(),
        "2.TXT": B.encode("utf-16"),
        "sub/latin": LATIN.encode("latin-1"),
        "sub/empty.txt": b"",
        ".DS_Store": b"junk",
        "paper.pdf": b"%PDF-1.4 obj endobj",
        "blob": bytes(range(256)) * 9,
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with caplog.at_level(logging.INFO, "nmfx"):
        found = read_documents(tmp_path)
    assert found[:2] == (["2.TXT", "10", "sub/empty.txt", "sub/latin"], [B, A, "", LATIN])
    assert ".DS_Store, paper.pdf" in caplog.text
    assert "Latin-1: blob. Save" in caplog.text


def test_a_short_first_document_is_no_header(tmp_path):
    assert read(tmp_path, "a.csv", f'great product\n"{A}"\n') == [("1", "great product"), ("2", A)]
    assert read(tmp_path, "a.tsv", f"5\tgreat\n1\t{A}\n") == [("1", "great"), ("2", A)]


def test_unquoted_text_between_tabs_keeps_its_rows_and_quotation_marks(tmp_path):
    texts = ['"Bye now', 'a 12" record', '"Hello" she said']
    content = "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    assert [text for _, text in read(tmp_path, "a.tsv", content)] == texts
    assert read(tmp_path, "a.tsv", 'id\ttext\n1\t"a\n""b"""\n') == [("1", 'a\n"b"')]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.txt", f"{A}\r\n{B}\r\n\r\n", {}),
        ("a.csv", f'text\n"{A}"\n"{B}"\n', {}),
        ("a.csv", f'"{A}"\n"{B}"\n', {}),
        ("a.csv", f'\ufeffstars;Review text\r\n5;{A}\r\n\r\n1;"{B}"\r\n', {}),
        ("a.tsv", f"Stars\tWhat did you like about the course?\n5\t{A}\n1\t{B}\n", {}),
        ("a.tsv", f"5\t{A}\n1\t{B}\n", {}),
        ("a.txt", f"5\t{A}\n1\t{B}\n", {"column": "2"}),
        ("a.tsv", f"Title\tbody\n{A}\t{A} {A}\n{B}\t{B} {B}\n", {"column": "title"}),
        ("a.jsonl", "\n".join(json.dumps({"key": "f" * 64, "body": text}) for text in (A, B)), {}),
        ("a.json", json.dumps([A, B], indent=1), {}),
    ],
)
def test_every_form_gives_the_same_documents(tmp_path, name, content, options):
    assert read(tmp_path, name, content, **options) == [("1", A), ("2", B)]


def test_ids_stay_text_and_empty_documents_keep_their_place(tmp_path):
    expected = [("007", "a b\nc d"), ("7", ""), ("NA", B)]
    assert read(tmp_path, "a.csv", f'ID,text\n007,"a b\nc d"\n7,\nNA,"{B}"\n') == expected
    lines = [{"n": "007", "text": "a b\nc d"}, {"n": 7, "text": None}, {"n": "NA", "text": B}]
    assert read(tmp_path, "a.jsonl", "\n".join(map(json.dumps, lines)), id_column="n") == expected
    assert read(tmp_path, "a.txt", f"{A}\f\n\n{B}") == [("1", A + "\f"), ("2", ""), ("3", B)]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", "\n", {}, "no documents"),
        ("a.csv", "one two\nthree four\n", {}, "name it .txt"),
        ("a.csv", "text\nwell, I liked it\nno, never again\n", {}, "Put each text in quotation marks"),
        ("a.pdf", "%PDF", {}, "not plain text"),
        ("a.csv", "id,text\n1,a\n", {"column": "txt"}, "Did you mean 'text'"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', {}, "line 2"),
        ("a.jsonl", '{"text": "a"}\n', {"column": "txt"}, "Did you mean 'text'"),
        ("a.jsonl", '{"text": ["a"]}\n', {}, "record 1: 'text' is not text"),
        ("a.json", "[null]", {}, "expected an object"),
        ("a.json", "[" * 100_000, {}, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_refused(tmp_path, name, content, options, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path, name, content, **options)


def test_too_much_text_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as stream:
        stream.truncate(documents.MAX_BYTES + 1)
    with pytest.raises(InputError, match="the limit"):
        read_documents(tmp_path)
