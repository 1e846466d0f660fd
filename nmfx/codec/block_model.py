"""Codes a picture's Ĥ a block at a time, predicted from the block so far and from its neighbours.

Components 0 ... channels − 1 are flat and carry a block's brightness. The rest are patterns. Pixel values
count in 1/256 of a grey level here.
"""

from typing import NamedTuple

import numpy as np

from nmfx.codec.arithmetic import (
    DECODING,
    ONE,
    Coder,
    check_room,
    clip,
    code_number,
    code_sign,
    exhausted,
    log,
    logit,
    read_stream,
    squash,
    write_stream,
)
from nmfx.codec.lean import lean_kernel, wide
from nmfx.factor.loop import Array

MAX_COEFFICIENT = 2**15 - 1
_WHITE = 255 * ONE
# Within one channel of a block: its top row and left column, and the pixels across each of them.
_EDGE = np.concatenate([np.arange(8), 8 * np.arange(8)])
_ACROSS = np.concatenate([56 + np.arange(8), 7 + 8 * np.arange(8)])


class _Patterns(NamedTuple):
    pixels: Array  # (k, 64 × channels)
    edges: Array  # (k, 16 × channels), less their mean in each channel.
    energy: Array  # (k,)
    likeness: Array  # (k, k): how many steps of the second pattern one step of the first amounts to.


class _Memory(NamedTuple):
    row: Array  # (across, 64 × channels): the latest block in each column.
    totals: Array  # (across, 4): its activity, and the error of each flat coefficient's prediction.
    pairs: Array  # (3, k, k): learnt from which patterns go together, here, to the left and above.
    block: Array  # The block so far.
    outside: Array  # The neighbours' pixels along its edges.
    gap: Array  # Those, less its own.
    hints: Array  # (6, k)


def write_blocks(H: Array, basis: Array, across: int) -> tuple[bytes, Array]:
    """The code of H (blocks, k), and the logits that each coefficient was above 0 and above 1."""
    odds = np.zeros((*H.shape, 2), np.int8)
    arguments = H, _patterns(basis), across, odds
    return write_stream(_model, len(basis) + 1, H.size, *arguments), odds


def read_blocks(stream: bytes, basis: Array, blocks: int, across: int) -> Array:
    check_room(stream, blocks * len(basis))
    H = np.zeros((blocks, len(basis)), np.int16)
    read_stream(stream, _model, len(basis) + 1, H, _patterns(basis), across, np.zeros((0, 0, 2), np.int8))
    return H


def _patterns(pixels: Array) -> _Patterns:
    planes = pixels.reshape(len(pixels), -1, 64)
    centred, edges = (
        (part - part.sum(axis=2, keepdims=True) // part.shape[2]).reshape(len(pixels), -1)
        for part in (planes, planes[:, :, _EDGE])
    )
    gram = centred @ centred.T
    energy = gram.diagonal() // ONE + 1
    likeness = np.clip(gram // energy, -2 * ONE, 2 * ONE)
    return _Patterns(*map(np.ascontiguousarray, (pixels, edges, energy, likeness)))


def _model(coder: Coder, H: Array, patterns: _Patterns, across: int, odds: Array) -> None:
    k, size = patterns.pixels.shape
    shapes = (across, size), (across, 4), (3, k, k), size, size // 4, size // 4, (6, k)
    _code_blocks(coder, H, patterns, _Memory(*(np.zeros(shape, np.int64) for shape in shapes)), odds)


@lean_kernel
def _code_blocks(coder: Coder, H: Array, patterns: _Patterns, memory: _Memory, odds: Array) -> None:
    across = len(memory.row)
    for b in range(len(H)):
        if exhausted(coder):
            return
        # A neighbour that is off the picture is −1.
        left, up = (b - 1 if b % across else -1), (b - across if b >= across else -1)
        _look_around(H, patterns, memory, b % across, left, up)
        activity = _code_patterns(coder, H, patterns, memory, odds, b, left, up)
        _learn_pairs(H, memory, b, left, up)
        _code_flats(coder, H, patterns, memory, b, activity)


@lean_kernel
def _look_around(H: Array, patterns: _Patterns, memory: _Memory, column: int, left: int, up: int) -> None:
    row, hints, pairs, likeness = memory.row, memory.hints, memory.pairs, patterns.likeness
    for e in range(len(memory.outside)):
        side, plane = e % 16, e // 16 * 64
        if up >= 0 and (side < 8 or left < 0):
            pixel = row[column, plane + _ACROSS[side if side < 8 else 0]]
        elif left >= 0:
            pixel = row[column - 1, plane + _ACROSS[max(side, 8) if up < 0 else side]]
        else:
            pixel = _WHITE // 2
        memory.outside[e] = memory.gap[e] = pixel
    for i in range(len(memory.block)):
        memory.block[i] = 0
    k = H.shape[1]
    for j in range(k):
        hints[0, j] = hints[1, j] = hints[2, j] = hints[3, j] = hints[4, j] = hints[5, j] = 0
    for side, other in ((1, left), (2, up)):
        for i in range(len(memory.block) // 64, k if other >= 0 else 0):
            h = H[other, i]
            if h:
                for j in range(k):
                    hints[0, j] += pairs[side, i, j]
                    hints[1, j] += h * likeness[i, j] * likeness[i, j]


@lean_kernel
def _code_patterns(
    coder: Coder, H: Array, patterns: _Patterns, memory: _Memory, odds: Array, b: int, left: int, up: int
) -> int:
    """Code the coefficients of block b's patterns, and return their sum."""
    x, hints, gap, block, likeness = coder.x, memory.hints, memory.gap, memory.block, patterns.likeness
    k, across = H.shape[1], len(memory.row)
    column, activity, first = b % across, 0, wide(0)
    x[0] = 2 * ONE
    x[1] = log(memory.totals[column - 1, 0]) - ONE if left >= 0 else 0
    x[2] = log(memory.totals[column, 0]) - ONE
    x[3] = log(memory.totals[min(column + 1, across - 1), 0]) // 2
    x[4] = x[5] = 0
    for j in range(len(block) // 64, k):
        match = 0
        for e in range(len(gap)):
            match += gap[e] * patterns.edges[j, e]
        match //= patterns.energy[j]
        x[6] = log(wide(H[left, j])) if left >= 0 else 0
        x[7] = log(wide(H[up, j])) if up >= 0 else 0
        x[8] = log(max(match >> 4, 0))
        x[9] = log(min(match >> 4, 0))
        x[10] = clip(hints[0, j] >> 8, 8 * ONE)
        x[11] = log(hints[1, j] >> 14) // 2
        x[12] = log(max(hints[2, j] >> 6, 0))
        x[13] = log(min(hints[2, j] >> 6, 0))
        x[14] = log(hints[3, j] >> 13) // 2
        x[15] = clip(4 * match, 2 * ONE)
        expected = logit(coder, j, first)
        if not coder.state[DECODING]:
            odds[b, j, 0] = clip(expected >> 2, 127)
            odds[b, j, 1] = clip(logit(coder, j, first + 1) >> 2, 127)
        h = H[b, j] = min(code_number(coder, j, wide(H[b, j])), MAX_COEFFICIENT)
        hints[5, j] = (min(h, 1) << 16) - squash(expected)
        if h:
            activity += h
            x[4], x[5] = log(activity), ONE
            for i in range(len(block)):
                block[i] += h * patterns.pixels[j, i]
            for e in range(len(gap)):
                gap[e] = clip(memory.outside[e] - block[e // 16 * 64 + _EDGE[e % 16]], 2**17)
            for i in range(j + 1, k):
                hints[0, i] += memory.pairs[0, j, i]
                hints[2, i] += h * likeness[j, i]
                hints[3, i] += h * likeness[j, i] * likeness[j, i]
    return activity


@lean_kernel
def _learn_pairs(H: Array, memory: _Memory, b: int, left: int, up: int) -> None:
    k = H.shape[1]
    for side, other in ((0, b), (1, left), (2, up)):
        for i in range(len(memory.block) // 64, k if other >= 0 else 0):
            if H[other, i]:
                for j in range(k):
                    memory.pairs[side, i, j] += memory.hints[5, j] >> 4


@lean_kernel
def _code_flats(coder: Coder, H: Array, patterns: _Patterns, memory: _Memory, b: int, activity: int) -> None:
    """Code each channel's brightness as its difference from the one that would join the edges."""
    x, gap, block, row, totals = coder.x, memory.gap, memory.block, memory.row, memory.totals
    column, carry, last_miss = b % len(row), 0, 0
    left = column - 1 if column else column
    up = column if b >= len(row) else left
    for c in range(len(block) // 64):
        step, top, side, level, rough = max(patterns.pixels[c, 64 * c], 1), 0, 0, 0, 0
        for e in range(16 * c, 16 * c + 8):
            top += gap[e]
            side += gap[e + 8]
        joined = top + side >> 4
        for e in range(16 * c, 16 * c + 16):
            rough += abs(gap[e] - joined)
        for i in range(64 * c, 64 * c + 64):
            level += row[left, i] + row[up, i] - 2 * block[i]
        sixteenths = 16 * (joined + carry) // step
        guess = min(max(sixteenths + 8 >> 4, 0), MAX_COEFFICIENT)
        lean = clip(sixteenths - 16 * guess, 16)
        pull = 16 * ((level >> 7) - joined) // step
        skew = 2 * (top - side) // step
        for i in range(len(x)):
            x[i] = 0
        x[0], x[1], x[2] = 2 * ONE, 64 * abs(lean), log(activity)
        x[3], x[4], x[5] = log(skew >> 2), log(rough // step >> 1), log(pull >> 2)
        x[6], x[7] = log(totals[left, 1 + c]), log(totals[up, 1 + c])
        x[8], x[9] = log(totals[left, 0] + totals[up, 0]), log(last_miss)
        x[10], x[11] = ONE * min(activity, 1), ONE * (guess == 0)
        x[12] = clip(lean * pull, ONE)
        miss = H[b, c] - guess
        size = code_number(coder, H.shape[1], abs(miss))
        for i in range(len(x)):
            x[i] = 0
        x[0], x[1], x[2] = ONE, 64 * lean // max(size, 1), clip(16 * pull, 2 * ONE)
        x[3], x[4] = clip(16 * skew, 2 * ONE), clip(64 * carry // step, 2 * ONE)
        x[5], x[6] = clip(ONE * totals[left, 1 + c], ONE), clip(ONE * totals[up, 1 + c], ONE)
        x[7] = 4 * ONE * (size > guess)
        miss = code_sign(coder, H.shape[1], size, miss)
        h = H[b, c] = min(max(guess + miss, 0), MAX_COEFFICIENT)
        carry, last_miss = h * step - joined, miss
        totals[column, 1 + c] = miss
        for i in range(64 * c, 64 * c + 64):
            row[column, i] = min(block[i] + h * step, _WHITE)
    totals[column, 0] = activity
