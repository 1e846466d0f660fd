"""The length and the sign of a direction say nothing, so each is set in one way."""

import numpy as np

from nmfx.factor.loop import Array


def unit_rows(X: Array) -> Array:
    """The rows of X at length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    return X / np.where(lengths > 0, lengths, 1)


def peak_signs(X: Array) -> Array:
    """The sign of each row's largest entry. Times this, a singular vector is the same on every machine."""
    return np.sign(X[np.arange(len(X)), np.abs(X).argmax(axis=1)])
