"""A binary arithmetic coder whose probabilities come from online logistic regression, in integers only.

Each `code_` function serves both directions: it writes the value that it is given or reads one, and
returns it. So a model is written once, and the encoder and decoder cannot drift apart.
"""

from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from nmfx.codec.container import damaged
from nmfx.codec.lean import lean_kernel, wide
from nmfx.factor.loop import Array

FEATURES = 16
ONE = 256  # A feature's unit. Weights and probabilities count in 1/65536, and logits in 1/64.
MAX_BITS = 24
# Every decision of a number has its own weights: one slot for each length, and for each second digit.
SECOND_DIGIT, SIGN, ZERO, SLOTS = MAX_BITS, 2 * MAX_BITS, 2 * MAX_BITS + 1, 2 * MAX_BITS + 2
LOW, HIGH, CODE, POSITION, DECODING = range(5)

_LOGITS = 530  # Probabilities stay within 1/4096 of 0 and 1...
_DECISIONS_PER_BYTE = 2**15  # ...so a byte holds fewer decisions than this.
_ODDS = np.array(list(accumulate(range(_LOGITS), lambda odds, _: odds - (odds >> 6), initial=2**30)))
_UPPER = 2**46 // (2**30 + _ODDS)
_SQUASH = np.concatenate([2**16 - _UPPER[:0:-1], _UPPER])
_LOG = np.array([ONE * (n.bit_length() - 2) + (ONE * n >> n.bit_length() - 1) for n in range(1, 4097)])


class Coder(NamedTuple):
    state: Array  # Indexed by LOW ... DECODING.
    data: Array
    weights: Array  # (1 + contexts, SLOTS, FEATURES + 1). All share row 0. The last cell counts surprise.
    x: Array  # The features of the next decision.


Model = Callable[..., None]  # A kernel that takes a Coder first.


def write_stream(model: Model, contexts: int, count: int, *arguments: object) -> bytes:
    """Run `model` over its `count` values, and return their code. It may run twice, so must keep no state."""
    room = count + 64
    while True:
        coder = _coder(np.empty(room, np.uint8), contexts, decoding=False)
        model(coder, *arguments)
        if (length := coder.state[POSITION]) <= room:
            return coder.data[:length].tobytes() + bytes([(coder.state[LOW] >> 24) + 1])
        room = length


def check_room(stream: bytes, count: int) -> None:
    """Refuse a header that promises more values than the stream can hold, before room is made for them."""
    if count > _DECISIONS_PER_BYTE * (len(stream) + 4):
        raise damaged(f"{len(stream):,} bytes cannot hold the {count:,} values that it promises")


def read_stream(stream: bytes, model: Model, contexts: int, *arguments: object) -> None:
    """Run `model`, which fills its arrays from `stream`."""
    padded = stream + bytes(3)
    coder = _coder(np.frombuffer(padded[4:], np.uint8).copy(), contexts, decoding=True)
    coder.state[CODE] = int.from_bytes(padded[:4])
    model(coder, *arguments)
    if coder.state[POSITION] != len(stream) - 1:
        raise damaged("its coded values do not match its header")


def _coder(data: Array, contexts: int, *, decoding: bool) -> Coder:
    state = np.array([0, 2**32 - 1, 0, 0, decoding], np.int64)
    weights = np.zeros((1 + contexts, SLOTS, FEATURES + 1), np.int64)
    return Coder(state, data, weights, np.zeros(FEATURES, np.int64))


@lean_kernel
def exhausted(coder: Coder) -> bool:
    """Whether a decoder has read past its stream. Models stop then, so a short file takes little time."""
    return coder.state[DECODING] != 0 and coder.state[POSITION] > len(coder.data)


@lean_kernel
def clip(value: int, bound: int) -> int:
    return min(max(value, -bound), bound)


@lean_kernel
def log(value: int) -> int:
    """About ONE × log2(1 + |value|)."""
    size = abs(value)
    return _LOG[size] if size < 4096 else _LOG[min(size >> 8, 4095)] + 8 * ONE


@lean_kernel
def code_bit(coder: Coder, probability: int, bit: int) -> int:
    """One decision, which is 1 with the given probability."""
    state, data = coder.state, coder.data
    low, high, code, position = state[LOW], state[HIGH], state[CODE], state[POSITION]
    middle = low + ((high - low) * probability >> 16)
    if state[DECODING]:
        bit = 1 if code <= middle else 0
    low, high = (low, middle) if bit else (middle + 1, high)
    while low >> 24 == high >> 24:
        code = code << 8 & 0xFFFFFFFF
        if position < len(data):
            if state[DECODING]:
                code += data[position]
            else:
                data[position] = low >> 24
        low, high, position = low << 8 & 0xFFFFFFFF, (high << 8 | 255) & 0xFFFFFFFF, position + 1
    state[LOW], state[HIGH], state[CODE], state[POSITION] = low, high, code, position
    return bit


@lean_kernel
def logit(coder: Coder, context: int, slot: int) -> int:
    weights, x, total = coder.weights, coder.x, 0
    for i in range(len(x)):
        total += (weights[0, slot, i] + weights[1 + context, slot, i]) * x[i]
    return clip(total >> 18, _LOGITS)


@lean_kernel
def squash(odds: int) -> int:
    return _SQUASH[_LOGITS + odds]


@lean_kernel
def code_decision(coder: Coder, context: int, slot: int, bit: int) -> int:
    """One decision, predicted from the features. Then a gradient step, which shortens with experience."""
    weights, x = coder.weights, coder.x
    probability = squash(logit(coder, context, slot))
    bit = code_bit(coder, probability, bit)
    error = (bit << 16) - probability
    energy = 6 * ONE * ONE
    for i in range(len(x)):
        energy += x[i] * x[i]
    push = (error << 24) // energy
    for row in (0, 1 + context):
        surprise = weights[row, slot, FEATURES]
        weights[row, slot, FEATURES] = surprise + (abs(error) >> 4)
        step = push * (22 + ((160 if row else 400) << 17) // (surprise + 2**17))
        for i in range(len(x)):
            weights[row, slot, i] = clip(weights[row, slot, i] + (step * x[i] + 2**23 >> 24), 2**20)
    return bit


@lean_kernel
def code_number(coder: Coder, context: int, value: int) -> int:
    """A number below 2**MAX_BITS: its count of binary digits in unary, then its digits after the first."""
    length = wide(0)
    while length < MAX_BITS and code_decision(coder, context, length, min(value >> length, 1)):
        length += 1
    number = min(length, 1)
    for place in range(length - 2, -1, -1):
        digit = value >> place & 1
        if number == 1:
            digit = code_decision(coder, context, SECOND_DIGIT + place, digit)
        else:
            digit = code_bit(coder, wide(2**15), digit)
        number = 2 * number + digit
    return number


@lean_kernel
def code_sign(coder: Coder, context: int, size: int, value: int) -> int:
    """The sign of `value`, put on its `size`."""
    return -size if size and code_decision(coder, context, wide(SIGN), wide(value < 0)) else size
