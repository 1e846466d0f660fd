"""The patterns of a picture: where they start, and how they move.

A pattern is a row of 64 values for each channel. Less its means it is a shape; lifted until its least entry
in each channel is 0, it is a column of W. A block's flat coefficients give back what the lifts add.
"""

import numpy as np

from nmfx.codec.lean import lean_kernel
from nmfx.codec.picture_fields import AREA
from nmfx.factor.loop import Array

# The search steps around blocks that are too dark for its patterns, so their error understates the harm.
_DARK_WEIGHT = 3.0


def centred(rows: Array) -> tuple[Array, Array]:
    """Each row less its mean in each channel, and those means."""
    planes = _planes(rows)
    means = planes.mean(axis=2)
    return (planes - means[:, :, None]).reshape(rows.shape), means


def lifted(rows: Array) -> Array:
    planes = _planes(rows)
    return (planes - planes.min(axis=2, keepdims=True)).reshape(rows.shape)


def first_shapes(X: Array, count: int, grain: float, rng: np.random.Generator) -> Array:
    """Unit shapes, each a one-sided principal direction of what the earlier ones leave of the blocks X."""
    R = centred(X)[0]
    shapes = np.zeros((count, R.shape[1]))
    for shape in shapes:
        energies = np.einsum("bi,bi->b", R, R).astype(np.float64)
        if energies.max() < 1e-3:
            break
        rows = R[energies >= min(grain**2, energies.max() / 4)]
        U = R[rng.choice(len(R), 8, p=energies / energies.sum())].T
        for step in range(6):
            amounts = _strong(rows @ _unit(U), grain)
            if step == 1:  # Follow only the most promising of the starts.
                amounts = amounts[:, [np.square(amounts).sum(axis=0).argmax()]]
            U = rows.T @ amounts
        shape[:] = u = _unit(U)[:, 0]
        amounts = _strong(R @ u, grain)
        used = np.flatnonzero(amounts)
        R[used] -= np.outer(amounts[used], u)
    return shapes


def refitted(W: Array, H: Array, X: Array, dark: Array) -> Array:
    """The patterns W (k, 64 × channels) after coordinate descent toward X ≈ H @ W + flats.

    A flat coefficient takes up any error in a block's mean, except where it is held at 0: in the blocks
    and channels that are marked `dark`. Those alone pull the lifts down.
    """
    (shapes, lifts), (X, means) = centred(W), centred(X)
    gram, moments = (H.T @ H).astype(np.float64), (H.T @ X).astype(np.float64)
    for c, rows in enumerate(dark.T):
        plane, H_dark = slice(AREA * c, AREA * (c + 1)), H[rows].astype(np.float64)
        T, lift = shapes[:, plane].copy(), lifts[:, c].copy()
        _descend(T, lift, gram, moments[:, plane].copy(), H_dark.T @ H_dark, H_dark.T @ means[rows, c])
        shapes[:, plane] = T
    return lifted(shapes)


@lean_kernel
def _descend(
    T: Array, lifts: Array, gram: Array, moments: Array, dark_gram: Array, dark_moments: Array
) -> None:
    for _ in range(3):
        for j in range(len(T)):
            weight, excess = 1.05 * gram[j, j] + 0.1, -dark_moments[j]
            for p in range(AREA):
                T[j, p] += (moments[j, p] - gram[j, j] * T[j, p]) / weight
            for i in range(len(T)):
                if i != j and gram[j, i]:
                    excess += dark_gram[j, i] * lifts[i]
                    for p in range(T.shape[1]):
                        T[j, p] -= gram[j, i] / weight * T[i, p]
            lifts[j] = _cut(T[j], weight, excess, dark_gram[j, j])


@lean_kernel
def _cut(shape: Array, weight: float, excess: float, stiffness: float) -> float:
    """Flatten the shape's lowest entries as far as the dark blocks gain more than the others lose."""
    low = high = cut = 0.0
    for value in shape:
        low = min(low, value)
        high = max(high, value)
    for _ in range(16):
        floor, cut = (low + high) / 2, 0.0
        for p in range(len(shape)):
            cut += max(floor - shape[p], 0.0) / AREA
        if weight * cut < _DARK_WEIGHT * (excess + stiffness * (cut - floor)):
            low = floor
        else:
            high = floor
    for p in range(len(shape)):
        shape[p] = max(shape[p], floor) - cut
    return cut - floor


def _planes(rows: Array) -> Array:
    return rows.reshape(len(rows), rows.shape[1] // AREA, AREA)


def _unit(U: Array) -> Array:
    return U / np.linalg.norm(U, axis=0).clip(1e-9)


def _strong(amounts: Array, grain: float) -> Array:
    """The amounts that would be worth their bits, and 0 for the rest."""
    return amounts * (amounts >= min(1.5 * grain, amounts.max() / 2))
