import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from nmfx import InputError
from nmfx.io.folders import list_images, read_columns
from nmfx.io.images import read_grey, read_shape, resize
from nmfx.io.names import file_name

GREY = np.arange(0, 252, 21, dtype=np.uint8).reshape(3, 4)


def saved(folder, name, image, **options):
    image.save(folder / name, **options)
    return folder / name


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_16_bits_are_scaled_by_their_depth(tmp_path, suffix):
    file = saved(tmp_path, f"a.{suffix}", Image.fromarray(GREY.astype(np.uint16) * 257))
    np.testing.assert_array_equal(read_grey(file), GREY)


def test_a_dark_16_bit_picture_stays_dark(tmp_path):
    assert read_grey(saved(tmp_path, "a.png", Image.fromarray(GREY.astype(np.uint16)))).max() == 1


def test_12_bit_pgm(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 4 3 4095\n" + np.rint(GREY / 255 * 4095).astype(">u2").tobytes())
    np.testing.assert_array_equal(read_grey(tmp_path / "a.pgm"), GREY)


@pytest.mark.parametrize("white", [1, 255])
def test_float_tiff(tmp_path, white):
    file = saved(tmp_path, "a.tif", Image.fromarray((GREY / 255 * white).astype(np.float32)))
    np.testing.assert_array_equal(read_grey(file), GREY)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_a_rotated_picture_is_upright_before_its_size_is_taken(tmp_path, suffix):
    upright, exif = np.kron(GREY, np.ones((8, 8), np.uint8)), Image.Exif()
    exif[0x0112] = 6
    file = saved(tmp_path, f"a.{suffix}", Image.fromarray(np.rot90(upright)), exif=exif)
    assert read_shape(file) == (24, 32)
    np.testing.assert_allclose(read_grey(file), upright, atol=2)


def test_palette_cmyk_and_one_bit_give_grey_values(tmp_path):
    palette = Image.fromarray(255 - GREY, "P")
    palette.putpalette([255 - index for index in range(256) for _ in "rgb"])
    np.testing.assert_array_equal(read_grey(saved(tmp_path, "p.png", palette)), GREY)
    np.testing.assert_array_equal(
        read_grey(saved(tmp_path, "c.tif", Image.fromarray(GREY).convert("CMYK"))), GREY
    )
    np.testing.assert_array_equal(
        read_grey(saved(tmp_path, "b.png", Image.fromarray(GREY > 99))), 255 * (GREY > 99)
    )


def test_alpha_is_composited_on_white(tmp_path):
    file = saved(tmp_path, "a.png", Image.fromarray(np.dstack([0 * GREY, GREY])))
    np.testing.assert_array_equal(read_grey(file), 255 - GREY)


def test_resizing_averages_over_areas():
    np.testing.assert_array_equal(resize(np.array([[0, 90, 180]], np.uint8), (1, 2)), [[30, 150]])
    picture = np.random.default_rng(0).integers(0, 256, (10, 7), np.uint8)
    exact = np.kron(picture, np.ones((4, 9))).reshape(4, 10, 9, 7).mean(axis=(1, 3))
    np.testing.assert_allclose(resize(picture, (4, 9)), exact, atol=0.501)


def test_a_truncated_picture_is_named(tmp_path):
    file = saved(tmp_path, "cut.png", Image.effect_noise((64, 64), 50))
    file.write_bytes(file.read_bytes()[:900])
    with pytest.raises(InputError, match=r"cut\.png cannot be read"):
        read_grey(file)


@pytest.mark.parametrize("side", [12_000, 100_000])
def test_a_huge_header_is_refused(tmp_path, side):
    content = saved(tmp_path, "a.png", Image.fromarray(GREY)).read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    (tmp_path / "a.png").write_bytes(
        content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    )
    with pytest.raises(InputError, match="the limit"):
        read_grey(tmp_path / "a.png")


def test_real_odd_files(real_data):
    assert np.ptp(read_grey(real_data / "odd" / "palette.bmp")) > 100
    with pytest.raises(InputError, match="unreadable-two-channel"):
        read_grey(real_data / "odd" / "unreadable-two-channel.tif")


def test_a_listing_skips_stray_files_and_is_in_natural_order(tmp_path):
    pictures = ["2.png", "10.JPG", "café au lait.Png"]
    strays = ["Thumbs.db", ".DS_Store", "._a.jpg", "WS_FTP.LOG", "a.info", "a.pgm.bad", "x_Ambient.pgm"]
    for name in pictures + strays:
        (tmp_path / name).touch()
    listing = list_images(tmp_path, exclude=["*Ambient*"])
    assert [path.name for path in listing.images] == pictures
    assert {path.name for path in listing.skipped} == set(strays)


def test_columns_are_stacked(tmp_path):
    file = saved(tmp_path, "a.png", Image.fromarray(GREY))
    np.testing.assert_array_equal(read_columns([file, file], (3, 4)), np.c_[GREY.ravel("F"), GREY.ravel("F")])


def test_file_names_stay_distinct_and_in_their_folder(tmp_path):
    names = ["..", ".", "../a", "/a", "a\\b", "a/b", "a%2Fb", "a b"]
    assert len(set(map(file_name, names))) == len(names)
    assert all((tmp_path / file_name(name)).resolve().parent == tmp_path for name in names)


@pytest.mark.parametrize("peak", [4, 4095])
def test_floats_with_no_clear_white_are_refused(tmp_path, peak):
    file = saved(tmp_path, "a.tif", Image.fromarray(np.float32([[0, peak]])))
    with pytest.raises(InputError, match=f"a.tif.*reach {peak}"):
        read_grey(file)


def test_a_deep_tiff_whose_zero_is_white(tmp_path):
    content = saved(tmp_path, "a.tif", Image.fromarray(GREY.astype(np.uint16) * 257)).read_bytes()
    black_is_zero, white_is_zero = (struct.pack("<HHII", 262, 3, 1, value) for value in (1, 0))
    (tmp_path / "a.tif").write_bytes(content.replace(black_is_zero, white_is_zero))
    np.testing.assert_array_equal(read_grey(tmp_path / "a.tif"), 255 - GREY)


def test_linked_folders_are_listed_once_and_excluded_ones_never(tmp_path):
    for name in ("in/masks", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
        saved(tmp_path / name, "a.png", Image.fromarray(GREY))
    (tmp_path / "in/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert list_images(tmp_path / "in", ["masks"]).images == [tmp_path / "in/link/a.png"]
