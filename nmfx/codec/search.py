"""Each block's integers: a greedy search on squared error + price × bits."""

from typing import NamedTuple

import numpy as np

from nmfx.codec.lean import lean_kernel, wide
from nmfx.factor.loop import Array

_MOVES = 100
_ONE_LOGIT = 1 / (16 * np.log(2))  # In bits. The coder's forecasts count in 1/16.
_NO = np.log2(1 + np.exp(np.arange(-128, 129) / 16))  # The bits of a "no" at each forecast.
_DIGITS = np.log2(np.arange(256).clip(1))


class Terms(NamedTuple):
    """What the search needs to know."""

    gram: Array  # (k, k), of the patterns less their means.
    energy: Array  # Its diagonal.
    lifts: Array  # (k, channels): those means, which come out of the block's flat coefficients.
    hurdles: Array  # (k,), scratch: twice the overlap at which a pattern starts to pay in this block.
    places: Array  # (k,), scratch.
    price: float  # The squared error that one bit is worth.
    most: int  # The largest coefficient.
    flat_step: float  # Above 0 if the rounding of the flat coefficients is to count as error.


@lean_kernel
def search(H: Array, overlaps: Array, means: Array, odds: Array, terms: Terms) -> None:
    """Improve the patterns' coefficients in H, (blocks, channels + k), in place.

    `overlaps` (blocks, k) holds each block's products with the zero-mean patterns, and `means` its mean in
    each channel. Both are left as those of what the patterns do not explain. `odds` is the coder's forecast.
    """
    channels, none = means.shape[1], wide(0)
    for b in range(len(H)):
        h, g, spare, forecast = H[b, channels:], overlaps[b], means[b], odds[b, channels:]
        for j in range(len(h)):
            terms.hurdles[j] = terms.energy[j] + terms.price * _bits(none + 1, forecast[j, 0], forecast[j, 1])
            if h[j]:
                _take(g, spare, terms, j, wide(h[j]))
        for sweep in range(2):
            for _ in range(_MOVES):
                if not _improve(h, g, spare, forecast, terms, none, none):
                    break
            # When no single change pays, change a pattern that is in use and let another one answer.
            moved = False
            for i in range(len(h) if sweep == 0 else 0):
                for option in range(3):
                    old = wide(h[i])
                    change = -1 if option == 0 else 1 if option == 1 else -old
                    if old > option // 2 and old + change <= terms.most:
                        moved |= _improve(h, g, spare, forecast, terms, i, change)
            if not moved:
                break


@lean_kernel
def _improve(h: Array, g: Array, spare: Array, odds: Array, terms: Terms, i: int, di: int) -> bool:
    """Add di to h[i] and make the best change to another coefficient, if together they pay."""
    best = _flat_error(spare, terms, i, di - di, i, di - di) - 1e-3 * terms.price
    gram, energy, price, places = terms.gram, terms.energy, terms.price, terms.places
    bits = _bits(h[i] + di, odds[i, 0], odds[i, 1]) - _bits(wide(h[i]), odds[i, 0], odds[i, 1])
    first = di * (di * energy[i] - 2 * g[i]) + price * bits
    handicap, shift, count = np.float32(first - best), np.float32(di), 0
    for j in range(len(h)):  # Without a branch, as few pass and nobody can guess which.
        places[count] = j
        pull = g[j] - shift * gram[i, j]
        count += (h[j] != 0) | (pull + pull > terms.hurdles[j] + min(handicap, energy[j] + energy[j]))
    chosen = change = wide(0)
    for j in places[:count]:
        old, pull = wide(h[j]), g[j] - di * gram[i, j]
        paid = price * _bits(old, odds[j, 0], odds[j, 1]) - first
        if (di and j == i) or -pull * pull > (best + paid + 2 * price) * energy[j]:
            continue
        ideal = min(max(int(old + pull / energy[j] + 0.5), 1), terms.most)
        # Where a flat coefficient would have to go below 0, the pattern's mean counts too.
        force, stiffness = pull, np.float64(energy[j])
        for c in range(len(spare)):
            left, lift = spare[c] - di * terms.lifts[i, c], terms.lifts[j, c]
            if left < max(ideal - old, 0) * lift:
                force, stiffness = force + 64 * left * lift, stiffness + 64 * lift * lift
        ideal = min(max(int(old + force / stiffness + 0.5), 1), terms.most)
        for new in (0, ideal, ideal - 1):
            d = new - old
            cost = d * (d * energy[j] - 2 * pull) + price * _bits(new, odds[j, 0], odds[j, 1]) - paid
            if d and cost < best:
                cost += _flat_error(spare, terms, i, di, j, d)
                if cost < best:
                    best, chosen, change = cost, j, d
    if change:
        for which, amount in ((i, di), (chosen, change)):
            h[which] += amount
            _take(g, spare, terms, which, amount)
    return change != 0


@lean_kernel
def _take(g: Array, spare: Array, terms: Terms, j: int, change: int) -> None:
    for i in range(len(g)):
        g[i] -= np.float32(change) * terms.gram[j, i]
    for c in range(len(spare)):
        spare[c] -= change * terms.lifts[j, c]


@lean_kernel
def _bits(value: int, above_0: int, above_1: int) -> float:
    """Roughly what `value` costs more than 0, given the forecasts that it is above 0 and above 1."""
    if value < 2:
        return value * (_NO[128 + above_1] - above_0 * _ONE_LOGIT)
    yes = _NO[128 - above_1]
    return yes + 0.7 + _DIGITS[min(value - 1, 255)] * (1 + 0.7 * yes) - above_0 * _ONE_LOGIT


@lean_kernel
def _flat_error(spare: Array, terms: Terms, i: int, di: int, j: int, dj: int) -> float:
    """The squared error that the flat coefficients, which cannot be negative, would leave after a move."""
    total, step = 0.0, terms.flat_step
    for c in range(len(spare)):
        left = spare[c] - di * terms.lifts[i, c] - dj * terms.lifts[j, c]
        if left > 0:
            left = left - step * min(np.rint(left / step), terms.most) if step else 0.0
        total += 64 * left * left
    return total
