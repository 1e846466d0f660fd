"""Matrices whose factors are known, and the plain way to measure a fit."""

import numpy as np


def planted(m, n, k, noise=0.0, seed=0):
    """A and its W and H. The parts overlap little, so no other factors fit as well."""
    rng = np.random.default_rng(seed)
    W, H = (rng.random(shape) * (rng.random(shape) < 0.6) for shape in [(m, k), (k, n)])
    return W @ H + noise * rng.random((m, n)), W, H


def with_gaps(A, share, seed=0):
    return np.where(np.random.default_rng(seed).random(A.shape) < share, np.nan, A)


def relative_error(A, W, H):
    """Over the entries that are not NaN."""
    A = np.asarray(A, np.float64)
    return np.sqrt(np.nansum((A - W.astype(np.float64) @ H) ** 2) / np.nansum(A**2))


def distance_to_parts(W, found):
    """How far the worst column of W is from its nearest in `found`, both at length 1."""
    W, found = (X / np.linalg.norm(X, axis=0) for X in (W, found.astype(np.float64)))
    return np.linalg.norm(W[:, :, None] - found[:, None], axis=0).min(axis=1).max()
