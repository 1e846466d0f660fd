"""Three ways to tell classes of pictures apart. Pictures are the rows of X, and `y` numbers their classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmfx.apps.vectors import unit_rows
from nmfx.factor.loop import Array
from nmfx.factor.pinv import range_basis
from nmfx.factor.principal import principal_axes, principal_scores
from nmfx.io.images import Shape

Labels = NDArray[np.intp]

_MOST_PAIRS = 2**22  # Of pictures that are compared at a time.


class Measures(NamedTuple):
    distances: Array  # (pictures, classes)
    unexplained: Array  # (pictures,): the length of the part that the distances do not see


@dataclass(frozen=True)
class Subspaces:
    """A picture belongs to the class whose subspace leaves the least residual: Brezeale (2012)."""

    bases: Array  # (pixels, columns): orthonormal within a class, so that one product serves all classes
    owners: Labels  # (columns,), each class's together

    def measure(self, X: Array, classes: int) -> Measures:
        explained = _by_owner(np.add, (X @ self.bases) ** 2, self.owners, classes, absent=0.0)
        distances = _root(_squares(X)[:, None] - explained)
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
        # |p − g|² = |p|² + (p, 1) · (−2g, |g|²), so one product finds the nearest g.
        left, right = np.column_stack([P, np.ones(len(P))]), np.column_stack([-2 * G, _squares(G)]).T
        blocks = np.array_split(left, len(P) * len(G) // _MOST_PAIRS + 1)
        nearest = [
            _by_owner(np.minimum, rows @ right, self.owners, classes, absent=np.inf) for rows in blocks
        ]
        distances = _root(_squares(P)[:, None] + np.vstack(nearest))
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
    def W(A: Array) -> Array:
        if min(A.shape) <= rank:
            return A  # A = A I is exact.
        from nmfx.factor.factorize import factorize

        return factorize(A, rank, image_shape=shape, tol=1e-3, seed=seed).W

    bases = {owner: range_basis(W(X[y == owner].T)) for owner in np.unique(y)}
    return Subspaces(np.hstack([*bases.values()]), np.repeat([*bases], [B.shape[1] for B in bases.values()]))


def fit_svd_subspaces(X: Array, y: Labels, rank: int) -> Subspaces:
    """The subspaces that NMF's come close to, at a fraction of the cost, and for X of any sign."""
    owners, firsts, counts = np.unique(y, return_index=True, return_counts=True)
    bases, whose = [], []
    for count in np.unique(counts):  # Classes of one size share a call.
        stack = X[firsts[counts == count, None] + np.arange(count)]
        _, s, Vt = np.linalg.svd(stack, full_matrices=False)
        kept = s[:, :rank] > 1e-9 * s[:, :1]
        bases.append(Vt[:, :rank][kept])
        whose.append(np.repeat(owners[counts == count], kept.sum(axis=1)))
    return Subspaces(np.vstack(bases).T, np.concatenate(whose))


def fit_eigenfaces(X: Array, y: Labels, rank: int) -> Eigenfaces:
    mean = X.mean(axis=0)
    centred = X - mean
    if X.shape[1] <= rank:
        return Eigenfaces(mean, np.eye(X.shape[1]), centred, y)
    scores = principal_scores(centred, rank)
    return Eigenfaces(mean, principal_axes(centred, scores), scores, y)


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


def _by_owner(join: np.ufunc, values: Array, owners: Labels, classes: int, *, absent: float) -> Array:
    """Join the columns of `values` that have one owner, into a column for each class."""
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    joined = np.full((len(values), classes), absent)
    joined[:, owners[firsts]] = join.reduceat(values, firsts, axis=1)
    return joined


def _squares(X: Array) -> Array:
    return np.einsum("ij,ij->i", X, X)


def _root(squares: Array) -> Array:
    return np.sqrt(np.maximum(squares, 0))


@dataclass(frozen=True)
class Model:
    """A kind of classifier. While models are compared, `rehearse` stands in for `fit`."""

    kind: type[Classifier]
    rank: int
    fit: Callable[[Array, Labels, int, Shape, int], Classifier]
    rehearse: Callable[[Array, Labels, int], Classifier]
    is_principal: bool = False  # Whether it sees only the first `rank` principal coordinates.


def _plain(kind: type[Classifier], rank: int, fit: Callable[[Array, Labels, int], Classifier]) -> Model:
    return Model(kind, rank, lambda X, y, rank, shape, seed: fit(X, y, rank), fit, is_principal=True)


# In the order in which `auto` prefers them.
MODELS = {
    "fisherfaces": _plain(Fisherfaces, 150, fit_fisherfaces),
    "nmf": Model(Subspaces, 10, fit_nmf, fit_svd_subspaces),
    "eigenfaces": _plain(Eigenfaces, 50, fit_eigenfaces),
}
