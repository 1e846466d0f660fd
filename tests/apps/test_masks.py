import numpy as np
import pytest
from scipy import ndimage

from nmfx.apps.masks import clean_up_radius, foreground


@pytest.mark.parametrize("shape", [(1, 1), (9, 30), (61, 47), (150, 203)])
def test_the_mask_is_scipys_median_propagation_and_closing(shape):
    rng = np.random.default_rng(0)
    H, w = rng.integers(0, 100, (2, 3 * np.prod(shape))).astype(np.float32), np.float32([1, 0.5])
    background = (w @ H).reshape(*shape, 3)
    blobs = ndimage.gaussian_filter(rng.normal(0, 110, shape), 2)[..., None] + rng.normal(0, 4, (*shape, 3))
    frame = np.clip(background + blobs, 0, 255).astype(np.uint8)
    limits = rng.integers(8, 12, shape).astype(np.float32)

    gaps, side = np.abs(frame - background).max(axis=2), 2 * clean_up_radius(min(shape)) + 1
    regions = ndimage.median_filter(gaps > 2 * limits, side, mode="nearest")
    kept = ndimage.binary_propagation(regions & (gaps > 4 * limits), mask=regions)
    expected = ndimage.grey_closing(kept, side, mode="nearest")
    np.testing.assert_array_equal(foreground(frame, w, H, limits, 2), expected)
    assert min(shape) < 50 or 0 < kept.sum() < regions.sum()
