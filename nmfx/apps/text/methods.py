"""The ways to find topics in X ≈ W @ H, where X is (documents, terms) and has no empty row."""

from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from nmfx.apps.text.clusters import cluster_start
from nmfx.apps.vectors import peak_signs
from nmfx.factor.factorize import factorize
from nmfx.factor.kl import KL
from nmfx.factor.loop import Array, Converged, iterate
from nmfx.factor.project import project
from nmfx.factor.starts import Start

_TOL, _MAX_ITER = 1e-4, 300


class Method(Protocol):
    def fit(self, X: csr_array, k: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Each document's mixture (documents, k), and the topics H (k, terms)."""

    def mixtures(self, X: csr_array, H: Array) -> Array:
        """The mixtures of other documents."""

    def term_weights(self, H: Array, shares: Array) -> Array:
        """(k, terms): the higher, the better a term names a topic."""


class _Nonnegative:
    """A topic is a distribution over the terms, and a mixture one over the topics."""

    def fit(self, X: csr_array, k: int, rng: np.random.Generator) -> tuple[Array, Array]:
        W, H = self._factors(X, cluster_start(X, k, rng))
        return _proportions(W * H.sum(axis=1)), _proportions(H)

    def term_weights(self, H: Array, shares: Array) -> Array:
        """The term's part in the divergence of the topic from the whole collection."""
        tiny = np.finfo(H.dtype).tiny
        return H * np.log((H + tiny) / (shares.astype(H.dtype) @ H + tiny))

    def _factors(self, X: csr_array, start: Start) -> tuple[Array, Array]:
        raise NotImplementedError


class _KullbackLeibler(_Nonnegative):
    def _factors(self, X: csr_array, start: Start) -> tuple[Array, Array]:
        fit = iterate(KL(X, start), Converged(_TOL), _MAX_ITER)
        return fit.W, fit.H

    def mixtures(self, X: csr_array, H: Array) -> Array:
        return _proportions(project(X.T, H.T, loss="kl").T)


class _Frobenius(_Nonnegative):
    def _factors(self, X: csr_array, start: Start) -> tuple[Array, Array]:
        assert start.H is not None
        fit = factorize(X, len(start.H), H0=start.H)
        return fit.W, fit.H

    def mixtures(self, X: csr_array, H: Array) -> Array:
        return _proportions(project(X.T, H.T).T)


class _Singular:
    """Latent semantic analysis. A topic is a singular vector, and a mixture the cosines to the topics."""

    def fit(self, X: csr_array, k: int, rng: np.random.Generator) -> tuple[Array, Array]:
        from scipy.sparse.linalg import svds

        # ARPACK cannot find all of the vectors, and where that is asked X is small on one side.
        _, values, H = svds(X, k, rng=rng) if k < min(X.shape) else np.linalg.svd(X.toarray(), False)
        H = H * (values > 1e-3 * values.max())[:, None]
        H *= peak_signs(H)[:, None]
        return self.mixtures(X, H), H

    def mixtures(self, X: csr_array, H: Array) -> Array:
        return X @ H.T

    def term_weights(self, H: Array, shares: Array) -> Array:
        return H


def _proportions(X: Array) -> Array:
    return X / np.maximum(X.sum(axis=1, keepdims=True), np.finfo(X.dtype).tiny)


METHODS: dict[str, Method] = {"nmf": _KullbackLeibler(), "nmf-frobenius": _Frobenius(), "svd": _Singular()}
