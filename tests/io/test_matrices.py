import gzip
import io
import logging

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import sparse

from nmfx.errors import InputError
from nmfx.io import matrices
from nmfx.io.labelled import Labels
from nmfx.io.matrices import read_matrix

A = np.array([[1.5, 0, 1234.5], [4, np.nan, 0.25], [7, 8, 2]])
LABELS = Labels(["Zoë", "007", "a b"], ["x", "y", "z"])
CLEAN = "gene,x,y,z\nZoë,1.5,0,1234.5\n007,4,,0.25\na b,7,8,2\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
FULL = np.nan_to_num(A)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "A.csv").write_bytes(text.encode(encoding))
        return read_matrix(tmp_path / "A.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        GERMAN.replace("1234,5", "1.234,5"),
        "sep=;\n" + GERMAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\r\n\r\n,,,\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace("gene,", ""),
        CLEAN.replace("gene", ""),
        CLEAN.replace("ë", "e\u0308"),
        "\ufeff" + CLEAN,
        "Expression levels\nExported,2024\n\n" + CLEAN,
        "Expression levels,,,\n" + CLEAN,
        CLEAN + "Total,12.5,8,1236.75\n",
        "gene,x,y,z,Sum\nZoë,1.5,0,1234.5,1236\n007,4,,0.25,4.25\na b,7,8,2,17\n",
    ],
)
def test_a_table_as_people_save_it_is_the_same_matrix(read, text):
    matrix = read(text)
    assert_array_equal(matrix.values, A)
    assert matrix.labels == LABELS


def test_utf_16(read):
    assert read(CLEAN.replace(",", "\t"), "utf-16").labels == LABELS


def test_what_is_left_out_is_named(read, caplog):
    caplog.set_level(logging.INFO)
    read("Expression levels\n" + CLEAN + "Total,12.5,8,1236.75\n")
    assert "'Expression levels'" in caplog.text
    assert "'Total'" in caplog.text


@pytest.mark.parametrize(
    ("text", "values", "rows", "columns"),
    [
        ("1,2\n4,3\n", [[1, 2], [4, 3]], None, None),
        ("1 2\n 4   3\n", [[1, 2], [4, 3]], None, None),
        ("1,5;2,5\n4,5;3,5\n", [[1.5, 2.5], [4.5, 3.5]], None, None),
        (",9,2\n4,3,1\n2,5,\n", [[np.nan, 9, 2], [4, 3, 1], [2, 5, np.nan]], None, None),
        ("1\n2\n", [[1], [2]], None, None),
        ("a,b\n1,2\n4,3\n", [[1, 2], [4, 3]], None, ["a", "b"]),
        ("p,1,2\nq,4,3\n", [[1, 2], [4, 3]], ["p", "q"], None),
        (",a\np,1\nq,4\n", [[1], [4]], ["p", "q"], ["a"]),
        (",0,1\n0,5,2\n1,4,3\n", [[5, 2], [4, 3]], ["0", "1"], ["0", "1"]),
        ("gene_id,a\n7157,1\n672,4\n", [[1], [4]], ["7157", "672"], ["a"]),
        ("paid,a\n7157,1\n672,4\n", [[7157, 1], [672, 4]], None, ["paid", "a"]),
        ("a,b,kind\n1,2,p\n4,3,q\n", [[1, 2], [4, 3]], ["p", "q"], ["a", "b"]),
        ("user,10,20\n1,4,5\n2,3,1\n", [[4, 5], [3, 1]], ["1", "2"], ["10", "20"]),
        ("customer,501,17\np,4,5\nq,3,1\n", [[4, 5], [3, 1]], ["p", "q"], ["501", "17"]),
        ("gene,a\n,1\n,4\n", [[1], [4]], ["", ""], ["a"]),
        ("zip,a\n007,1\n003,4\n", [[1], [4]], ["007", "003"], ["a"]),
        (",id,a\n0,101,1\n1,102,4\n", [[1], [4]], ["0 101", "1 102"], ["a"]),
        (",day,a\n0,2020-01-01,1\n1,2020-01-02,4\n", [[1], [4]], ["0 2020-01-01", "1 2020-01-02"], ["a"]),
        ("a,target\n1.5,0\n4,0\n", [[1.5], [4]], ["0", "0"], ["a"]),
        ("mass index,a\n2.5,1\n1.5,4\n", [[2.5, 1], [1.5, 4]], None, ["mass index", "a"]),
        ("n,a,b\np,True,1\nq,FALSE,2\n", [[1, 1], [0, 2]], ["p", "q"], ["a", "b"]),
        ("# made by a script\n1 2\n4 3\n4 4\n5 1\n", [[1, 2], [4, 3], [4, 4], [5, 1]], None, None),
        ("x,a\np,1\nq,1\ntotal,7\n", [[1], [1], [7]], ["p", "q", "total"], ["a"]),
    ],
)
def test_labels_are_told_from_values(read, text, values, rows, columns):
    matrix = read(text)
    assert_array_equal(matrix.values, values)
    assert matrix.labels == Labels(rows, columns)


@pytest.mark.parametrize(
    ("text", "layout", "shape"),
    [
        ("country,2019,2020\nPeru,1,2\nChad,3,4\n", "both", (2, 2)),
        ("year,a\n" + "".join(f"{year},1\n" for year in range(2000, 2006)), "both", (6, 1)),
        ("country,2021,2020\nPeru,1,2\nChad,3,4\n", "both", (2, 2)),
        ("shop,501,170,333\np,1,2,3\nq,3,4,1\n", "both", (2, 3)),
        ("year,a\n2020,1\n2019,1\n", "both", (2, 1)),
        ("nm,a\n" + "".join(f"40{step}.5,1\n" for step in range(6)), "both", (6, 1)),
        (",30,10\n7,4,2\n2,1,3\n3,1,1\n", "both", (3, 2)),
        ("user,item,rating\n1,10,4\n1,11,3\n", "both", (2, 2)),
        ("0,1\n1.5,2.5\n3.1,1.2\n", "columns", (2, 2)),
        ("0,1,2\n5,1,3\n4,2,2\n", "columns", (2, 3)),
    ],
)
def test_numbers_that_may_be_labels_are_not_guessed_at(read, text, layout, shape):
    with pytest.raises(InputError, match=f"--labels {layout} if they are labels"):
        read(text)
    assert read(text, labels=layout).values.shape == shape


def test_a_given_layout_keeps_a_column_that_is_named_like_labels(read):
    assert read("a,target\n1,0\n4,1\n", labels="columns").values.shape == (2, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.25", "-0.25"), "line 3: row '007', column 'z' is -0.25"),
        ("1,2\n\n3,inf\n", "line 3: row 2, column 2 is inf"),
        (CLEAN.replace("8", "eight"), "line 4: 'eight' is not a number"),
        ("a,b\n1,5%\n2,6%\n", "line 2: '5%' is not a number"),
        (CLEAN + "c,1\n", "line 5: other rows have 4 cells, but this has 2"),
        (CLEAN + 'c,1,2,"3\nd,1,2,3\n', "line 5: a quotation mark is never closed"),
        ("a;b\n1;1.234\n2;3\n", "line 2: '1.234' may be 1.234 or 1234"),
        ('a,b\n1,"1,234"\n2,3\n', "line 2: '1,234' may be 1234 or 1.234"),
        ("a,b\n", "holds no numbers"),
        ("\n", "is empty"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=rf"A\.csv.*{message}"):
        read(text)


@given(arrays(float, (4, 3), elements=st.floats(0, 1e18)), st.sampled_from([",.", ";,", "\t.", "\t,", " ."]))
def test_every_value_comes_back_exactly(tmp_path_factory, values, style):
    delimiter, mark = style
    values[0, 0] = 0.5
    lines = [delimiter.join(repr(x).replace(".", mark) for x in row) for row in values.tolist()]
    path = tmp_path_factory.mktemp("exact") / "A.txt"
    path.write_text("\n".join(lines))
    assert_array_equal(read_matrix(path, labels="none").values, values)


def write_gzipped_market(path, X):
    scipy.io.mmwrite(stream := io.BytesIO(), X)
    path.write_bytes(gzip.compress(stream.getvalue()))


@pytest.mark.parametrize(
    ("name", "write", "X"),
    [
        ("A.npy", np.save, np.asfortranarray(FULL)),
        ("A.npz", np.savez_compressed, FULL),
        ("A.npz", sparse.save_npz, sparse.csr_array(FULL)),
        ("A.npz", sparse.save_npz, sparse.csc_matrix(FULL)),
        ("A.npz", sparse.save_npz, sparse.coo_array(FULL)),
        ("A.mtx", scipy.io.mmwrite, FULL),
        ("A.mtx", scipy.io.mmwrite, sparse.coo_array(FULL)),
        ("A.mtx.gz", write_gzipped_market, sparse.coo_array(FULL)),
        ("A.mat", lambda path, X: scipy.io.savemat(path, {"k": 3, "note": "hi", "X": X}), FULL),
        ("A.mat", lambda path, X: scipy.io.savemat(path, {"X": X}), sparse.csc_array(FULL)),
    ],
)
def test_each_format_is_read_and_a_truncated_file_refused(tmp_path, name, write, X):
    write(path := tmp_path / name, X)
    values = read_matrix(path).values
    assert sparse.issparse(values) == sparse.issparse(X)
    assert_array_equal(sparse.csr_array(values).toarray(), FULL)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        read_matrix(path)


def test_one_of_several_matrices_must_be_chosen(tmp_path):
    np.savez(path := tmp_path / "A.npz", counts=FULL, other=2 * FULL)
    with pytest.raises(InputError, match=r"counts, other.*--variable"):
        read_matrix(path)
    with pytest.raises(InputError, match="Did you mean 'other'"):
        read_matrix(path, variable="othr")
    assert_array_equal(read_matrix(path, variable="other").values, 2 * FULL)


def test_only_a_large_npy_is_mapped(tmp_path, monkeypatch):
    np.save(path := tmp_path / "A.npy", FULL)
    assert not isinstance(read_matrix(path).values, np.memmap)
    monkeypatch.setattr(matrices, "MAP_ABOVE_BYTES", FULL.nbytes - 1)
    assert isinstance(read_matrix(path).values, np.memmap)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones(3), r"shape \(3,\)"),
        (np.ones((2, 2), complex), "complex128"),
        (np.array([[{}]]), "Python objects"),
    ],
)
def test_an_array_that_is_no_matrix_is_refused(tmp_path, X, message):
    np.save(path := tmp_path / "A.npy", X)
    with pytest.raises(InputError, match=message):
        read_matrix(path)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("coordinate real general\n9000000000 5 1\n1 1 1", "The limits are"),
        ("array real general\n40000 40000\n1", "too short"),
    ],
)
def test_a_header_that_declares_too_much_is_refused_unread(tmp_path, header, message):
    (path := tmp_path / "A.mtx").write_text(f"%%MatrixMarket matrix {header}\n")
    with pytest.raises(InputError, match=message):
        read_matrix(path)


def test_a_sparse_index_out_of_range_is_refused(tmp_path):
    np.savez(path := tmp_path / "A.npz", format="csr", shape=(1, 2), data=[1.0], indices=[9], indptr=[0, 1])
    with pytest.raises(InputError, match="cannot be read"):
        read_matrix(path)


def test_pictures_become_labelled_columns(tmp_path):
    picture = np.arange(6, dtype=np.uint8).reshape(2, 3)
    Image.fromarray(picture).save(tmp_path / "10.png")
    Image.fromarray(picture + 1).save(tmp_path / "2.PNG")
    matrix = read_matrix(tmp_path)
    assert matrix.labels == Labels(None, ["2.PNG", "10.png"], (2, 3))
    assert matrix.values[:, 1].tolist() == [0, 3, 1, 4, 2, 5]
    Image.new("L", (9, 9)).save(tmp_path / "odd.png")
    with pytest.raises(InputError, match=r"odd\.png.*--size"):
        read_matrix(tmp_path)
    assert read_matrix(tmp_path, size=(2, 2)).values.shape == (4, 3)
