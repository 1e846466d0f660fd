"""From a frame and its low-rank background to a clean mask of the foreground.

One compiled call does all of it, so that threads work on frames side by side.
"""

import numpy as np
from numpy.typing import NDArray

from nmfx.factor.jit import kernel
from nmfx.factor.order_statistics import Floats

Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]  # In the kernels, a mask is bytes that are 0 or 1.


def foreground(frame: Bytes, w: Floats, H: Floats, limits: Floats, scale: float) -> Mask:
    """Where `frame` (height, width, 3) departs from the background `w @ H`.

    A pixel counts if a colour is off by more than `scale` × its entry of `limits` (height, width), and
    if it is joined through such pixels to one that is off by twice as much.
    """
    lines, radius = _read_only(frame).reshape(len(frame), -1), clean_up_radius(min(limits.shape))
    return _foreground(lines, w, H, limits, np.float32(scale), radius).view(np.bool_)


def clean_up_radius(lines: int) -> int:
    """2 at 240 lines and 4 at 1080. Up to 7, a square's count fits in a byte."""
    return min(round((lines / 60) ** 0.5), 7)


def on_black(frame: Bytes, mask: Mask) -> Bytes:
    return _keep(_read_only(frame).ravel(), mask.ravel()).reshape(frame.shape)


def _read_only(array: Bytes) -> Bytes:
    """numba would compile a kernel once for arrays that can be written, and again for the others."""
    view = array.view()
    view.flags.writeable = False
    return view


@kernel
def _keep(colours: Bytes, mask: Mask) -> Bytes:
    kept = np.empty(len(colours), np.uint8)
    for i in range(len(mask)):
        for channel in range(3):
            kept[3 * i + channel] = colours[3 * i + channel] * mask[i]
    return kept


@kernel
def _foreground(frame: Bytes, w: Floats, H: Floats, limits: Floats, scale: np.float32, radius: int) -> Bytes:
    faint, clear = _departures(frame, w, H, limits, scale)
    square = (2 * radius + 1) ** 2
    median = at_least(square // 2 + 1, faint, radius)
    dilated = at_least(1, joined(median, clear), radius)
    return at_least(square, dilated, radius)  # The erosion that completes a closing.


@kernel
def _departures(frame: Bytes, w: Floats, H: Floats, limits: Floats, scale: np.float32) -> tuple[Bytes, Bytes]:
    """The pixels that are past their limit, and those that are past twice their limit."""
    faint, clear = np.empty(limits.shape, np.uint8), np.empty(limits.shape, np.uint8)
    height, length = frame.shape
    gaps = np.empty(length, np.float32)
    for y in range(height):
        gaps[:] = 0
        for k in range(len(w)):
            part, weight = H[k, y * length : (y + 1) * length], w[k]
            for i in range(length):
                gaps[i] += weight * part[i]
        for i in range(length):
            gaps[i] = abs(np.float32(frame[y, i]) - min(gaps[i], np.float32(255)))
        for x in range(length // 3):
            gap, limit = max(gaps[3 * x], gaps[3 * x + 1], gaps[3 * x + 2]), scale * limits[y, x]
            faint[y, x], clear[y, x] = gap > limit, gap > limit + limit
    return faint, clear


@kernel
def at_least(count: int, mask: Bytes, radius: int) -> Bytes:
    """The pixels with `count` or more set in the square around them. The edges are repeated outwards."""
    height, width = mask.shape
    result, columns = np.zeros((height, width), np.uint8), np.zeros(width + 2 * radius, np.uint8)
    inner, enough = columns[radius : radius + width], np.uint8(count)
    for y in range(-radius - 1, radius):
        _add(inner, mask[min(max(y, 0), height - 1)])
    for y in range(height):
        entering, leaving, line = mask[min(y + radius, height - 1)], mask[max(y - radius - 1, 0)], result[y]
        for x in range(width):
            inner[x] += entering[x] - leaving[x]
        if _any(inner):  # Most lines are empty.
            columns[:radius], columns[radius + width :] = inner[0], inner[-1]
            for shift in range(2 * radius + 1):
                _add(line, columns[shift:])
            for x in range(width):
                line[x] = line[x] >= enough
    return result


@kernel
def joined(regions: Bytes, seeds: Bytes) -> Bytes:
    """The parts of `regions` that hold a seed, where pixels join by their sides."""
    height, width = regions.shape
    reached, stack = np.zeros((height, width), np.uint8), np.empty((regions.size, 2), np.intp)
    for y in range(height):
        if _any(seeds[y]):
            for x in range(width):
                if seeds[y, x] and regions[y, x] > reached[y, x]:
                    _flood(y, x, regions, reached, stack)
    return reached


@kernel
def _flood(y: int, x: int, regions: Bytes, reached: Bytes, stack: NDArray[np.intp]) -> None:
    height, width = regions.shape
    stack[0, 0], stack[0, 1], reached[y, x], size = y, x, 1, 1
    while size:
        size -= 1
        y, x = stack[size, 0], stack[size, 1]
        for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            if 0 <= v < height and 0 <= u < width and regions[v, u] > reached[v, u]:
                stack[size, 0], stack[size, 1], reached[v, u] = v, u, 1
                size += 1


@kernel
def _add(total: Bytes, more: Bytes) -> None:
    for i in range(len(total)):
        total[i] += more[i]


@kernel
def _any(line: Bytes) -> bool:
    bits = np.uint8(0)
    for i in range(len(line)):
        bits |= line[i]
    return bool(bits)
