"""The principal components of a set of faces: Turk and Pentland's eigenfaces."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nmfx.apps.vectors import peak_signs
from nmfx.factor.loop import Array
from nmfx.factor.principal import principal_axes, principal_scores
from nmfx.io.images import Pixels, Shape

MOST_EXACT = 4000


@dataclass(frozen=True, repr=False)
class FaceSpace:
    """A face is about `mean + coordinates @ components`. Faces are (height, width) arrays of grey levels.

    Attributes
    ----------
    names : list of str
    mean : (height, width) array
    components : (rank, height, width) array
        The eigenfaces. They are orthonormal.
    shares : (rank,) array
        Each one's share of the variance.
    coordinates : (pictures, rank) array
    """

    names: list[str]
    mean: Array
    components: Array
    shares: Array
    coordinates: Array

    def __repr__(self) -> str:
        return f"<FaceSpace: {len(self.shares)} eigenfaces of {len(self.names)} pictures>"

    def locate(self, face: NDArray) -> Array:
        """The coordinates of a face, (rank,)."""
        return np.tensordot(self.components, face - self.mean, axes=2)

    def rebuild(self, face: NDArray, count: int) -> Array:
        """The nearest picture to `face` that the first `count` eigenfaces can make."""
        return self.mean + np.tensordot(self.locate(face)[:count], self.components[:count], axes=1)

    def similar(self, face: NDArray) -> list[tuple[int, float]]:
        """The index of every picture and its distance from `face` along the eigenfaces, nearest first."""
        distances = np.linalg.norm(self.coordinates - self.locate(face), axis=1)
        return [(int(index), float(distances[index])) for index in np.argsort(distances, kind="stable")]


def face_space(faces: Pixels, names: list[str], rank: int) -> FaceSpace:
    """The top `rank` eigenfaces of `faces` (pictures, height, width), or as many as they have."""
    mean = faces.mean(axis=0)
    centred = (faces - mean).reshape(len(faces), -1)
    axes = _top_axes(centred, rank)
    scores = centred @ axes
    signs = peak_signs(scores.T)
    scores, components = scores * signs, (axes * signs).T.reshape(-1, *mean.shape)
    return FaceSpace(names, mean, components, (scores**2).sum(axis=0) / np.vdot(centred, centred), scores)


def _top_axes(X: Array, rank: int) -> Array:
    """The first columns of V, where X = U S Vᵀ. Exact ones take cubic time, so a large X is sketched."""
    width = 2 * rank + 20
    if min(X.shape) <= max(MOST_EXACT, 20 * width):
        return principal_axes(X, principal_scores(X, rank))
    from sklearn.utils.extmath import randomized_range_finder

    Q = randomized_range_finder(X, size=width, n_iter=6, random_state=0)
    sketch = Q.T @ X
    return principal_axes(sketch, principal_scores(sketch, rank))


def nmf_parts(faces: Pixels, count: int, seed: int) -> Array:
    """(count, height, width) nonnegative pictures whose sums come closest to `faces`."""
    from nmfx.factor.factorize import factorize

    shape: Shape = faces.shape[1:]
    A = faces.transpose(2, 1, 0).reshape(-1, len(faces)).astype(np.float32)
    return factorize(A, count, image_shape=shape, seed=seed).W.T.reshape(count, *shape[::-1]).mT
