"""The file itself: stored examples, the decoder in the manual, round trips and damage."""

import contextlib
import re
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nmfx
from nmfx.codec.container import Kind, numbers, seal, section
from nmfx.codec.factor_fields import write_matrix
from nmfx.codec.picture_fields import code_blocks, flats, grid_of, write_patterned
from nmfx.codec.steps import Integers, on_ladder
from nmfx.errors import InputError

STORED = Path(__file__).parent / "stored"
FILES = {path.stem: path.read_bytes() for path in sorted(STORED.glob("*.imf"))}
seeds = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def manual_decode():
    page, names = (Path(__file__).parents[2] / "docs" / "imf-format.md").read_text("utf-8"), {}
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)), names)
    return names["decode"]


def as_lists(file):
    rest = np.atleast_3d(file.reconstruction()).tolist() if file.kind == "picture" else file.notes
    return file.W.T.tolist(), file.H.tolist(), file.w_step.tolist(), file.h_step.tolist(), rest


def resealed(content):
    return bytes(content) + zlib.crc32(content).to_bytes(4, "little")


def integers(rng, shape, digits):
    return (rng.integers(2**digits, size=shape) * (rng.random(shape) < rng.uniform(0, 2))).astype(np.int32)


def assert_holds(data, factors):
    for decoded, written in zip(nmfx.decode(data).factors, factors, strict=True):
        np.testing.assert_array_equal(decoded, written)


@pytest.mark.parametrize("name", ["grey", "colour", "lossless", "matrix", "fit"])
def test_stored_files_decode_as_they_always_have(name, manual_decode):
    file = nmfx.decode(FILES[name])
    with np.load(STORED / f"{name}.npz") as expected:
        for key, values in expected.items():
            np.testing.assert_array_equal(
                file.reconstruction() if key == "pixels" else getattr(file, key), values
            )
    assert manual_decode(FILES[name]) == as_lists(file)


@given(seeds, st.integers(1, 300), st.integers(1, 40), st.integers(1, 5), st.sampled_from([1, 4, 12, 24]))
def test_any_factors_come_back(seed, m, n, rank, digits):
    rng = np.random.default_rng(seed)
    steps = on_ladder(10 ** rng.uniform(-100, 100, (2, rank)))
    factors = Integers(integers(rng, (m, rank), digits), integers(rng, (rank, n), digits), *steps)
    assert_holds(write_matrix(Kind.MATRIX, factors, b""), factors)


@given(seeds, st.integers(1, 20), st.integers(1, 20), st.sampled_from([1, 3]), st.sampled_from([1, 4, 15]))
def test_any_picture_comes_back(manual_decode, seed, height, width, channels, digits):
    rng, shape = np.random.default_rng(seed), (height, width, channels)
    (down, across, _), rank = grid_of(shape), channels + rng.integers(3)
    W = np.hstack([flats(channels), integers(rng, (64 * channels, rank - channels), 3)])
    steps = on_ladder(2 ** rng.uniform(-12, 7, rank))
    factors = Integers(W, integers(rng, (rank, down * across), digits), steps, np.ones(rank))
    data = write_patterned(factors, shape, code_blocks(factors, shape)[0])
    assert_holds(data, factors)
    assert manual_decode(data) == as_lists(nmfx.decode(data))


@pytest.mark.parametrize("name", FILES)
def test_every_truncation_and_altered_byte_is_refused(name):
    data = FILES[name]
    for i in range(len(data)):
        for damaged in (data[:i], data[:i] + bytes([data[i] ^ 1 << i % 8]) + data[i + 1 :]):
            with pytest.raises(InputError, match=r"checksum|not an \.imf"):
                nmfx.decode(damaged)


@pytest.mark.parametrize("name", FILES)
def test_truncation_is_refused_under_a_valid_checksum(name):
    content = FILES[name][:-4]
    for length in range(4, len(content), 5):
        with pytest.raises(InputError, match="damaged"):
            nmfx.decode(resealed(content[:length]))


@pytest.mark.parametrize("name", FILES)
def test_damage_under_a_valid_checksum_is_refused_or_harmless(name):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(300):
        content = bytearray(FILES[name][:-4])
        at, count = rng.integers(4, rng.choice([16, 60, len(content)])), rng.integers(1, 5)
        patch = [rng.bytes(count), bytes(count), b"\xff" * count, b""][rng.integers(4)]
        content[at : at + rng.choice([len(patch), len(patch), count, 0])] = patch
        refused += 1
        with contextlib.suppress(InputError):
            file = nmfx.decode(resealed(content))
            values, refused = file.reconstruction(), refused - 1
            assert values.shape == file.shape
            assert np.isfinite(values).all()
            assert min(file.W.min(), file.H.min()) >= 0
    assert 150 < refused < 300


def matrix_with_notes(text):
    return seal(Kind.MATRIX, numbers(2, 2, 1) + section(zlib.compress(text, 1)))


EMPTY_GRID = numbers(1, 0, 0) + section(b"\x01")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (resealed(b"\x89IMF\x02\x00"), "Upgrade nmfx"),
        (resealed(b"\x89IMF\x01\x03"), "kind is unknown"),
        (resealed(FILES["grey"][:-4] + b"\x00"), "goes on after"),
        (seal(Kind.PICTURE, numbers(0, 8, 1, 1, 0)), "height is 0"),
        (seal(Kind.PICTURE, b"\xff" * 20), "height"),
        (seal(Kind.PICTURE, numbers(2**20, 2**20, 1, 1, 0)), "blocks, the limit"),
        (seal(Kind.PICTURE, numbers(10**4, 10**4, 1, 256, 0)), "entries, the limit"),
        (seal(Kind.PICTURE, numbers(8, 8, 1, 257, 0)), "rank is 257"),
        (seal(Kind.PICTURE, numbers(8, 8, 2, 2, 0)), "2 channels"),
        (seal(Kind.PICTURE, numbers(8, 8, 3, 2, 0)), "3 channels"),
        (seal(Kind.PICTURE, numbers(8, 8, 1, 1, 0, 2 * 16 * 11) + EMPTY_GRID), "brighter"),
        (seal(Kind.PICTURE, numbers(10**4, 10**4, 1, 1, 0, 0) + EMPTY_GRID + section(b"1")), "cannot hold"),
        (seal(Kind.MATRIX, numbers(2**27, 2**27, 1)), "entries, the limit"),
        (seal(Kind.MATRIX, numbers(2**26, 1, 1, 0, 0, 0) + EMPTY_GRID), "cannot hold"),
        (seal(Kind.MATRIX, numbers(9, 9, 1, 0, 0, 0, 1, 65)), "depth is 65"),
        (seal(Kind.MATRIX, numbers(9, 9, 1, 0, 2 * 6401)), "step is past"),
        (seal(Kind.FIT, numbers(9, 9, 4097)), "rank is 4,097"),
        (seal(Kind.FIT, numbers(9, 9, 1, 2**29)), "ends inside"),
        (matrix_with_notes(b"[" * 100_000), "notes"),
        (matrix_with_notes(b'{"row_labels": ["a"]}'), "row_labels"),
        (matrix_with_notes(b'{"column_labels": ["a", []]}'), "column_labels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_header_past_the_limits_is_refused_before_room_is_made(data, cause):
    nmfx.decode(FILES["grey"])  # Compiling takes memory too.
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            nmfx.decode(data)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_notes_are_unpacked_only_up_to_their_limit(monkeypatch):
    monkeypatch.setattr("nmfx.codec.factor_fields.MAX_NOTES", 1000)
    with pytest.raises(InputError, match="at most 1,000 bytes"):
        nmfx.decode(matrix_with_notes(b" " * 1000 + b"{}"))
