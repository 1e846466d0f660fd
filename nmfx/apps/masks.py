"""From a frame and its low-rank background to a clean mask of the foreground."""

import numpy as np
from numpy.typing import NDArray

from nmfx.factor.jit import kernel
from nmfx.factor.robust import Floats

Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

_FAINT, _CLEAR = 1, 2  # A pixel's grades: past its limit, and past twice its limit.


def foreground(frame: Bytes, basis: Floats, h: Floats, limits: Floats, scale: float) -> Mask:
    """Where `frame` (height, width, 3) departs from the background `h @ basis`.

    A pixel counts if a colour is off by more than `scale` × its entry of `limits` (height, width), and
    if it is joined through such pixels to one that is off by twice as much.
    """
    grades = np.empty(limits.shape, np.uint8)
    _grade(_read_only(frame).reshape(len(frame), -1), basis, h, limits, np.float32(scale), grades)
    radius = clean_up_radius(min(grades.shape))
    regions = _majority(grades >= _FAINT, radius)
    return _closed(_joined(regions, regions & (grades == _CLEAR)), radius)


def on_black(frame: Bytes, mask: Mask) -> Bytes:
    cut_out = np.empty_like(frame)
    _keep(_read_only(frame).ravel(), mask.ravel(), cut_out.ravel())
    return cut_out


@kernel
def _keep(colours: Bytes, mask: Mask, kept: Bytes) -> None:
    for i in range(len(mask)):
        for channel in range(3):
            kept[3 * i + channel] = colours[3 * i + channel] * mask[i]


def clean_up_radius(lines: int) -> int:
    """2 at 240 lines and 4 at 1080. Up to 7, a square's count fits in a byte."""
    return min(round((lines / 60) ** 0.5), 7)


def _read_only(array: Bytes) -> Bytes:
    """numba would compile a kernel once for arrays that can be written, and again for the others."""
    view = array.view()
    view.flags.writeable = False
    return view


@kernel
def _grade(frame: Bytes, basis: Floats, h: Floats, limits: Floats, scale: np.float32, grades: Bytes) -> None:
    height, length = frame.shape
    gaps = np.empty(length, np.float32)
    for y in range(height):
        for i in range(length):
            gaps[i] = 0
        for k in range(len(h)):
            part, weight = basis[k, y * length : (y + 1) * length], h[k]
            for i in range(length):
                gaps[i] += weight * part[i]
        for i in range(length):
            gaps[i] = abs(np.float32(frame[y, i]) - min(gaps[i], np.float32(255)))
        for x in range(length // 3):
            gap, limit = max(gaps[3 * x], gaps[3 * x + 1], gaps[3 * x + 2]), scale * limits[y, x]
            grades[y, x] = (gap > limit) + (gap > limit + limit)


def _majority(mask: Mask, radius: int) -> Mask:
    """The median filter."""
    return _counts(mask, radius) > (2 * radius + 1) ** 2 // 2


def _closed(mask: Mask, radius: int) -> Mask:
    """A dilation and then an erosion, which together fill narrow gaps."""
    return _counts(_counts(mask, radius) > 0, radius) == (2 * radius + 1) ** 2


@kernel
def _counts(mask: Mask, radius: int) -> Bytes:
    """How many pixels are set in the square around each. The edges are repeated outwards."""
    height, width = mask.shape
    counts, columns = np.zeros((height, width), np.uint8), np.empty(width + 2 * radius, np.uint8)
    inner = columns[radius : radius + width]
    for y in range(height):
        columns[:] = 0
        for near in range(y - radius, y + radius + 1):
            _add(inner, mask[min(max(near, 0), height - 1)].view(np.uint8))
        columns[:radius], columns[radius + width :] = inner[0], inner[-1]
        for shift in range(2 * radius + 1):
            _add(counts[y], columns[shift:])
    return counts


@kernel
def _add(total: Bytes, more: Bytes) -> None:
    for i in range(len(total)):
        total[i] += more[i]


def _joined(regions: Mask, seeds: Mask) -> Mask:
    """The parts of `regions` that hold a seed."""
    # A border of unset pixels spares the fill every check of bounds.
    left = np.zeros(np.add(regions.shape, 2), np.bool_)
    left[1:-1, 1:-1] = regions
    starts = np.flatnonzero(seeds)
    width = seeds.shape[1]
    _erase_from(starts + 2 * (starts // width) + width + 3, left.ravel(), width + 2)
    return regions ^ left[1:-1, 1:-1]


@kernel
def _erase_from(starts: NDArray[np.intp], pixels: Mask, width: int) -> None:
    stack = np.empty(len(pixels), np.int32)
    for start in starts:
        stack[0], size = start, int(pixels[start])
        pixels[start] = False
        while size:
            size -= 1
            here = stack[size]
            for near in (here - width, here + width, here - 1, here + 1):
                if pixels[near]:
                    pixels[near] = False
                    stack[size] = near
                    size += 1
