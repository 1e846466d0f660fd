"""Lee and Seung's KL updates and IMF, as de Fréin (2014) runs them. Products take V's precision."""

from collections.abc import Sequence

import numpy as np

from nmfx.factor.jit import kernel
from nmfx.factor.loop import Array
from nmfx.factor.quotient import H_SIDE, W_SIDE, DenseQuotient, column_sums

# MATLAB's eps, which Table 1 adds to a quantized factor.
_EPS = 2.0**-52
# Equation 8 takes the step of a component that explains nothing to zero, and x = H / Δ to infinity.
_LEAST_STEP = 1e-9
_DRAW_LEVELS = 2**16


class LeeSeung:
    """Equation 2, then equation 3, monitored by the divergence.

    The factors are float64 whatever V is, because the paper's sizes count all of their digits.
    """

    def __init__(self, V: Array, W: Array, H: Array) -> None:
        self._quotient, self._dtype = _quotient(V, len(H)), V.dtype
        self._exact = [W.copy(), H.T.copy()]
        self._factors = [self._for_products(X) for X in self._exact]
        self._next = self._quotient.update(H_SIDE, self._factors)

    def step(self) -> float:
        for side in (H_SIDE, W_SIDE):
            self._exact[side] *= self._next.numerator / self._next.denominator
            self._factors[side] = self._for_products(self._exact[side])
            self._next = self._quotient.update(1 - side, self._factors, measure=side == W_SIDE)
        return self._next.divergence

    def factors(self) -> tuple[Array, Array]:
        return self._exact[W_SIDE], self._exact[H_SIDE].T

    def _for_products(self, X: Array) -> Array:
        # Without eps a black block would give 0 / 0, and fading entries would be slow denormal numbers.
        return np.add(X, _EPS, out=np.empty(X.shape, self._dtype))


class IMF:
    """Update H, quantize it by Table 1 and adapt its steps; then the same for W. The factors are Ŵ and Ĥ.

    `schedule` has the probability of going up for each trial in turn.
    """

    def __init__(
        self,
        V: Array,
        W: Array,
        H: Array,
        rng: np.random.Generator,
        schedule: Sequence[float],
        *,
        rounding: bool,
        adapt: bool,
    ) -> None:
        self._rng, self._schedule, self._rounding, self._adapt = rng, schedule, rounding, adapt
        self._quotient = _quotient(V, len(H))
        self._factors = [np.ascontiguousarray(X, V.dtype) for X in (W, H.T)]
        self._steps = [_normalized(rng.random(len(H))) for _ in self._factors]
        self._steps_used = list(self._steps)
        self._next = self._quotient.update(H_SIDE, self._factors, measure=True)
        self._divergence = self._next.divergence
        self.trials: list[list[int]] = []

    def step(self) -> float:
        self.trials.append([self._improve(side) for side in (H_SIDE, W_SIDE)])
        return self._divergence

    def factors(self) -> tuple[Array, Array]:
        W, Ht = (np.rint(X / d).astype(np.int64) for X, d in zip(self._factors, self.steps(), strict=True))
        return W, Ht.T

    def steps(self) -> tuple[Array, Array]:
        """The Δw and Δh with which the factors were last quantized."""
        return self._steps_used[W_SIDE], self._steps_used[H_SIDE]

    def _improve(self, side: int) -> int:
        X, steps = self._factors[side], self._steps[side]
        x = X * self._next.numerator
        x *= (1 / (self._next.denominator * steps)).astype(X.dtype)
        trials = self._quantize(side, x)
        self._steps_used[side] = steps
        self._next = self._quotient.update(1 - side, self._factors)
        if self._adapt:
            # The sums over V / Ṽ in equations 8 and 9 are sums over the other factor's next numerator.
            # They take in Table 1's eps, which shows only where a pixel is quantized to nothing else.
            Y = self._factors[1 - side]
            gain = column_sums(Y * self._next.numerator) / (column_sums(Y) * self._next.denominator)
            self._steps[side] = _normalized(steps * gain)
        return trials

    def _quantize(self, side: int, x: Array) -> int:
        """Table 1: keep the first trial that lowers the divergence, or else the last. Count the trials."""
        steps = np.tile(self._steps[side].astype(x.dtype), len(x))
        before, trials = self._divergence, 0
        for p in self._schedule:
            trials += 1
            up = draws(self._rng, x.size) < round(p * _DRAW_LEVELS)
            _quantize(x.ravel(), steps, up, self._rounding, self._factors[side].ravel())
            self._divergence = self._quotient.divergence(self._factors)
            if self._divergence < before:
                break
        return trials


def _quotient(V: Array, rank: int) -> DenseQuotient:
    """Over hundreds of iterations it pays to lay V out so that its blocks are contiguous."""
    return DenseQuotient(np.asarray(V, order="C" if len(V) >= V.shape[1] else "F"), rank, V.dtype)


def draws(rng: np.random.Generator, count: int) -> Array:
    """Uniform 16-bit integers. Each 64 random bits give four, which makes a trial much cheaper."""
    return rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count]


def _normalized(steps: Array) -> Array:
    steps = np.maximum(steps, _LEAST_STEP)
    return steps / steps.sum()


@kernel
def _quantize(x: Array, steps: Array, up: Array, rounding: bool, out: Array) -> None:
    half, zero, eps = np.float32(0.5), np.float32(0), np.float32(_EPS)
    for i in range(len(x)):
        # MATLAB's round(y) is floor(y + ½).
        above = np.floor(x[i] + half + half) if rounding else np.ceil(x[i] + half)
        below = np.floor(x[i]) if rounding else max(np.floor(x[i] - half), zero)
        out[i] = steps[i] * (above if up[i] else below) + eps
