import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from nmfx.api.background import foreground_masks
from nmfx.apps.background import Settings, with_scenes
from nmfx.apps.scene import Scene, svd_fitting
from nmfx.io.clips import Clip, Frame
from nmfx.io.images import read_grey
from nmfx.io.sample_clip import sample_frames

SHAPE = (40, 64)
WALLS = np.random.default_rng(0).integers(40, 140, (4, *SHAPE, 3))
ACROSS = np.linspace(0, 1, SHAPE[1])[:, None]


def film(walls):
    """A white square crosses these backgrounds: the frames, and their true masks."""
    frames = np.array(walls, dtype=float)
    truths = np.zeros(frames.shape[:3], bool)
    for number, truth in enumerate(truths):
        truth[14:26, 3 * number % 52 :][:, :12] = True
    frames[truths] = 245
    noise = np.random.default_rng(1).normal(0, 2, frames.shape)
    return np.clip(frames + noise, 0, 255).astype(np.uint8), truths


def f_measure(frames, truths, **options):
    masks = np.array(list(foreground_masks(frames, **options)))
    return 2 * (masks & truths).sum() / (masks.sum() + truths.sum())


@pytest.mark.parametrize("method", ["robust", "svd"])
def test_the_samples_masks_are_found(method):
    frames, truths = map(np.array, zip(*sample_frames(), strict=True))
    assert f_measure(frames, truths, method=method) > 0.98


CHANGES = {
    "none": lambda time: WALLS[0],
    "switch": lambda time: WALLS[0] * (1 if time < 0.5 else 0.5),
    "dusk": lambda time: WALLS[0] * (1 - 0.7 * time),
    "flash": lambda time: WALLS[0] * (1.5 if 0.51 < time < 0.53 else 1),
    "lamp": lambda time: WALLS[0] * (1 + 0.5 * (time > 0.6) * (ACROSS > 0.5)),
    "haze": lambda time: WALLS[0] + 50 * time,
    "cut": lambda time: WALLS[int(time > 0.6)],
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_light_or_view_is_no_foreground(change):
    assert f_measure(*film([CHANGES[change](time) for time in np.linspace(0, 1, 80)])) > 0.96


def test_black_bars_do_not_hide_a_change_of_light():
    frames, truths = film([CHANGES["switch"](time) for time in np.linspace(0, 1, 80)])
    bars = ((0, 0), (0, 0), (80, 80))
    assert f_measure(np.pad(frames, (*bars, (0, 0))), np.pad(truths, bars)) > 0.96


def test_a_long_clip_follows_more_views_than_its_rank():
    frames, truths = film(np.repeat(WALLS, 100, axis=0))
    assert f_measure(frames, truths, window=80) > 0.96 > f_measure(frames, truths, window=400, rank=2)


def test_what_is_parked_joins_the_background():
    walls = np.repeat(WALLS[:1], 300, axis=0)
    walls[130:, 30:, :20] = 230
    masks = np.array(list(foreground_masks(film(walls)[0], window=80)))
    assert not masks[:100, 30:].any()
    assert not masks[170:, 30:].any()


@pytest.mark.parametrize("method", ["robust", "svd"])
@pytest.mark.parametrize(("level", "shape"), [(0, (5, 8, 8)), (255, (3, 1, 1)), (90, (50, 20, 3, 3))])
def test_a_still_clip_has_no_foreground(level, shape, method):
    masks = np.array(list(foreground_masks(np.full(shape, level, np.uint8), method=method)))
    np.testing.assert_array_equal(masks, np.zeros(shape[:3], bool))


def test_threads_change_nothing():
    frames = film(np.repeat(WALLS[:2], 60, axis=0))[0]
    one, three = (list(foreground_masks(frames, window=40, threads=count)) for count in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("rank", [1, 3])
def test_the_svd_background_is_a_row_of_the_truncated_svd(rank):
    frames = film([CHANGES["dusk"](time) for time in np.linspace(0, 1, 20)])[0]
    U, s, Vt = np.linalg.svd(frames.reshape(20, -1).astype(float), full_matrices=False)
    with ThreadPoolExecutor(1) as pool:
        picture = Scene(list(frames), svd_fitting, rank=rank, threshold=12, seed=0, pool=pool).picture()
    truncated = np.clip(U[:, :rank] * s[:rank] @ Vt[:rank], 0, 255)
    assert np.abs(truncated - picture.ravel()).max(axis=1).min() < 0.51


def test_memory_does_not_grow_with_the_clip():
    def peak(count):
        load = partial(WALLS[0].astype, np.uint8)
        clip = Clip(lambda: (Frame(number, load) for number in range(count)), count, Fraction(25))
        tracemalloc.start()
        with ThreadPoolExecutor(1) as pool:
            for frame, scene in with_scenes(clip, Settings(window=80), pool):
                scene.mask(frame.load())
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    next(foreground_masks(WALLS.astype(np.uint8)))  # Compiling takes memory too.
    assert peak(1000) < 1.2 * peak(200)


def test_highway(real_data):
    truths = sorted((real_data / "highway/groundtruth").glob("*.png"))
    masks = np.array(list(foreground_masks(real_data / "highway/input", fps=5)))[94:]
    truth = np.array([read_grey(path) for path in truths[470::5]])
    hits = (masks & (truth == 255)).sum()
    assert 2 * hits / (hits + (truth == 255).sum() + (masks & (truth <= 50)).sum()) > 0.95


@pytest.mark.parametrize("level", [0, 16])
def test_a_clip_that_is_mostly_blank_is_learned_from_the_rest(level):
    frames, truths = film(np.repeat(WALLS[:1], 80, axis=0))
    frames[:48], truths[:48] = level, False
    assert f_measure(frames, truths) > 0.96
