"""Fits a picture's factors with the size of the file in mind.

Each channel has a flat component. Every other one is a zero-mean pattern, lifted until its least entry is 0,
and used sparsely. One number sets the quality: the grain, which is the length of a pattern at one step.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nmfx.codec.goal import Draft, Target, tune
from nmfx.codec.picture_fields import AREA, MAX_LEVEL, code_blocks, flats, write_patterned
from nmfx.codec.search import Terms, search
from nmfx.codec.source import Source
from nmfx.codec.steps import Integers, on_ladder
from nmfx.factor.loop import Array

P = dict(
    price=0.08,
    mom=0.8,
    force=1.1,
    norm=0.6,
    wq=1.1,
    flat=1,
    exact=1,
    every=2,
    gain=0.8,
    ema=1,
    thr=1.5,
    half=0.5,
    warm=0,
    fin=3,
)
_GRAINS = (1.0, 2000.0)


class Book(NamedTuple):
    """Ŵ and its steps, and the grain for which they were made."""

    W: Array
    steps: Array
    grain: float


class PatternDraft(Draft):
    """The best Ĥ that the search finds for a book, from the start H (blocks, k)."""

    def __init__(
        self, source: Source, book: Book, H: Array, odds: Array, price: float, most: int, exact: bool = False
    ) -> None:
        self.source, self.book, self.H, self.price = source, book, H, price
        channels, flat_step = source.channels, book.steps[0]
        T, lifts = _centred((book.W * book.steps).T[channels:].astype(np.float32))
        gram = T @ T.T + np.float32(1e-4 * price) * np.eye(len(T), dtype=np.float32)
        coarse = flat_step > book.grain / 6 or exact
        terms = Terms(
            gram,
            gram.diagonal().copy(),
            lifts,
            np.empty(len(T), np.float32),
            np.empty(len(T), np.int64),
            price,
            most,
            flat_step if coarse else 0.0,
        )
        self.spare = source.means.copy()
        for chunk in source.chunks:
            search(
                H[chunk], source.blocks[chunk].astype(np.float32) @ T.T, self.spare[chunk], odds[chunk], terms
            )
        H[:, :channels] = np.rint(self.spare / flat_step).clip(0, most)
        self.factors = Integers(book.W, H.T, book.steps, np.ones(len(book.steps)))
        self.error = source.error(self.factors)

    @cached_property
    def coded(self) -> tuple[bytes, Array]:
        """The code of Ĥ, and the coder's forecasts, which tell the next search what is cheap."""
        return code_blocks(self.factors, self.source.shape)

    @cached_property
    def data(self) -> bytes:
        return write_patterned(self.factors, self.source.shape, self.coded[0])


class Learner:
    """Alternates between the blocks' integers and the patterns, and steers the grain to the target.

    It works on a sample, which holds `share` of the picture's blocks.
    """

    def __init__(
        self, sample: Source, directions: Array, grain: float, target: Target, *, share: float, most: int
    ):
        self.sample, self.target, self.share, self.most = sample, target, share, most
        self.grain, self.finest = grain, max(_GRAINS[0], grain / (3 if target.sense > 0 else 100))
        self.W = _lifted(directions * grain, np.zeros((len(directions), sample.channels)))
        self.velocity = np.zeros_like(self.W)
        self.usage = np.full(len(self.W), len(sample.blocks) / 4)
        self.odds = _first_odds(len(sample.blocks), sample.channels + len(self.W))
        self.rounds = 0
        self.pressure = np.zeros((len(directions), sample.channels))

    def train(self, rounds: int, *, settle: bool = False) -> None:
        """Each search starts afresh, which shakes the patterns loose. To settle, it starts from the last."""
        for _ in range(rounds):
            start = self._carried() if settle else np.zeros(self.odds.shape[:2], np.int16)
            price = P["price"] * self.grain**2
            self.draft = PatternDraft(
                self.sample, self._book(), start, self.odds, price, self.most, settle and P["exact"]
            )
            self.rounds += 1
            if settle or self.rounds % P["every"] == 0 and self.rounds > P["warm"]:
                self.odds = self.draft.coded[1]
            self._move_patterns(0 if settle else P["mom"])
            self._steer()

    def cost(self) -> float:
        """What the whole picture would cost if the last round had hit the target exactly."""
        return self.target.cost(self._whole(), self.draft.price)

    def is_hopeless(self) -> bool:
        """Whether the error is far too high although the steps are as fine as is useful."""
        return self.target.sense > 0 and self.grain == self.finest and self.target.room(self._whole()) < -0.2

    def finish(self, source: Source) -> PatternDraft:
        """Hold the patterns still, and meet the target on the whole picture."""
        book, H, odds = self.draft.book, self.draft.H, self.odds
        if source is not self.sample:
            odds = _first_odds(len(source.blocks), H.shape[1])
            for _ in range(2):
                first = PatternDraft(
                    source, book, np.zeros(odds.shape[:2], np.int16), odds, self.draft.price, self.most
                )
                H, odds = first.H, first.coded[1]

        def make(x: float) -> PatternDraft:
            # The price of a bit makes small corrections. Past those the steps scale too.
            scale = math.exp(x - min(max(x, -0.3), 0.3))
            steps = book.steps * scale
            steps[: source.channels] = self._flat_step(book.grain * scale, source)
            steps = on_ladder(np.minimum(steps, 0.9 * MAX_LEVEL / book.W.max(axis=0).clip(1)))
            start = H.copy() if scale == 1 else np.zeros_like(H)
            price = self.draft.price * math.exp(2 * x)
            return PatternDraft(
                source, Book(book.W, steps, book.grain * scale), start, odds, price, self.most, P["exact"]
            )

        return tune(make, self.target, stride=0.1, reach=(-0.7, math.log(_GRAINS[1] / book.grain) + 1))  # type: ignore[return-value]

    def _whole(self) -> Draft:
        draft = self.draft
        extra = 1 / self.share - 1
        return Draft(draft.error / self.share, lambda: draft.data + bytes(round(extra * len(draft.coded[0]))))

    def _flat_step(self, grain: float, source: Source) -> float:
        return max(P["flat"] * grain / 8, float(source.means.max()) / (self.most + 0.49))

    def _book(self) -> Book:
        """A pattern's error is repeated wherever it is used, so the more it is used the finer its step."""
        steps = P["wq"] * self.grain / np.sqrt(self.usage / self.share + 0.01)
        steps = on_ladder(np.maximum(steps, self.W.max(axis=1) / self.most).clip(max=MAX_LEVEL / 4))
        channels = self.sample.channels
        W = np.hstack([flats(channels), np.rint(self.W.T / steps).astype(np.int32)])
        flat_steps = on_ladder(np.full(channels, self._flat_step(self.grain, self.sample)))
        return Book(W, np.append(flat_steps, steps), self.grain)

    def _move_patterns(self, momentum: float) -> None:
        """A damped least-squares step with momentum. Blocks too dark for their patterns push the lifts down."""
        H, T = self.draft.H[:, self.sample.channels :].astype(np.float32), _centred(self.W)[0]
        gram = (H.T @ H).astype(np.float64)
        self.usage = gram.diagonal().copy()
        gradient = _centred(H.T @ self.sample.blocks.astype(np.float32))[0] - gram @ T
        self.velocity = momentum * self.velocity + np.linalg.solve(
            gram + np.diag(0.05 * self.usage + 0.1), gradient
        )
        pressure = AREA * (H.T @ np.maximum(-self.draft.spare, 0)) / (self.usage[:, None] + 1)
        self.pressure += P["ema"] * (pressure - self.pressure)
        self.W = _lifted(T + self.velocity, P["force"] * self.pressure / (1 - momentum))

    def _steer(self) -> None:
        change = math.exp(
            P["gain"] * self.target.sense * min(max(self.target.room(self._whole()), -0.35), 0.35)
        )
        last, self.grain = self.grain, min(max(self.grain * change, self.finest), _GRAINS[1])
        # Patterns keep much of the length that least squares gives them, but drift toward the grain.
        lengths = np.linalg.norm(_centred(self.W)[0], axis=1).clip(last / 10)
        self.scales = self.grain / last * (last / lengths) ** P["norm"]
        self.W = (self.W * self.scales[:, None]).clip(max=MAX_LEVEL / 2)
        self.usage /= self.scales**2

    def _carried(self) -> Array:
        H = self.draft.H.copy()
        H[:, self.sample.channels :] = np.rint(H[:, self.sample.channels :] / self.scales).clip(max=self.most)
        return H


def first_directions(sample: Source, count: int, grain: float, rng: np.random.Generator) -> Array:
    """Unit patterns, each the one-sided principal direction of what the earlier ones leave unexplained."""
    R = _centred(sample.blocks.astype(np.float32))[0]
    directions = np.zeros((count, R.shape[1]))
    for direction in directions:
        energies = np.einsum("bi,bi->b", R, R).astype(np.float64)
        if energies.max() < 1e-3:
            break
        rows = R[energies >= min(grain**2, energies.max() / 4)]
        U = R[rng.choice(len(R), 8, p=energies / energies.sum())].T
        for step in range(6):
            U = U / np.linalg.norm(U, axis=0).clip(1e-9)
            amounts = rows @ U
            amounts *= amounts >= min(P["thr"] * grain, amounts.max() * P["half"])
            if step == 1:  # Follow only the most promising of the starts.
                amounts = amounts[:, [np.square(amounts).sum(axis=0).argmax()]]
            U = rows.T @ amounts
        direction[:] = u = U[:, 0] / max(np.linalg.norm(U), 1e-9)
        amounts = R @ u
        used = np.flatnonzero(amounts >= min(P["thr"] * grain, amounts.max() * P["half"]))
        R[used] -= np.outer(amounts[used], u)
    return directions


def _centred(rows: Array) -> tuple[Array, Array]:
    """Each row less its mean in each channel, and those means."""
    planes = rows.reshape(len(rows), rows.shape[1] // AREA, AREA)
    means = planes.mean(axis=2)
    return (planes - means[:, :, None]).reshape(rows.shape), means


def _lifted(T: Array, pressure: Array) -> Array:
    """Raise each channel of each pattern, and cut off what is still below 0: `pressure` in all."""
    planes = T.reshape(*pressure.shape, AREA)
    sums = np.cumsum(np.sort(planes, axis=2), axis=2) + pressure[:, :, None]
    floors = (sums / np.arange(1, AREA + 1)).min(axis=2, keepdims=True)
    return np.maximum(planes - floors, 0).reshape(T.shape)


def _first_odds(blocks: int, rank: int) -> Array:
    return np.tile(np.array([-40, -16], np.int8), (blocks, rank, 1))
