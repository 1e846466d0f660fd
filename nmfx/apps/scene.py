"""What stays put in a stretch of video: a few pictures whose mixtures are its backgrounds.

The samples are the columns of a matrix A ≈ W @ H. A frame's background is W @ h.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from nmfx.apps.masks import Mask, foreground
from nmfx.factor import robust
from nmfx.factor.robust import Floats
from nmfx.io.images import Pixels

_PROBES = 2000  # The values of a frame from which its h is found.
_BLOCK = 3 * 1024  # The rows of A that are fitted at a time, so that they stay in the cache.


@dataclass(frozen=True)
class Fitting:
    """A method, once it has seen A: its H, and how it finds rows of W and a frame's h."""

    H: Floats
    rows: Callable[[Floats], Floats]
    column: Callable[[Floats, Floats, Floats], Floats]


Samples = Sequence[Pixels]
Places = NDArray[np.intp]
Method = Callable[[Samples, Places, int], Fitting]


def robust_fitting(samples: Samples, probes: Places, rank: int) -> Fitting:
    weights = robust.learn_weights(_rows(samples, probes), rank)
    return Fitting(weights.H, partial(robust.fit_rows, weights=weights), robust.fit_column)


def svd_fitting(samples: Samples, probes: Places, rank: int) -> Fitting:
    """The truncated SVD: H holds the top right singular vectors, W = A Hᵀ, and h is least squares."""
    blocks = (_rows(samples, block).astype(np.float64) for block in _blocks(samples))
    H = robust.top_vectors(sum(A.T @ A for A in blocks), rank)
    return Fitting(H, lambda A: A @ H.T, lambda a, W, inverse: inverse @ a)


class Scene:
    """The model of one stretch, learned from `samples`, which are RGB frames."""

    def __init__(
        self, samples: Samples, method: Method, *, rank: int, threshold: float, seed: int, pool: Executor
    ) -> None:
        shape, size = samples[0].shape, samples[0].size
        self._probes = np.sort(np.random.default_rng(seed).choice(size, min(size, _PROBES), replace=False))
        self._fitting = method(samples, self._probes, rank)
        self._basis = np.empty((len(self._fitting.H), size), np.float32)  # Wᵀ
        unrest = np.concatenate(list(pool.map(partial(self._learn, samples), _blocks(samples))))
        # Leaves and water need a wider margin than a wall.
        self._limits = (threshold + 2 * unrest).reshape(shape[:2])

        self._W = self._basis[:, self._probes].T
        self._inverse = np.linalg.pinv(self._W, rtol=1e-4)
        probed = _rows(samples, self._probes)
        fitted = self._W @ self._fitting.H
        typical = int(np.argsort(fitted.mean(axis=0))[len(samples) // 2])
        self._typical_h = self._fitting.H[:, typical]
        self._brightness = abs(fitted[:, typical].mean()) + 1
        self._spread = np.median(robust.spread(probed - fitted))
        self._shape = shape

    def picture(self) -> Pixels:
        """The background in its median light."""
        return np.rint(self._typical_h @ self._basis).clip(0, 255).astype(np.uint8).reshape(self._shape)

    def mask(self, frame: Pixels) -> Mask:
        a = frame.ravel()[self._probes].astype(np.float32)
        h = self._fitting.column(a, self._W, self._inverse)
        fitted = np.dot(self._W, h)
        # Contrast falls with the light, but no limit may sink into the frame's own noise.
        scale = max((fitted.mean() + 1) / self._brightness, robust.spread(a - fitted) / (2 * self._spread))
        return foreground(frame, self._basis, h, self._limits, float(scale))

    def _learn(self, samples: Samples, block: slice) -> Floats:
        """Fill in a block of W, and give the median distance of its pixels from their backgrounds."""
        A = _rows(samples, block)
        W = self._fitting.rows(A)
        self._basis[:, block] = W.T
        gaps = np.abs(A - np.dot(W, self._fitting.H))
        return robust.median(np.maximum(np.maximum(gaps[::3], gaps[1::3]), gaps[2::3]))


def _blocks(samples: Samples) -> list[slice]:
    return [slice(first, first + _BLOCK) for first in range(0, samples[0].size, _BLOCK)]


def _rows(samples: Samples, which: slice | Places) -> Floats:
    """Some rows of A."""
    return np.array([sample.ravel()[which] for sample in samples]).T.astype(np.float32, order="C")
