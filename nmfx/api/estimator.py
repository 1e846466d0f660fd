"""`NMF`, the scikit-learn estimator."""

import math
import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from nmfx.errors import InputError
from nmfx.factor.checks import checked_amount, checked_choice, checked_count, checked_matrix
from nmfx.factor.factorize import factorize
from nmfx.factor.loop import Array, Fit, Outcome
from nmfx.factor.penalty import Penalty
from nmfx.factor.project import project
from nmfx.factor.recipes_hals import as_matrix
from nmfx.factor.residual import distance
from nmfx.factor.scaling import unit

# scikit-learn's names, and ours for them. Its variants of NNDSVD lift zeros, which these solvers can leave.
_LOSSES = {"frobenius": "frobenius", "2": "frobenius", "kullback-leibler": "kl", "kl": "kl", "1": "kl"}
_STARTS = {"None": "auto", "custom": "auto", "random": "random"}
_STARTS |= dict.fromkeys(["nndsvd", "nndsvda", "nndsvdar"], "nndsvd")
_LEAST_INDEPENDENCE = 1e-3
_ARRAYS = {
    "accept_sparse": ("csr", "csc"),
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": "allow-nan",
}


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Nonnegative matrix factorization X ≈ W @ components_, with a sample in each row of X.

    It takes the parameters of `sklearn.decomposition.NMF`. X may be sparse, and NaN is a missing value.

    Parameters
    ----------
    n_components : int, "auto" or None
        By default that of a custom start, or else the number of features.
    init : {None, "random", "nndsvd", "nndsvda", "nndsvdar", "custom"}
        None is a rotated SVD. With "custom", pass W and H to `fit`.
    solver : {"auto", "cd", "mu"}
        All mean the same: the loss decides the solver.
    beta_loss : {"frobenius", "kullback-leibler", 2, 1}
    tol, max_iter : optional
        As for `nmfx.factorize`: `tol` is the relative change of the error.
    random_state : int, RandomState or None
        None is seed 0.
    alpha_W, alpha_H, l1_ratio : float
        The penalties, scaled as in scikit-learn. `alpha_H` may be "same".
    verbose, shuffle
        Accepted, and without effect.

    Attributes
    ----------
    components_ : (n_components, n_features) array
        The strongest is first. Without penalties each has length 1.
    reconstruction_err_ : float
        ‖X − WH‖ in the Frobenius norm, or √(2 D(X ‖ WH)).
    n_components_, n_iter_, n_features_in_ : int
    """

    def __init__(
        self,
        n_components: int | str | None = "auto",
        *,
        init: str | None = None,
        solver: str = "auto",
        beta_loss: str | float = "frobenius",
        tol: float | None = None,
        max_iter: int | None = None,
        random_state: Any = None,
        alpha_W: float = 0.0,
        alpha_H: float | str = "same",
        l1_ratio: float = 0.0,
        verbose: int = 0,
        shuffle: bool = False,
    ) -> None:
        self.n_components, self.init, self.solver, self.beta_loss = n_components, init, solver, beta_loss
        self.tol, self.max_iter, self.random_state = tol, max_iter, random_state
        self.alpha_W, self.alpha_H, self.l1_ratio = alpha_W, alpha_H, l1_ratio
        self.verbose, self.shuffle = verbose, shuffle

    def fit(self, X: Any, y: Any = None, W: Any = None, H: Any = None) -> Self:
        """Learn the components of X (n_samples, n_features). W and H are the start if init is "custom"."""
        self.fit_transform(X, W=W, H=H)
        return self

    def fit_transform(self, X: Any, y: Any = None, W: Any = None, H: Any = None) -> Array:
        """As `fit`, and return X's coefficients (n_samples, n_components)."""
        X = self._validated(X, reset=True)
        self.n_components_ = self._rank(X, W, H)
        on_W, on_H = self._penalties(X)
        fit = self._factorized(X, W, H, on_W, on_H)
        if fit.outcome == Outcome.HIT_CAP and self.tol != 0:
            message = f"Stopped after {fit.iterations} iterations. Raise max_iter for a closer fit."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.n_iter_ = fit.iterations
        self.reconstruction_err_ = self._error(X, fit, on_W.cost(fit.W) + on_H.cost(fit.H))
        W, H = (fit.W, fit.H) if any(on_W + on_H) else _with_unit_components(fit.W, fit.H)
        # Components beyond the shorter side of X could add nothing, and are zero.
        spare = self.n_components_ - len(H)
        self.components_ = np.pad(H, [(0, spare), (0, 0)])
        if self._loss() == "frobenius" and _are_nearly_dependent(H):
            # Many W then fit almost as well, and a pipeline must learn from the one that it will see again.
            W = self._coefficients(X)
            self.reconstruction_err_ = distance(X, W, self.components_)
            return W
        return np.pad(W, [(0, 0), (0, spare)])

    def transform(self, X: Any) -> Array:
        """The coefficients (n_samples, n_components) of X on the components."""
        check_is_fitted(self)
        return self._coefficients(self._validated(X, reset=False))

    def inverse_transform(self, X: Any) -> Array:
        """The samples (n_samples, n_features) that the coefficients X stand for."""
        check_is_fitted(self)
        return check_array(X, accept_sparse=True) @ self.components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _validated(self, X: Any, *, reset: bool) -> Any:
        if isinstance(X, np.memmap):
            # scikit-learn would load it. One row gives the features, and the solver checks the values.
            self._validated(np.asarray(X[:1]), reset=reset)
            return X
        X = np.where(X.mask, np.nan, X.data) if np.ma.isMaskedArray(X) else X
        return validate_data(self, X, reset=reset, ensure_non_negative=True, **_ARRAYS)

    def _coefficients(self, X: Any) -> Array:
        l1, l2 = self._penalties(X)[0]
        return project(X.T, self.components_.T, loss=self._loss(), l1=l1, l2=l2).T

    def _factorized(self, X: Any, W: Any, H: Any, on_W: Penalty, on_H: Penalty) -> Fit:
        checked_choice(self.solver, "solver", ["auto", "cd", "mu"])
        state = self.random_state or 0
        return factorize(
            X,
            min(self.n_components_, *X.shape),
            loss=self._loss(),
            init=_STARTS[checked_choice(self.init, "init", _STARTS)],
            W0=W,
            H0=H,
            max_iter=self.max_iter,
            tol=self.tol,
            l1_W=on_W.l1,
            l1_H=on_H.l1,
            l2_W=on_W.l2,
            l2_H=on_H.l2,
            seed=int(state) if isinstance(state, Integral) else check_random_state(state).randint(2**31),
        )

    def _rank(self, X: Any, W: Any, H: Any) -> int:
        if (self.init == "custom") != (W is not None or H is not None):
            raise InputError("To give your own start, both set init='custom' and pass W or H to fit.")
        if self.n_components not in ("auto", None):
            return checked_count(self.n_components, "n_components")
        return len(H) if H is not None else np.shape(X if W is None else W)[1]

    def _loss(self) -> str:
        return _LOSSES[checked_choice(str(self.beta_loss).removesuffix(".0"), "beta_loss", _LOSSES)]

    def _penalties(self, X: Any) -> tuple[Penalty, Penalty]:
        if (share := checked_amount(self.l1_ratio, "l1_ratio")) > 1:
            raise InputError(f"l1_ratio must be from 0 to 1, not {share}.")
        on_W = X.shape[1] * checked_amount(self.alpha_W, "alpha_W")
        on_H = X.shape[0] * checked_amount(
            self.alpha_W if self.alpha_H == "same" else self.alpha_H, "alpha_H"
        )
        return Penalty(on_W * share, on_W * (1 - share)), Penalty(on_H * share, on_H * (1 - share))

    def _error(self, X: Any, fit: Fit, penalties: float) -> float:
        """The fit's last error, without its penalties and no longer relative."""
        error, data = float(fit.errors[-1]), checked_matrix(X)
        if self._loss() == "frobenius":
            norm = math.sqrt(as_matrix(data, data.result_type).square) * data.scale
            return norm and norm * math.sqrt(max(error**2 - 2 * penalties / norm / norm, 0))
        total = np.nansum(X.data if data.is_sparse else X, dtype=np.float64)
        return math.sqrt(2 * max(error * total - penalties, 0))


def _with_unit_components(W: Array, H: Array) -> tuple[Array, Array]:
    directions = unit(H).astype(H.dtype)
    return W * np.einsum("ij,ij->i", H, directions), directions


def _are_nearly_dependent(H: Array) -> bool:
    directions = unit(H[H.any(axis=1)]) if H.any() else np.eye(1)
    return bool(np.linalg.eigvalsh(directions @ directions.T)[0] < _LEAST_INDEPENDENCE)
