"""What each option promises, measured here on the decoded file."""

import re

import numpy as np
import pytest
from PIL import Image
from scipy import sparse

import nmfx
from nmfx.codec.source import Source
from nmfx.errors import InputError
from nmfx.io.exact_picture import read_exact
from nmfx.io.fit_file import SavedFit
from nmfx.io.photographs import photograph
from nmfx.report.published import read_published
from nmfx.study.codecs import as_image

rng = np.random.default_rng(0)
PHOTO = Image.open(photograph("astronaut")).resize((75, 61))
COLOUR, GREY = np.asarray(PHOTO), np.asarray(PHOTO.convert("L"))
DENSE = rng.gamma(1, 1, (90, 4)) @ rng.gamma(1, 1, (4, 30)) + rng.random((90, 30))
INPUTS = {
    "grey": GREY,
    "colour": COLOUR,
    "line": GREY[:1],
    "dense": DENSE,
    "huge values": 1e30 * DENSE,
    "holes": np.where(rng.random(DENSE.shape) < 0.1, np.nan, DENSE),
    "sparse": sparse.csr_array(DENSE * (DENSE > 5)),
}


def snr(original, decoded):
    original = original.toarray() if sparse.issparse(original) else original.astype(float)
    with np.errstate(divide="ignore"):
        return 10 * np.log10(np.nansum(original**2) / np.nansum((original - decoded) ** 2))


def back(file):
    return nmfx.decode(file.data).reconstruction()


@pytest.mark.parametrize("decibels", [8, 18, 70])
@pytest.mark.parametrize("name", INPUTS)
def test_snr_is_met_and_reported(name, decibels):
    file = nmfx.encode(INPUTS[name], snr=decibels)
    assert back(file).shape == INPUTS[name].shape
    assert decibels <= snr(INPUTS[name], back(file)) == pytest.approx(file.snr)


@pytest.mark.parametrize("name", ["grey", "colour", "dense", "sparse"])
def test_size_is_never_exceeded_and_more_bytes_help(name):
    files = {size: nmfx.encode(INPUTS[name], size=size) for size in (60, 200, 500)}
    assert all(len(file.data) <= size for size, file in files.items())
    assert files[500].size > 450
    assert files[60].snr < files[200].snr < files[500].snr


def test_asking_by_size_does_as_well_as_asking_by_quality():
    vivid = np.asarray(Image.open(photograph("retina")).resize((240, 240)))
    assert nmfx.encode(vivid, size=nmfx.encode(vivid, psnr=29).size).psnr > 28.5


@pytest.mark.parametrize("name", ["grey", "colour", "dense"])
@pytest.mark.parametrize(("option", "value"), [("snr", 60), ("size", 12)])
def test_a_refusal_names_what_can_be_had(name, option, value):
    with pytest.raises(InputError, match="rank 3") as refusal:
        nmfx.encode(INPUTS[name], rank=3, **{option: value})
    best = float(re.search(r"rank 3 (?:is|takes) ([\d.]*\d)", str(refusal.value))[1])
    file = nmfx.encode(INPUTS[name], rank=3, **{option: best})
    assert file.snr >= best if option == "snr" else file.size <= best


@pytest.mark.parametrize("loss", [None, 0.1, 3])
@pytest.mark.parametrize("name", ["dense", "holes", "sparse"])
def test_max_loss_bounds_the_loss(name, loss):
    A = INPUTS[name]
    fit, file = nmfx.factorize(A, 4), nmfx.encode(A, rank=4, max_loss=loss)
    assert file.rank == 4
    assert 0 < snr(A, fit.W @ fit.H) - snr(A, back(file)) <= (loss or 1)


def test_a_picture_at_a_rank_loses_at_most_a_decibel():
    V = GREY[:56, :72].reshape(7, 8, 9, 8).transpose(1, 3, 0, 2).reshape(64, -1).astype(float)
    fit, file = nmfx.factorize(V, 6), nmfx.encode(GREY[:56, :72], rank=6)
    assert file.rank == 6
    assert snr(V, fit.W @ fit.H) - snr(GREY[:56, :72], back(file)) < 1.02


def test_a_picture_is_kept_at_36_db_by_default():
    file = nmfx.encode(GREY)
    psnr = 10 * np.log10(255**2 / np.mean((GREY - back(file).astype(float)) ** 2))
    assert 36 <= psnr == pytest.approx(file.psnr)
    assert psnr < 36.5
    assert file.ratio == GREY.size / len(file.data)


def test_a_large_picture_learns_on_a_sample(monkeypatch):
    monkeypatch.setattr("nmfx.codec.training._SAMPLE", 144)
    pixels = np.tile(GREY, (2, 2))
    assert len(Source(pixels).sample(144).blocks) == 144
    assert 15 <= snr(pixels, back(nmfx.encode(pixels, rank=24, snr=15))) < 15.1


@pytest.mark.parametrize("shape", [(1, 1), (9, 17), (20, 3, 3)])
@pytest.mark.parametrize("level", [0, 77, 255])
def test_flat_pictures_are_exact_in_a_few_bytes(shape, level):
    pixels = np.full(shape, level, np.uint8)
    np.testing.assert_array_equal(back(nmfx.encode(pixels, size=40)), pixels)
    assert nmfx.encode(pixels).psnr >= 36


@pytest.mark.parametrize("symbols", [2, 5, 16])
@pytest.mark.parametrize(
    "source", [GREY, DENSE, SavedFit(DENSE[:, :3], DENSE[:3])], ids=["picture", "matrix", "fit"]
)
def test_symbols_cap_the_integers(source, symbols):
    file = nmfx.decode(nmfx.encode(source, size=300, symbols=symbols).data)
    assert max(file.W.max(), file.H.max()) < symbols


def test_few_symbols_add_up_to_more_shades():
    assert nmfx.encode(GREY, symbols=2, snr=10).snr >= 10 > snr(GREY, 255 * (GREY > 127))


def test_the_seed_fixes_the_file():
    assert nmfx.encode(GREY, rank=9, snr=12, seed=3).data == nmfx.encode(GREY, rank=9, snr=12, seed=3).data


def test_a_fit_keeps_even_its_faint_components_in_order():
    rng = np.random.default_rng(1)
    W, H = rng.gamma(0.5, 1, (200, 4)) * [1, 1e-4, 10, 0], rng.gamma(0.5, 1, (4, 50))
    W_back, H_back = nmfx.decode(nmfx.encode(SavedFit(W, H), snr=15).data).factors.real()
    for ours, theirs in zip([*W_back.T[:3], *H_back], [*W.T[:3], *H], strict=True):
        assert np.linalg.norm(ours - theirs) <= 0.25 * np.linalg.norm(theirs)
    assert not W_back[:, 3].any()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (DENSE, {}, "give --snr DB, --size BYTES or a rank"),
        (DENSE, {"psnr": 30}, "for pictures"),
        (DENSE, {"snr": 20, "size": 99}, "do not go together"),
        (DENSE, {"snr": float("nan")}, "--snr must be"),
        (DENSE, {"rank": 2, "symbols": 1}, "--symbols must be"),
        (DENSE, {"rank": 31}, "too high"),
        (-DENSE, {"rank": 2}, "negative"),
        (1e200 * DENSE, {"rank": 2}, "Scale them"),
        (GREY, {"max_loss": 1}, "Give -k too"),
        (GREY, {"rank": 257}, "at most 256"),
        (np.zeros((4, 4, 4), np.uint8), {}, "A picture is uint8"),
        (np.broadcast_to(np.uint8(0), (10**5, 10**5)), {}, "the limit"),
        (SavedFit(DENSE, DENSE.T), {}, "residual"),
        (SavedFit(DENSE, DENSE.T), {"rank": 2}, "Leave out -k"),
        (SavedFit(-DENSE, DENSE.T), {"snr": 20}, "nonnegative"),
        (SavedFit(DENSE, DENSE), {"snr": 20}, "nonnegative"),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(InputError, match=message):
        nmfx.encode(source, **options)


def test_a_photograph_is_smaller_than_its_jpeg():
    pixels = read_exact(photograph("camera"))[::2, ::2]
    assert nmfx.encode(pixels, snr=21).size < 0.8 * len(as_image(pixels, 21, "jpeg")[0])


def test_peppers_is_ten_times_smaller_than_in_the_paper(real_data):
    paper = read_published("peppers-imf").query("method == 'flooradapt' and rank == 30").iloc[0]
    assert nmfx.encode(real_data / "images/peppers.png", rank=30, snr=paper.snr_db).size < 100 * paper.size_kb
