"""Choosing the rank by held-out entries: the bi-cross-validation of Owen and Perry (2009).

Rows and columns are split at random, so that A = [[seen, right], [below, hidden]]. A fit of `seen` gives
the hidden columns' H from `right` and the hidden rows' W from `below`. Their product predicts `hidden`.
"""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from nmfx.errors import InputError
from nmfx.factor import checks
from nmfx.factor.factorize import factorize
from nmfx.factor.loop import Array
from nmfx.factor.project import coefficients
from nmfx.factor.recipes_hals import as_matrix
from nmfx.factor.residual import squared_error
from nmfx.factor.weighted import weights

log = logging.getLogger(__name__)

_FOLDS = 4
# Up to this size every block is hidden in turn, and not only those on the diagonal.
_FEW_ENTRIES = 2**13
_LADDER = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 65, 80, 100)
_PATIENCE = 3
# The blocks are copies, so a dense matrix with more entries than this is judged on a sample.
_MOST_ENTRIES = 2**25
# Held-out errors are equal if they differ by less than this share of both the least and the whole gain.
# Near zero, they are also equal if they differ by less than the default stop rule resolves.
_NEGLIGIBLE, _RESOLUTION = 0.005, 5e-4


@dataclass(frozen=True)
class RankCurve:
    """Relative Frobenius errors by rank.

    Attributes
    ----------
    ranks : (count,) integer array
        Rising.
    held_out, training : (count,) arrays
        On the entries that the fits did not see, and on those that they did.
    noise : (count,) array
        The standard error, over the folds, of each held-out error's excess over the least.
    """

    ranks: Array
    held_out: Array
    training: Array
    noise: Array

    @property
    def best(self) -> int:
        """The lowest rank that predicts as well as any."""
        least = self.held_out.min()
        gain = self.held_out[0] - least
        slack = _NEGLIGIBLE * min(least, gain) + _RESOLUTION * (least < 10 * _RESOLUTION)
        return int(self.ranks[np.argmax(self.held_out <= least + np.maximum(slack, self.noise))])


def choose_rank(A: Any, ranks: Iterable[int] | None = None, *, seed: int = 0, **options: Any) -> RankCurve:
    """Measure how well fits of several ranks predict entries that they have not seen.

    Parameters
    ----------
    A : (m, n) array, sparse matrix or memory map
    ranks : integers, optional
        Those to try. By default they rise from 1 until more stop helping, up to 100.
    seed : int
    **options
        As for `factorize`, without W0 and H0.

    Returns
    -------
    RankCurve
        Its `best` is the rank to use.
    """
    if options.get("W0") is not None or options.get("H0") is not None:
        raise InputError("W0 and H0 have a rank already, so they cannot be used to choose one.")
    judge = _Judge(checks.checked_matrix(A), checks.checked_count(seed, "seed", least=0), options)
    if ranks is None:
        _search(judge)
    else:
        for rank in judge.checked(ranks):
            judge.measure(rank)
    return judge.curve()


def _search(judge: "_Judge") -> None:
    """Climb the ladder while that helps, then close in on the best rank."""
    top = min(judge.most, _LADDER[-1])
    for rank in [*(rank for rank in _LADDER if rank < top), top]:
        judge.measure(rank)
        curve = judge.curve()
        if np.count_nonzero(curve.ranks > curve.best) >= _PATIENCE:
            break
    while untried := _halfway_to_neighbours(judge.curve()):
        judge.measure(untried[0])
    if judge.curve().best == top > 1:
        log.warning("The held-out error still falls at rank %d, the highest that was tried.", top)


def _halfway_to_neighbours(curve: RankCurve) -> list[int]:
    """The ranks between the best and its neighbours, wherever those are over a tenth away."""
    place = int(np.searchsorted(curve.ranks, curve.best))
    neighbours = curve.ranks[max(place - 1, 0) : place + 2]
    return [int(curve.best + r) // 2 for r in neighbours if abs(r - curve.best) > max(1, curve.best // 10)]


class _Judge:
    """Measures ranks, all on the same folds."""

    def __init__(self, data: checks.Data, seed: int, options: dict[str, Any]) -> None:
        m, n = data.A.shape
        if min(m, n) < 2:
            raise InputError(f"A {m}×{n} matrix has no entries to spare for choosing a rank. Use rank 1.")
        rng, folds = np.random.default_rng(seed), min(_FOLDS, m, n)
        self._data = data
        self._options: dict[str, Any] = options | {"seed": seed, "image_shape": None}
        # Unweighted, the noise of the heaviest rows of counts would decide.
        is_kl = str(options.get("loss")).casefold() == "kl"
        self._weights = weights(as_matrix(data, data.result_type)) if is_kl else None
        kept = (m, n) if data.is_sparse else _sample_shape(m, n)
        self._rows = np.array_split(rng.permutation(m)[: kept[0]], folds)
        self._columns = np.array_split(rng.permutation(n)[: kept[1]], folds)
        self.most = min(kept[0] - len(self._rows[0]), kept[1] - len(self._columns[0]))
        self._squares: dict[int, Array] = {}

    def checked(self, ranks: Iterable[int]) -> list[int]:
        ranks = sorted({checks.checked_count(rank, "Each rank") for rank in ranks})
        if not ranks or ranks[-1] > self.most:
            raise InputError(f"With entries held out, the ranks to try must be from 1 to {self.most}.")
        return ranks

    def measure(self, rank: int) -> None:
        self._squares[rank] = np.array([self._fold(rank, *fold) for fold in self._folds()])
        log.info("Rank %d: held-out error %.4g", rank, _relative(self._squares[rank])[0])

    def curve(self) -> RankCurve:
        ranks = sorted(self._squares)
        held_out, training = np.array([_relative(self._squares[rank]) for rank in ranks]).T
        by_fold = np.array([self._squares[rank][:, 0, 0] for rank in ranks])
        least = by_fold[held_out.argmin()]
        spread = math.sqrt(len(least)) * np.std(by_fold - least, axis=1, ddof=1) / (least.sum() or 1)
        return RankCurve(np.array(ranks), held_out, training, held_out.min() * (np.sqrt(1 + spread) - 1))

    def _folds(self) -> Iterator[tuple[tuple[Array, Array], tuple[Array, Array]]]:
        count = len(self._rows)
        for shift in range(count if math.prod(self._data.A.shape) <= _FEW_ENTRIES else 1):
            for fold in range(count):
                yield _split(self._rows, fold), _split(self._columns, (fold + shift) % count)

    def _fold(self, rank: int, rows: Sequence[Array], columns: Sequence[Array]) -> list[tuple[float, float]]:
        """The squared error and the squared norm of the hidden block, and of the seen one."""
        blocks = [self._data.A[np.ix_(i, j)] for i in rows for j in columns]
        if any(map(_is_all_missing, blocks[:3])):
            return [(0, 0), (0, 0)]
        fit, scale = factorize(blocks[0], rank, **self._options), self._data.scale
        W, H = fit.W.astype(np.float64), fit.H.astype(np.float64)
        W, H = W / (W.max() or 1), H * (W.max() / scale)
        blocks = [X if scale == 1 else X / scale for X in blocks]
        if self._weights:
            of_rows, of_columns = self._weights
            W, H = W * of_rows[rows[0]], H * of_columns[columns[0]]
            places = product(rows, columns)
            blocks = [X * of_rows[i] * of_columns[j] for X, (i, j) in zip(blocks, places, strict=True)]
        seen, right, below, hidden = blocks
        return [_squares(hidden, _fitted(below.T, H.T).T, _fitted(right, W)), _squares(seen, W, H)]


def _relative(squares: Array) -> list[float]:
    """The held-out and the training error, from what `_fold` gave for each fold."""
    return [math.sqrt(error / (total or 1)) for error, total in squares.sum(axis=0)]


def _fitted(A: Any, W: Array) -> Array:
    """The H of least squares, of any sign. New data lie a little outside the cone of a fit, and holding
    them inside would count as an error that only a needlessly high rank removes."""
    data = checks.checked_matrix(A)
    return data.scale * coefficients(data, W, lambda G, B: np.linalg.pinv(G, 1e-10, hermitian=True) @ B)


def _squares(A: Any, W: Array, H: Array) -> tuple[float, float]:
    return squared_error(A, W, H), squared_error(A, 0 * W[:, :1], H[:1])


def _split(groups: list[Array], fold: int) -> tuple[Array, Array]:
    """The positions that a fold sees and those that it hides, in order, so that a file is read forward."""
    return np.sort(np.concatenate(groups[:fold] + groups[fold + 1 :])), np.sort(groups[fold])


def _sample_shape(m: int, n: int) -> tuple[int, int]:
    """As many rows and columns as the limit allows, at the cost of the longer side first."""
    short = min(m, n, math.isqrt(_MOST_ENTRIES))
    return min(m, _MOST_ENTRIES // short), min(n, _MOST_ENTRIES // short)


def _is_all_missing(A: Any) -> bool:
    values = A if isinstance(A, np.ndarray) else A.data
    return values.size == math.prod(A.shape) and math.isnan(np.fmax.reduce(values, axis=None))
