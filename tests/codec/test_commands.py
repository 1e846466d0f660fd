"""`nmfx encode` and `nmfx decode`, and .imf files in place of saved fits."""

import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import nmfx
from nmfx.io.photographs import photograph

PHOTO = Image.open(photograph("cat")).resize((43, 30))
rng = np.random.default_rng(0)
A = rng.gamma(1, 1, (60, 3)) @ rng.gamma(1, 1, (3, 25)) + rng.random((60, 25))
TABLE = pd.DataFrame(A, [f"gène {i}" for i in range(60)], [f"cell {i}" for i in range(25)])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PHOTO.save("photo.png")
    TABLE.to_csv("table.csv")


@pytest.mark.parametrize(
    ("mode", "kept"), [("L", "L"), ("1", "L"), ("RGB", "RGB"), ("P", "RGB"), ("RGBA", "RGB")]
)
def test_a_picture_comes_back(run, mode, kept):
    PHOTO.convert(mode).save("in.png")
    printed = run("encode", "in.png", "--out", "f.imf", "--size", "0.3kB").stdout
    run("decode", "f.imf", "--out", "out.png")
    size, decoded = Path("f.imf").stat().st_size, Image.open("out.png")
    assert (decoded.mode, decoded.size) == (kept, PHOTO.size)
    error = np.mean((np.asarray(decoded, float) - np.asarray(Image.open("in.png").convert(kept))) ** 2)
    assert size <= 300
    assert f"{size} bytes" in printed
    assert f"PSNR {10 * np.log10(255**2 / error):.2f} dB" in printed


def deep_colour_png():
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    parts = (
        b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes(7)),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: Image.new("RGBA", (9, 9), (1, 2, 3, 200)).save(path), "alpha"),
        (lambda path: Image.new("L", (9, 9)).save(path, transparency=0), "alpha"),
        (lambda path: Image.new("I;16", (9, 9)).save(path), "more than 8 bits"),
        (lambda path: path.write_bytes(deep_colour_png()), "more than 8 bits"),
        (lambda path: PHOTO.save(path, save_all=True, append_images=[PHOTO.rotate(9)]), "several frames"),
    ],
)
def test_nothing_of_a_picture_is_dropped(run, write, cause):
    write(Path("in.png"))
    message = run("encode", "in.png", "--out", "f.imf", code=2).stderr
    assert "in.png" in message
    assert cause in message
    assert not Path("f.imf").exists()


def test_a_matrix_keeps_its_labels(run):
    run("encode", "table.csv", "--out", "f.imf", "--snr", 20)
    run("decode", "f.imf", "--out", "out.npy")
    run("decode", "f.imf", "--out", "out.npz")
    with np.load("out.npz") as file:
        assert file["W"].dtype.kind == file["H"].dtype.kind == "i"
        assert list(file["row_labels"]) == list(TABLE.index)
        assert list(file["column_labels"]) == list(TABLE.columns)
        product = file["W"] @ np.diag(file["w_step"] * file["h_step"]) @ file["H"]
    np.testing.assert_allclose(np.load("out.npy"), product)
    assert np.linalg.norm(A - product) <= 0.1 * np.linalg.norm(A)


def test_a_folder_is_a_fit_or_else_a_matrix_of_pictures(run):
    Path("pictures").mkdir()
    for angle in range(3):
        PHOTO.rotate(angle).save(f"pictures/{angle}.png")
    run("factorize", "pictures", "-k", 2, "--out", "fit")
    for folder, options, kind in (("pictures", {"rank": 2}, "matrix"), ("fit", {}, "fit")):
        file = nmfx.decode(nmfx.encode(folder, **options).data)
        assert (file.kind, file.shape, file.notes["image_shape"]) == (kind, (30 * 43, 3), [30, 43])


@pytest.mark.parametrize("command", [("factorize", "table.csv", "-k", 3), ("encode", "fit.npz")])
def test_a_stored_fit_serves_as_the_exact_one(run, command):
    run("factorize", "table.csv", "-k", 3, "--out", "fit.npz")
    run(*command, "--out", "fit.imf")
    run("factorize", "table.csv", "--project", "fit.imf", "--out", "projected.npz")
    exact, stored, projected = map(nmfx.load_fit, ("fit.npz", "fit.imf", "projected.npz"))
    assert (stored.labels, stored.settings) == (exact.labels, exact.settings)
    assert 20 * np.log10(np.linalg.norm(A - stored.W @ stored.H) / exact.residual) <= 1
    assert np.corrcoef(projected.H, exact.H)[:3, 3:].diagonal().min() > 0.99
    assert nmfx.encode("fit.imf", size=Path("fit.imf").stat().st_size - 20).rank == 3


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("encode photo.png --out photo.png", "photo.png"),
        ("encode photo.png --out new.jpg", "End the name with .imf"),
        ("encode photo.png --out new.imf --size many", "not a size"),
        ("encode photo.png --out fit.imf -k 3 --snr 60", "photo.png: An SNR of 60.00 dB is out of reach"),
        ("encode table.csv --out new.imf", "table.csv: Say how much"),
        ("encode grey.imf --out new.imf", "encoded already"),
        ("decode photo.png --out new.png", "photo.png: This is not an .imf file"),
        ("decode cut.imf --out new.npy", "cut.imf: The file is damaged"),
        ("decode fit.imf --out photo.png", "holds a fit, not a picture"),
        ("factorize table.csv --project cut.imf --out new.npz", "cut.imf: The file is damaged"),
    ],
)
def test_a_refusal_leaves_the_folder_as_it_was(run, command, message):
    shutil.copytree(Path(__file__).parent / "stored", ".", dirs_exist_ok=True)
    Path("cut.imf").write_bytes(Path("fit.imf").read_bytes()[:-9])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(*command.split(), code=2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
