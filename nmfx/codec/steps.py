"""Integer factors with a step for each component, and the ladder of steps that a file can hold."""

from typing import NamedTuple

import numpy as np

from nmfx.codec.container import Fields, damaged, numbers
from nmfx.factor.loop import Array

MAX_RUNG = 16 * 400


class Integers(NamedTuple):
    """The paper's model: Ŵ diag(w_step) diag(h_step) Ĥ.

    Attributes
    ----------
    W : (m, k) array of nonnegative integers
    H : (k, n) array of nonnegative integers
    w_step, h_step : (k,) arrays
    """

    W: Array
    H: Array
    w_step: Array
    h_step: Array

    def real(self) -> tuple[Array, Array]:
        return self.W * self.w_step, self.H * self.h_step[:, None]


def on_ladder(steps: Array) -> Array:
    """The nearest steps at or above `steps` that have five binary digits."""
    return _steps(_rungs(steps))


def write_steps(steps: Array) -> bytes:
    """Each rung as its difference from the last, with the sign in the lowest bit."""
    rises = np.diff(_rungs(steps), prepend=0)
    return numbers(*(2 * np.abs(rises) - (rises < 0)))


def read_steps(fields: Fields, count: int) -> Array:
    codes = np.array([fields.number("step", 0, 4 * MAX_RUNG) for _ in range(count)])
    rungs = np.cumsum(np.where(codes % 2, -(codes + 1) // 2, codes // 2))
    if np.abs(rungs).max() > MAX_RUNG:
        raise damaged("a step is past the limit")
    return _steps(rungs)


def _rungs(steps: Array) -> Array:
    fraction, exponent = np.frexp(steps)
    return np.clip(16 * exponent + np.ceil(32 * fraction).astype(np.int64) - 32, -MAX_RUNG, MAX_RUNG)


def _steps(rungs: Array) -> Array:
    return np.ldexp(16.0 + rungs % 16, rungs // 16 - 4)
