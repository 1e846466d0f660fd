"""Fits a picture's factors with the size of the file in mind.

One number sets the quality: the grain, which is about the length of a pattern at one step.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nmfx.codec.goal import Draft, Target, tune
from nmfx.codec.patterns import centred, lifted, refitted
from nmfx.codec.picture_fields import MAX_LEVEL, code_blocks, flats, write_patterned
from nmfx.codec.search import Terms, search
from nmfx.codec.source import Source
from nmfx.codec.steps import Integers, on_ladder
from nmfx.factor.blocks import SIDE
from nmfx.factor.loop import Array

FINEST, COARSEST = 1.0, 2000.0
_PRICE = 0.075  # The squared error that a bit is worth, in squared grains.
_MOMENTUM = 0.8


class Book(NamedTuple):
    """Ŵ and its steps, with the terms on which blocks may use them."""

    W: Array
    steps: Array
    price: float
    most: int

    def scaled(self, scale: float, source: Source) -> "Book":
        """The same patterns with other steps, as far as the largest coefficient and level allow."""
        steps = np.minimum(self.steps * scale, 0.9 * MAX_LEVEL / self.W.max(axis=0).clip(1))
        brightest = float(source.means.max()) / (self.most + 0.49)
        steps[: source.channels] = steps[: source.channels].clip(brightest)
        return self._replace(steps=on_ladder(steps), price=self.price * scale**2)


class PatternDraft(Draft):
    """The best Ĥ that the search finds for a book. It starts from H (blocks, k), which it takes over."""

    def __init__(self, source: Source, book: Book, H: Array, odds: Array, *, careful: bool) -> None:
        self.source, self.book, self.H, self.spare = source, book, H, source.means.copy()
        channels, flat_step = source.channels, book.steps[0]
        T, lifts = centred((book.W * book.steps).T[channels:].astype(np.float32, order="C"))
        gram = T @ T.T + np.float32(1e-4 * book.price) * np.eye(len(T), dtype=np.float32)
        rounding = flat_step if careful or flat_step**2 > book.price / 3 else 0.0
        scratch = np.empty(len(T), np.float32), np.empty(len(T), np.int64)
        terms = Terms(gram, gram.diagonal().copy(), lifts, *scratch, book.price, book.most, float(rounding))
        for chunk in source.chunks:
            overlaps = source.blocks[chunk].astype(np.float32) @ T.T
            search(H[chunk], overlaps, self.spare[chunk], odds[chunk], terms)
        H[:, :channels] = np.rint(self.spare / flat_step).clip(0, book.most)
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
    """Alternates between a sample's integers and the patterns, and steers the grain to the target."""

    def __init__(
        self, source: Source, sample: Source, shapes: Array, grain: float, target: Target, most: int
    ) -> None:
        self.source, self.sample, self.grain, self.target, self.most = source, sample, grain, target, most
        self.share = len(sample.blocks) / len(source.blocks)
        self.W = self.last_W = lifted(shapes * grain)
        self.usage = np.full(len(shapes), len(sample.blocks) / 4)
        self.H = np.zeros((len(sample.blocks), sample.channels + len(shapes)), np.int16)
        self.odds = _first_odds(self.H)

    def train(self, rounds: int, grains: tuple[float, float], *, settle: bool = False) -> None:
        """Keep the grain within `grains`. Until it is time to settle, searches now and then start afresh."""
        for count in range(rounds):
            start = self.H if settle or count % 3 else np.zeros_like(self.H)
            self.draft = PatternDraft(self.sample, self._book(), start, self.odds, careful=settle)
            if count % 2:
                self.odds = self.draft.coded[1]
            self._move_patterns(0 if settle else _MOMENTUM)
            self._steer(*grains)

    def room(self) -> float:
        return self.target.room(self._whole())

    def cost(self) -> float:
        """What the whole picture would cost at the target, at the present price of a bit."""
        return self.target.cost(self._whole(), self.draft.book.price)

    def finish(self) -> Draft:
        """Hold the patterns still, and meet the target on the whole picture."""
        source, book, H, odds = self.source, self.draft.book, self.draft.H, self.odds
        if source is not self.sample:
            H = np.zeros((len(source.blocks), H.shape[1]), np.int16)
            first = PatternDraft(source, book, H, _first_odds(H), careful=False)
            book, odds = book.scaled(self._correction(self.target.room(first)), source), first.coded[1]
            odds = PatternDraft(source, book, H, odds, careful=True).coded[1]

        def make(x: float) -> Draft:
            # The price of a bit makes small corrections. Past those the steps scale too.
            scale = math.exp(x - min(max(x, -0.4), 0.3))
            priced = book.scaled(scale, source)._replace(price=book.price * math.exp(2 * x))
            return PatternDraft(
                source, priced, H.copy() if scale == 1 else np.zeros_like(H), odds, careful=True
            )

        return tune(make, self.target, stride=0.1, reach=(-1, math.log(COARSEST / self.grain) + 2))

    def _whole(self) -> Draft:
        """The last round, as it would come out on all the blocks."""
        draft, more = self.draft, 1 / self.share - 1
        return Draft(draft.error / self.share, lambda: draft.data + bytes(round(more * len(draft.coded[0]))))

    def _book(self) -> Book:
        """A pattern's error is repeated wherever it is used, so the more it is used the finer its step."""
        steps = 1.1 * self.grain / np.sqrt(self.usage / self.share + 0.01)
        steps = on_ladder(np.maximum(steps, self.W.max(axis=1) / self.most).clip(max=MAX_LEVEL / 2))
        W = np.hstack([flats(self.sample.channels), np.rint(self.W.T / steps).astype(np.int32)])
        steps = np.append(np.full(self.sample.channels, self.grain / SIDE), steps)
        return Book(W, steps, _PRICE * self.grain**2, self.most).scaled(1, self.source)

    def _move_patterns(self, momentum: float) -> None:
        H = self.draft.H[:, self.sample.channels :].astype(np.float32)
        self.usage = np.square(H).sum(axis=0, dtype=np.float64)
        W = refitted(self.W, H, self.sample.blocks.astype(np.float32), self.draft.spare < 0)
        self.W, self.last_W = lifted(np.maximum(W + momentum * (W - self.last_W), 0)), W

    def _steer(self, finest: float, coarsest: float) -> None:
        last = self.grain
        if finest < coarsest:
            self.grain = min(max(last * self._correction(self.room()), finest), coarsest)
        # Patterns keep some of the length that least squares gives them, but drift toward the grain.
        lengths = np.linalg.norm(centred(self.W)[0], axis=1).clip(last / 10)
        scales = self.grain / last * (last / lengths) ** 0.6
        self.W, self.last_W = ((W * scales[:, None]).clip(max=MAX_LEVEL / 2) for W in (self.W, self.last_W))
        self.usage /= scales**2
        scales = np.append(np.ones(self.sample.channels), scales)
        self.H = np.rint(self.draft.H / scales).clip(max=self.most).astype(np.int16)

    def _correction(self, room: float) -> float:
        return math.exp(0.8 * self.target.sense * min(max(room, -0.35), 0.35))


def _first_odds(H: Array) -> Array:
    return np.tile(np.array([-40, -16], np.int8), (*H.shape, 1))
