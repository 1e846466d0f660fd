"""What stays put in a stretch of video: a few pictures whose mixtures are its backgrounds.

The sampled frames are the rows of a matrix A ≈ W @ H. A frame's background is w @ H.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from nmfx.apps.masks import Mask, foreground
from nmfx.factor import robust
from nmfx.factor.jit import kernel
from nmfx.factor.order_statistics import Floats, median, spread
from nmfx.io.images import Pixels

_PROBES = 2000  # The values of a frame from which its w is found.
_BLANK = 6  # A frame whose grey levels deviate by more than this shows something.
_BLOCK = 3 * 4000  # The columns of A that are fitted at a time, so that they stay in the cache.


@dataclass(frozen=True)
class Fitting:
    """A method, once it has seen A: its W, and how it finds columns of H and a frame's w."""

    W: Floats
    columns: Callable[[Floats], Floats]
    row: Callable[[Floats, Floats, Floats], Floats]


Samples = Sequence[Pixels]
Places = NDArray[np.intp]
Method = Callable[[Samples, Places, int], Fitting]


def robust_fitting(samples: Samples, probes: Places, rank: int) -> Fitting:
    weights = robust.learn_weights(_columns(samples, probes), rank)
    return Fitting(weights.W, partial(robust.fit_columns, weights=weights), robust.fit_row)


def svd_fitting(samples: Samples, probes: Places, rank: int) -> Fitting:
    """The truncated SVD: W holds the top left singular vectors, H = Wᵀ A, and w is least squares."""
    blocks = (_columns(samples, block).astype(np.float64) for block in _blocks(samples))
    W = robust.top_vectors(sum(A @ A.T for A in blocks), rank)
    return Fitting(W, lambda A: W.T @ A, lambda a, H, inverse: inverse @ a)


class Scene:
    """The model of one stretch, learned from `samples`, which are RGB frames."""

    def __init__(
        self, samples: Samples, method: Method, *, rank: int, threshold: float, seed: int, pool: Executor
    ) -> None:
        self._shape, size = samples[0].shape, samples[0].size
        places = np.random.default_rng(seed).choice(size, min(size, 4 * _PROBES), replace=False)
        samples = _without_blanks(samples, places)
        self._probes = _probes(samples, places)
        self._fitting = method(samples, self._probes, rank)
        self._H = np.empty((self._fitting.W.shape[1], size), np.float32)
        unrest = np.concatenate(list(pool.map(partial(self._learn, samples), _blocks(samples))))
        # Leaves and water need a wider margin than a wall.
        self._limits = (float(threshold) + 2 * unrest).reshape(self._shape[:2])
        self._take_bearings(_columns(samples, self._probes))

    def picture(self) -> Pixels:
        """The background in its median light."""
        return np.rint(self._typical_w @ self._H).clip(0, 255).astype(np.uint8).reshape(self._shape)

    def mask(self, frame: Pixels) -> Mask:
        a = frame.ravel()[self._probes].astype(np.float32)
        w = self._fitting.row(a, self._probed_H, self._inverse)
        brightness, noise = _conditions(a, w, self._probed_H)
        # Contrast falls with the light, but no limit may sink into the frame's own noise.
        scale = max(brightness / self._brightness, noise / (2 * self._noise))
        return foreground(frame, w, self._H, self._limits, scale)

    def _learn(self, samples: Samples, block: slice) -> Floats:
        """Fill in a block of H, and give the median distance of its pixels from their backgrounds."""
        A = _columns(samples, block)
        self._H[:, block] = H = self._fitting.columns(A)
        return median(_distances(A, self._fitting.W, H))

    def _take_bearings(self, probed: Floats) -> None:
        """Note what a frame will be measured against: H at the probes, and the samples' usual conditions."""
        W, H = self._fitting.W, np.ascontiguousarray(self._H[:, self._probes])
        self._probed_H, self._inverse = H, np.ascontiguousarray(np.linalg.pinv(H, rtol=1e-4).T)
        brightness, noise = np.transpose([_conditions(a, w, H) for a, w in zip(probed, W, strict=True)])
        typical = np.argsort(brightness)[len(W) // 2]
        self._typical_w, self._brightness, self._noise = W[typical], brightness[typical], np.median(noise)


@kernel
def _conditions(a: Floats, w: Floats, H: Floats) -> tuple[float, float]:
    """The mean level of the background w @ H, kept above zero, and the spread of `a` around it."""
    residual, total = np.empty_like(a), 0.0
    robust.subtract(a, w, H, residual)
    for j in range(len(a)):
        total += a[j] - residual[j]
    return abs(total) / len(a) + 1, spread(residual)


@kernel
def _distances(A: Floats, W: Floats, H: Floats) -> Floats:
    """|A − W @ H|, in the colour of each pixel where it is largest."""
    distances, R = np.empty((len(A), A.shape[1] // 3), np.float32), np.empty(A.shape[1], np.float32)
    for i in range(len(A)):
        robust.subtract(A[i], W[i], H, R)
        for j in range(distances.shape[1]):
            distances[i, j] = max(abs(R[3 * j]), abs(R[3 * j + 1]), abs(R[3 * j + 2]))
    return distances


def _without_blanks(samples: Samples, places: Places) -> Samples:
    """The samples that show the scene. If most were blank, their median would be blank too."""
    A = _columns(samples, places[:_PROBES])
    # A median deviation, so that things in front of a plain wall do not pass for a scene.
    contrasts = np.sort(np.median(np.abs(A - np.median(A, axis=1, keepdims=True)), axis=1))
    return list(compress(samples, A.std(axis=1) >= min(contrasts[-3:][0] / 4, _BLANK)))


def _probes(samples: Samples, places: Places) -> Places:
    """Some of `places`, black ones last: bars around the picture tell nothing of the light or the noise."""
    is_black = median(_columns(samples, places)) < 4
    return np.sort(places[np.argsort(is_black, kind="stable")[:_PROBES]])


def _blocks(samples: Samples) -> list[slice]:
    return [slice(first, first + _BLOCK) for first in range(0, samples[0].size, _BLOCK)]


def _columns(samples: Samples, which: slice | Places) -> Floats:
    """Some columns of A."""
    return np.array([sample.ravel()[which] for sample in samples]).astype(np.float32)
