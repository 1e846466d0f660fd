"""Three ways to tell classes of pictures apart. Pictures are the rows of X, and `y` numbers their classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmfx.apps.pictures import unit_rows
from nmfx.factor.loop import Array
from nmfx.factor.principal import principal_axes
from nmfx.factor.subspace import residuals
from nmfx.io.images import Shape

Labels = NDArray[np.intp]


class Measures(NamedTuple):
    distances: Array  # (pictures, classes); infinite to a class that had no training picture
    unexplained: Array  # (pictures,): the length of the part that the distances do not see


@dataclass(frozen=True)
class Subspaces:
    """A picture belongs to the class whose columns of W leave the least residual: Brezeale (2012)."""

    W: Array  # (pixels, columns)
    owners: Labels  # (columns,)

    def measure(self, X: Array, classes: int) -> Measures:
        distances = np.full((len(X), classes), np.inf)
        for owner in np.unique(self.owners):
            distances[:, owner] = residuals(self.W[:, self.owners == owner], X.T)
        # Every class fits a dim or flat picture well, so a residual counts against the picture's contrast.
        contrast = np.linalg.norm(X - X.mean(axis=1, keepdims=True), axis=1, keepdims=True)
        return Measures((distances + 1e-9) / (contrast + 1e-12), np.zeros(len(X)))


@dataclass(frozen=True)
class Eigenfaces:
    """The nearest neighbour along the principal axes: Turk and Pentland (1991)."""

    mean: Array  # (pixels,)
    axes: Array  # (pixels, rank)
    gallery: Array  # (pictures, rank): where the training pictures lie
    owners: Labels  # (pictures,), in rising order

    def measure(self, X: Array, classes: int) -> Measures:
        centred = X - self.mean
        Z = centred @ self.axes
        P, G = self.place(Z), self.place(self.gallery)
        squares = _squares(P)[:, None] - 2 * P @ G.T + _squares(G)
        present, firsts = np.unique(self.owners, return_index=True)
        distances = np.full((len(X), classes), np.inf)
        distances[:, present] = _root(np.minimum.reduceat(squares, firsts, axis=1))
        return Measures(distances, _root(_squares(centred) - _squares(Z)))

    def place(self, Z: Array) -> Array:
        """The points between which distances are taken."""
        return Z


@dataclass(frozen=True)
class Fisherfaces(Eigenfaces):
    """The nearest neighbour by angle, along the discriminants of Belhumeur et al. (1997)."""

    discriminants: Array  # (rank, fewer than classes)

    def place(self, Z: Array) -> Array:
        # Two classes have one discriminant, where an angle is only a sign. A constant coordinate mends that.
        return unit_rows(np.column_stack([Z @ self.discriminants, np.ones(len(Z))]))


Classifier = Subspaces | Eigenfaces


def fit_nmf(X: Array, y: Labels, rank: int, shape: Shape, seed: int) -> Subspaces:
    def W(rows: Array) -> Array:
        if len(rows) <= rank:
            return rows.T  # A = A I is exact.
        from nmfx.factor.factorize import factorize

        return factorize(rows.T, min(rank, X.shape[1]), image_shape=shape, tol=1e-3, seed=seed).W

    return _by_class(X, y, W)


def fit_svd_subspaces(X: Array, y: Labels, rank: int) -> Subspaces:
    """The subspaces that NMF's come close to, at a fraction of the cost, and for X of any sign."""
    return _by_class(X, y, lambda rows: rows.T if len(rows) <= rank else principal_axes(rows, rank)[0])


def fit_eigenfaces(X: Array, y: Labels, rank: int) -> Eigenfaces:
    mean = X.mean(axis=0)
    centred = X - mean
    axes = np.eye(X.shape[1]) if X.shape[1] <= rank else principal_axes(centred, rank)[0]
    return Eigenfaces(mean, axes, centred @ axes, y)


def fit_fisherfaces(X: Array, y: Labels, rank: int) -> Fisherfaces:
    faces = fit_eigenfaces(X, y, rank)
    return Fisherfaces(faces.mean, faces.axes, faces.gallery, y, discriminants(faces.gallery, y))


def discriminants(Z: Array, y: Labels) -> Array:
    """Columns that span S⁻¹M and whiten S. M holds the class means of the centred Z.

    S is the scatter within classes plus its mean variance, which a few pictures a class cannot mislead.
    """
    _, firsts, owners, counts = np.unique(y, return_index=True, return_inverse=True, return_counts=True)
    M = np.add.reduceat(Z, firsts) / counts[:, None]
    deviations = Z - M[owners]
    S = deviations.T @ deviations / len(Z)
    ridge = max(S.trace(), 1e-3 * _squares(Z).mean(), 1e-30) / max(min(len(Z) - 1, len(S)), 1)
    directions = np.linalg.solve(S + ridge * np.eye(len(S)), M.T)
    values, vectors = np.linalg.eigh(M @ directions)
    kept = values > 1e-9 * max(values[-1], 1e-9)
    return directions @ vectors[:, kept] / np.sqrt(values[kept])


def _by_class(X: Array, y: Labels, columns: Callable[[Array], Array]) -> Subspaces:
    owners = np.unique(y)
    blocks = [columns(X[y == owner]) for owner in owners]
    return Subspaces(np.hstack(blocks), np.repeat(owners, [block.shape[1] for block in blocks]))


def _squares(X: Array) -> Array:
    return np.einsum("ij,ij->i", X, X)


def _root(squares: Array) -> Array:
    return np.sqrt(np.maximum(squares, 0))


@dataclass(frozen=True)
class Model:
    """A kind of classifier. `rehearse` stands in for `fit` while models are compared."""

    kind: type[Classifier]
    rank: int
    fit: Callable[[Array, Labels, int, Shape, int], Classifier]
    rehearse: Callable[[Array, Labels, int], Classifier]


def _plain(kind: type[Classifier], rank: int, fit: Callable[[Array, Labels, int], Classifier]) -> Model:
    return Model(kind, rank, lambda X, y, rank, shape, seed: fit(X, y, rank), fit)


# In the order in which `auto` prefers them.
MODELS = {
    "fisherfaces": _plain(Fisherfaces, 200, fit_fisherfaces),
    "nmf": Model(Subspaces, 10, fit_nmf, fit_svd_subspaces),
    "eigenfaces": _plain(Eigenfaces, 50, fit_eigenfaces),
}
