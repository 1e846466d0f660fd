"""Codes any nonnegative integer factor, a component at a time, by linear prediction.

Each component is read as a grid of some width, so that a face or a pattern is predicted in two
dimensions. The weights of the prediction (its taps) are fitted here and stored with the component.
"""

from typing import NamedTuple

import numpy as np

from nmfx.codec.arithmetic import (
    MAX_BITS,
    ONE,
    ZERO,
    Coder,
    check_room,
    clip,
    code_decision,
    code_number,
    code_sign,
    exhausted,
    log,
    read_stream,
    write_stream,
)
from nmfx.codec.container import Fields, numbers, section
from nmfx.codec.lean import lean_kernel, wide
from nmfx.factor.loop import Array

MAX_VALUE = 2**MAX_BITS - 1
MAX_DEPTH = 64
_NEAR = 6  # Neighbours within the component.
_SAMPLE = 4096


class Layout(NamedTuple):
    width: int
    depth: int  # How many earlier components help to predict.
    precision: int  # Taps count in 1 / 2**precision.


def write_grid(values: Array, layout: Layout) -> bytes:
    """The fields that store `values`, (components, length)."""
    values = np.ascontiguousarray(values, np.int32)
    taps = np.zeros((len(values), _NEAR + layout.depth + 1), np.int64)
    for j in range(len(values)):
        taps[j] = _fit_taps(values, j, layout)
    stream = write_stream(_model, len(values) + 1, values.size, values, taps, layout)
    return numbers(*layout) + section(stream)


def read_grid(fields: Fields, components: int, length: int) -> Array:
    layout = Layout(
        fields.number("grid width", 1, length),
        fields.number("prediction depth", 0, MAX_DEPTH),
        fields.number("tap precision", 0, 8),
    )
    stream = fields.section()
    check_room(stream, components * length)
    values = np.zeros((components, length), np.int32)
    taps = np.zeros((components, _NEAR + layout.depth + 1), np.int64)
    read_stream(stream, _model, components + 1, values, taps, layout)
    return values


def layout_for(values: Array, width: int | None = None) -> Layout:
    """A layout for long components. Unless it is given, the width is the period that they show."""
    components, length = values.shape
    depth = min(components - 1, length // 128, MAX_DEPTH)
    return Layout(width or _period(values), depth, 3 if length < 512 else 5)


def _period(values: Array) -> int:
    """The lag at which the components' changes are most alike."""
    changes = np.diff(values[:8, : 2**16].astype(np.float64))
    if changes.shape[1] < 16:
        return values.shape[1]
    power = np.square(np.abs(np.fft.rfft(changes, 2 * changes.shape[1]))).sum(axis=0)
    return 4 + int(np.fft.irfft(power)[4 : changes.shape[1] // 2].argmax())


def _model(coder: Coder, values: Array, taps: Array, layout: Layout) -> None:
    near, (misses, uses) = np.zeros(_NEAR + layout.depth, np.int64), np.zeros((2, values.shape[1]), np.int32)
    _code_grid(coder, values, taps, layout.width, layout.precision, near, misses, uses)


def _fit_taps(values: Array, j: int, layout: Layout) -> Array:
    """Least squares on the nonzero entries, which are the ones predicted. The last tap is a constant."""
    places = np.flatnonzero(values[j])
    places = places[:: len(places) // _SAMPLE + 1]
    X = np.zeros((len(places), _NEAR + layout.depth), np.int64)
    if len(places) < 2 * X.shape[1]:
        return np.zeros(X.shape[1] + 1)
    _gather_all(values, j, places, layout.width, X)
    y, unit = values[j, places], 2**layout.precision
    centred = X - X.mean(axis=0)
    gram, moments = centred.T @ centred, centred.T @ y
    gram += np.eye(len(gram)) * (2 + 1e-9 * gram.trace())
    taps = np.zeros(len(gram))
    for i in range(len(taps)):  # Round one tap at a time, and let the later ones make up for it.
        best = np.linalg.solve(gram[i:, i:], (moments - gram @ taps / unit)[i:])[0]
        taps[i] = np.clip(np.rint(best * unit), -MAX_VALUE, MAX_VALUE)
    return np.append(taps, np.clip(np.rint(np.median(y - X @ taps / unit)), -MAX_VALUE, MAX_VALUE))


@lean_kernel
def _gather_all(values: Array, j: int, places: Array, width: int, X: Array) -> None:
    for row in range(len(places)):
        _gather(values, j, places[row], width, X[row])


@lean_kernel
def _gather(values: Array, j: int, i: int, width: int, near: Array) -> None:
    """The entries that predict entry i of component j. A nearer one stands in for one off the grid."""
    column, has_up = i % width, i >= width
    left = values[j, i - 1] if column else values[j, i - width] if has_up else 0
    up = values[j, i - width] if has_up else left
    near[0], near[1] = left, up
    near[2] = values[j, i - width - 1] if has_up and column else up
    near[3] = values[j, i - width + 1] if has_up and column < width - 1 else up
    near[4] = values[j, i - 2] if column > 1 else left
    near[5] = values[j, i - 2 * width] if i >= 2 * width else up
    for back in range(len(near) - _NEAR):
        near[_NEAR + back] = values[j - 1 - back, i] if back < j else 0


@lean_kernel
def _code_taps(coder: Coder, context: int, taps: Array) -> None:
    x = coder.x
    for t in range(len(taps)):
        for i in range(len(x)):
            x[i] = 0
        x[0] = x[1 + min(t, 8) if t < len(taps) - 1 else 10] = 2 * ONE
        taps[t] = code_sign(coder, context, code_number(coder, context, abs(taps[t])), taps[t])


@lean_kernel
def _code_grid(
    coder: Coder,
    values: Array,
    taps: Array,
    width: int,
    precision: int,
    near: Array,
    misses: Array,
    uses: Array,
) -> None:
    """`misses` holds each place's latest error of prediction, and `uses` how many components use it."""
    x = coder.x
    for j in range(len(values)):
        _code_taps(coder, len(values), taps[j])
        usual_miss = density = 0
        for i in range(values.shape[1]):
            if exhausted(coder):
                return
            _gather(values, j, i, width, near)
            total = taps[j, -1] << precision
            for t in range(len(near)):
                total += taps[j, t] * near[t]
            sixteenths = min(max(total << 4 >> precision, 0), 16 * MAX_VALUE)
            guess = max(sixteenths + 8 >> 4, 1)
            x[0] = 2 * ONE
            x[1] = log(sixteenths) - 4 * ONE
            x[2] = 32 * (sixteenths - 16 * guess)
            x[3] = 2 * ONE if guess == 1 else 0
            x[4] = ONE if near[0] == 0 else 0
            x[5] = ONE if near[1] == 0 else 0
            x[6] = ONE if near[3] == 0 else 0
            x[7] = log(wide(misses[i - 1])) if i else 0
            x[8] = log(wide(misses[i - width])) if i >= width else 0
            x[9] = log(wide(misses[i - width + 1])) if i >= width else 0
            x[10] = log(wide(misses[i]))
            x[11] = log(usual_miss >> 4) - 4 * ONE
            x[12] = log(density >> 4) - 6 * ONE
            x[13] = log(wide(uses[i])) - log(j >> 2)
            x[14] = ONE if i == 0 else 0
            x[15] = clip(64 * (near[0] + near[1] - 2 * guess), ONE)
            value = miss = wide(values[j, i])
            if code_decision(coder, j, wide(ZERO), min(value, 1)):
                miss = code_number(coder, j, abs(value - guess))
                signed = code_sign(coder, j, miss, value - guess) if miss < guess else miss
                value = min(guess + signed, MAX_VALUE)
                usual_miss += (ONE * miss - usual_miss) >> 4
                uses[i] += 1
            density += (4096 * min(value, 1) - density) >> 5
            values[j, i], misses[i] = value, miss
