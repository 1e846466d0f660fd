"""Brezeale (2012), as MATLAB would run it."""

import numpy as np
import scipy.linalg


def pinv(X):
    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    kept = s > max(X.shape) * np.spacing(s[0])
    return (Vt[kept].T / s[kept]) @ U[:, kept].T


def iteration(A, norm, W=None, H=None):
    """One pass of Algorithm 1. Without W it solves only for W."""
    if W is not None:
        H = np.maximum(0, pinv(W) @ A)
        H[~W.any(axis=0)] = 0
    W = np.maximum(0, A @ pinv(H))
    W[:, ~H.any(axis=1)] = 0
    return W, H, np.linalg.norm(A - W @ H, 2) / norm


def als(A, iterations, W=None, H=None):
    norm, errors = np.linalg.norm(A, 2), []
    for _ in range(iterations):
        W, H, error = iteration(A, norm, W, H)
        errors.append(error)
    return W, H, np.array(errors)


def qr_columns(A, k):
    return A[:, scipy.linalg.qr(A, mode="r", pivoting=True)[1][:k]]


def coarsen(A, shape, level):
    images = [column.reshape(shape, order="F") for column in A.T]
    for _ in range(level):
        images = [_halve(image) for image in images]
    return np.column_stack([image.ravel(order="F") for image in images])


def _halve(image):
    rows, columns = (range(0, side, 2) for side in image.shape)
    return np.array([[image[i : i + 2, j : j + 2].mean() for j in columns] for i in rows])


def classify(bases, queries):
    """Algorithm 2, by least squares."""
    errors = [np.linalg.norm(queries - W @ np.linalg.lstsq(W, queries)[0], axis=0) for W in bases]
    return np.argmin(errors, axis=0)
