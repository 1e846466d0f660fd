import csv
import shutil
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

import nmfx
from nmfx.io import video

WALL = np.linspace((20, 60, 110), (90, 130, 40), 33 * 51).reshape(33, 51, 3).astype(np.uint8)
FRAMES = np.repeat(WALL[None], 20, axis=0)
for _number, _frame in enumerate(FRAMES):
    _frame[10:20, 2 * _number : 2 * _number + 8] = (250, 200, 30)


@pytest.fixture
def clip(tmp_path):
    (tmp_path / "clip").mkdir()
    for number, frame in enumerate(FRAMES, 1):
        Image.fromarray(frame).save(tmp_path / f"clip/f{number}.PNG")
    return tmp_path / "clip"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def write_video(path, codec="libx264", turn=None, pixel_width=1, times=range(20), **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 10, width=50, height=32, pix_fmt="yuv420p")
        stream.cctx.sample_aspect_ratio = Fraction(pixel_width)
        if turn:
            stream.set_display_rotation(*turn)
        for time, rgb in zip(times, FRAMES, strict=True):
            frame = av.VideoFrame.from_ndarray(rgb[:32, :50].copy(), format="rgb24")
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def names(folder):
    return sorted(path.name for path in folder.iterdir() if not path.name.startswith(".nmfx"))


def sources(out):
    return [row["source"] for row in csv.DictReader((out / "frames.csv").read_text().splitlines())]


def test_a_folder_gives_the_background_masks_and_a_playable_video(run, clip, out):
    (clip / "Thumbs.db").write_bytes(b"x")
    assert "Thumbs.db" in run("background", clip, "--out", out).stderr
    assert names(out) == ["background.png", "foreground.mp4", "frames.csv", "masks"]
    np.testing.assert_array_equal(pixels(out / "background.png"), WALL)
    assert names(out / "masks") == [f"{number:06}.png" for number in range(1, 21)]
    assert sources(out) == [f"f{number}.PNG" for number in range(1, 21)]
    mask = pixels(out / "masks/000011.png")
    assert (mask[11:19, 20:28] == 255).all()
    assert np.count_nonzero(mask) <= 80
    with av.open(str(out / "foreground.mp4")) as container:
        stream, frames = container.streams.video[0], list(container.decode(video=0))
        assert (stream.cctx.name, stream.cctx.pix_fmt, stream.average_rate, len(frames)) == (
            "h264",
            "yuv420p",
            25,
            20,
        )
    shown = frames[10].to_ndarray(format="rgb24")
    np.testing.assert_allclose(shown[[15, 28], 24], [(250, 200, 30), (0, 0, 0)], atol=12)


def test_without_pyav_the_foreground_is_transparent_frames(run, clip, out, monkeypatch):
    film = write_video(out.with_suffix(".mp4"))
    monkeypatch.setattr(video, "is_available", lambda: False)
    run("background", clip, "--out", out)
    cut_out = pixels(out / "foreground/000011.png")
    assert cut_out[15, 24].tolist() == [250, 200, 30, 255]
    np.testing.assert_array_equal(cut_out[..., 3], pixels(out / "masks/000011.png"))
    assert "extra `video`" in run("background", film, "--out", out, code=2).stderr
    assert "extra `video`" in run("background", clip, "--out", out, "--foreground", "video", code=2).stderr


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a b:c.mkv", "libx264"), ("a.h264", "libx264"), ("a.avi", "mpeg4")],
)
def test_a_video_is_read_whether_or_not_its_header_counts_the_frames(tmp_path, out, name, codec):
    result = nmfx.background(write_video(tmp_path / name, codec), out, fps=5)
    assert result.frames == 10
    assert sources(out) == [str(number) for number in range(1, 21, 2)]
    assert np.abs(result.picture - WALL[:32, :50].astype(int)).mean() < 5


def test_the_svd_leaves_a_trail_in_the_background(out):
    errors = np.abs(nmfx.background(FRAMES, out, method="svd").picture - WALL.astype(int))
    assert errors[10:20].mean() > 10 > errors[:10].mean()


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_phones_video_is_turned_upright(tmp_path, turns, mirrored):
    clip = video.video_clip(write_video(tmp_path / "a.mp4", turn=(90 * turns, mirrored)))
    expected = np.rot90(FRAMES[0, :32, :50], turns)[:, :: -1 if mirrored else 1]
    assert np.abs(next(clip.frames()).load() - expected.astype(int)).mean() < 6


def test_wide_pixels_become_square(tmp_path, out):
    picture = nmfx.background(write_video(tmp_path / "a.mp4", pixel_width=2, turn=(90,)), out).picture
    assert np.abs(picture - np.rot90(WALL[:32, :50].repeat(2, axis=1)).astype(int)).mean() < 5


def test_fps_goes_by_the_clock_where_frames_are_uneven(tmp_path, out):
    film = write_video(tmp_path / "a.mkv", times=[*range(15), *range(20, 70, 10)])
    nmfx.background(film, out, fps=1)
    assert sources(out) == ["1", "11", "16", "17", "18", "19", "20"]


def test_source_fps_replaces_a_videos_own_rate(tmp_path, out):
    nmfx.background(write_video(tmp_path / "a.h264"), out, source_fps=4, fps=1)
    assert sources(out) == ["1", "5", "9", "13", "17"]


def test_a_matroska_file_that_was_cut_is_refused(run, tmp_path, out):
    whole = write_video(tmp_path / "a.mkv", "mpeg4").read_bytes()
    (tmp_path / "cut.mkv").write_bytes(whole[: len(whole) * 7 // 10])
    assert "cut.mkv is cut short" in run("background", tmp_path / "cut.mkv", "--out", out, code=2).stderr


def test_frames_that_were_trimmed_away_do_not_count(tmp_path):
    clip = video.video_clip(write_video(tmp_path / "a.mp4", times=range(-6, 14)))
    assert clip.count == len(list(clip.frames())) == 14


def test_deep_grey_frames_give_the_masks_of_an_array(tmp_path, out):
    grey = FRAMES[..., 0]
    (tmp_path / "deep").mkdir()
    for number, frame in enumerate(grey):
        Image.fromarray(frame * np.uint16(257)).save(tmp_path / f"deep/{number}.png")
    nmfx.background(tmp_path / "deep", out)
    nmfx.background(grey, tmp_path / "array")
    assert pixels(out / "masks/000005.png").any()
    for name in ("background.png", "masks/000005.png"):
        np.testing.assert_array_equal(pixels(out / name), pixels(tmp_path / "array" / name))


def test_a_rerun_leaves_nothing_stale_and_spares_other_files(run, clip):
    out = clip / "out"
    run("background", clip, "--out", out, "--foreground", "frames")
    (out / "masks/notes.txt").write_text("mine")
    (clip / "options.yaml").write_text("out: out\nfps: 10\nsource_fps: 30\nforeground: none\nmethod: SVD\n")
    run("background", clip, "--config", clip / "options.yaml")
    assert names(out) == ["background.png", "frames.csv", "masks"]
    assert names(out / "masks") == [*(f"{number:06}.png" for number in range(1, 8)), "notes.txt"]


def test_inputs_and_other_peoples_masks_are_never_replaced(run, clip, out):
    (out / "masks").mkdir(parents=True)
    (out / "masks/000001.png").write_text("ground truth")
    assert "did not write" in run("background", clip, "--out", out, code=2).stderr
    shutil.rmtree(out)
    run("background", clip, "--out", out)
    for source in (out / "foreground.mp4", out / "masks"):
        assert "is an input" in run("background", source, "--out", out, code=2).stderr
    assert "would mix" in run("background", clip, "--out", clip, code=2).stderr


def test_a_broken_frame_leaves_the_earlier_results_alone(run, clip, out, tmp_path):
    run("background", clip, "--out", out)
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    (clip / "f17.PNG").write_bytes((clip / "f17.PNG").read_bytes()[:80])
    for folder in (out, tmp_path / "new"):
        assert "f17.PNG" in run("background", clip, "--out", folder, code=2).stderr
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert not (tmp_path / "new").exists()


def test_unusable_sources_are_named(run, clip, out, tmp_path):
    whole = write_video(tmp_path / "whole.mp4", movflags="faststart").read_bytes()
    contents = {
        "short.mp4": whole[:-150],
        "junk.avi": b"junk" * 99,
        "empty.mp4": b"",
        "a.txt": b"words\n" * 999,
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        assert name in run("background", tmp_path / name, "--out", out, code=2).stderr
    assert "3 frames or more" in run("background", clip / "f1.PNG", "--out", out, code=2).stderr
    Image.new("L", (9, 9)).save(clip / "odd.png")
    assert "odd.png (9×9)" in run("background", clip, "--out", out, code=2).stderr
    shutil.copytree(clip, clip / "truth")
    assert "several folders" in run("background", clip, "--out", out, code=2).stderr
    assert not out.exists()


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--fps", "0", "above 0"),
        ("--fps", "nan", "above 0"),
        ("--fps", "1e-30", "leaves 1"),
        ("--source-fps", "inf", "frame rate"),
        ("--source-fps", "1e-9", "frame rate"),
        ("--rank", "0", "at least 1"),
        ("--threshold", "nan", "grey levels"),
        ("--window", "5", "at least 40"),
    ],
)
def test_bad_options_are_refused(run, clip, out, option, value, message):
    assert message in run("background", clip, "--out", out, option, value, code=2).stderr


def test_the_sample_clip_works(run, tmp_path, out):
    run("sample", "clip", "--out", tmp_path / "clip")
    assert "60 masks" in run("background", tmp_path / "clip", "--out", out).stdout
