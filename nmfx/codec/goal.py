"""What the user asks of a file, and the searches that meet it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from nmfx.errors import InputError

_RANGES = {
    "snr": (0, 120),
    "psnr": (0, 120),
    "size": (1, 2**30),
    "max_loss": (0.001, 60),
    "symbols": (2, 2**24),
}


@dataclass(frozen=True, kw_only=True)
class Goal:
    """At most one of `snr`, `psnr`, `size` and `max_loss`; `symbols` goes with any. See `nmfx.encode`."""

    snr: float | None = None
    psnr: float | None = None
    size: int | None = None
    max_loss: float | None = None
    symbols: int | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise InputError(f"{_option(name)} must be from {least} to {most:,}, not {value}.")
        if len(self.asked) > 1:
            raise InputError(f"{' and '.join(self.asked)} do not go together. Give one of them.")

    @property
    def asked(self) -> list[str]:
        return [_option(name) for name in _RANGES if name != "symbols" and getattr(self, name) is not None]

    def largest(self, limit: int) -> int:
        """The largest integer that a factor may hold, where the format allows `limit`."""
        return min(limit, self.symbols - 1) if self.symbols else limit

    def target(self, energy: float, peak_energy: float | None, real_error: Callable[[], float]) -> "Target":
        """`energy` is the input's sum of squares, and `peak_energy` that sum if all were at the peak."""
        if self.size is not None:
            return AtMostBytes(self.size, energy)
        if self.snr is not None:
            return AtMostError(energy * 10 ** (-self.snr / 10), energy)
        if self.psnr is not None:
            if peak_energy is None:
                raise InputError("--psnr is for pictures, whose peak is 255. Give --snr.")
            return AtMostError(peak_energy * 10 ** (-self.psnr / 10), energy)
        # A factorization that is exact to round-off would otherwise allow no error at all.
        error = max(real_error(), 1e-10 * energy)
        return AtMostError(error * 10 ** ((self.max_loss or 1) / 10), energy)


def decibels(energy: float, error: float) -> float:
    if not error or not energy:
        return -math.inf if error else math.inf
    return 10 * math.log10(energy / error)


class Draft:
    """A file that could be written. Its bytes are made only if they are asked for."""

    def __init__(self, error: float, write: Callable[[], bytes]) -> None:
        self.error, self._write = error, write

    @cached_property
    def data(self) -> bytes:
        return self._write()


@dataclass(frozen=True)
class Target(ABC):
    """A limit on one of a file's squared error and size. The other is to be made small."""

    limit: float
    energy: float
    sense = 1  # Whether coarser steps add to what is limited (1) or take from it (−1).

    @abstractmethod
    def spent(self, draft: Draft) -> float:
        """The quantity that is limited."""

    @abstractmethod
    def cost(self, draft: Draft, price: float = 0) -> float:
        """The other quantity; with a `price` (squared error for a bit), what it would be at the limit."""

    @abstractmethod
    def refusal(self, nearest: Draft, constraints: str) -> InputError: ...

    def met(self, draft: Draft) -> bool:
        return self.spent(draft) <= self.limit

    def room(self, draft: Draft) -> float:
        """The logarithm of limit / spent: at least 0 if the target is met."""
        return math.log(max(self.limit, 1e-300)) - math.log(max(self.spent(draft), 1e-300))

    def rating(self, draft: Draft) -> tuple[float, ...]:
        """Lower is better: how far the target is missed, then the cost, then what is spent."""
        return (0, self.cost(draft), self.spent(draft)) if self.met(draft) else (1, self.spent(draft))

    def choose(self, drafts: Iterable[Draft], rank: int | None, symbols: int | None) -> bytes:
        """The best of `drafts`, or a refusal that says how near they came."""
        best = min(drafts, key=self.rating)
        if self.met(best):
            return best.data
        ranks = "the ranks that were tried" if rank is None else f"rank {rank}"
        raise self.refusal(best, ranks if symbols is None else f"{ranks} with {symbols} symbols")


class AtMostError(Target):
    def spent(self, draft: Draft) -> float:
        return draft.error

    def cost(self, draft: Draft, price: float = 0) -> float:
        return len(draft.data) + ((draft.error - self.limit) / (8 * price) if price else 0)

    def refusal(self, nearest: Draft, constraints: str) -> InputError:
        wanted, best = decibels(self.energy, self.limit), decibels(self.energy, nearest.error)
        return InputError(
            f"An SNR of {wanted:.2f} dB is out of reach: the best for {constraints} is "
            f"{math.floor(100 * best) / 100:.2f} dB. Ask for less, or allow a higher rank or more symbols."
        )


@dataclass(frozen=True)
class AtMostBytes(Target):
    sense = -1

    def spent(self, draft: Draft) -> float:
        return len(draft.data)

    def cost(self, draft: Draft, price: float = 0) -> float:
        return draft.error + 8 * price * (len(draft.data) - self.limit)

    def refusal(self, nearest: Draft, constraints: str) -> InputError:
        return InputError(
            f"{self.limit:,.0f} bytes are too few: the smallest file for {constraints} takes "
            f"{len(nearest.data):,}. Allow more, or lower the rank."
        )


def tune(
    make: Callable[[float], Draft], target: Target, *, stride: float, reach: tuple[float, float]
) -> Draft:
    """The draft that only just meets `target`, or else the one that comes nearest.

    `make` takes the logarithm of a coarseness, which is sought from 0 within `reach`: in strides that
    double until the target's edge is passed, then by interpolation.
    """
    sides: dict[bool, tuple[float, float, Draft]] = {}
    drafts, x = [], min(max(0, reach[0]), reach[1])
    for _ in range(24):
        drafts.append(draft := make(x))
        room = target.room(draft)
        sides[target.met(draft)] = x, room, draft
        if target.met(draft) and (room < 5e-4 or (draft.error == 0 and target.sense < 0)):
            break
        if len(sides) == 2:
            (good, spare, _), (bad, short, _) = sides[True], sides[False]
            if abs(good - bad) < 2e-3:
                break
            x = good + (bad - good) * min(max((spare - 2e-4) / (spare - short), 0.15), 0.85)
            continue
        last, x = x, min(max(x + math.copysign(stride, room) * target.sense, reach[0]), reach[1])
        stride *= 2
        if x == last:
            break
    return sides[True][2] if True in sides else min(drafts, key=target.spent)


def best_rank(
    rate: Callable[[int], tuple[float, ...]], start: int, least: int, most: int, *, ratios: list[float]
) -> int:
    """The rank that `rate` puts lowest, found by stepping up or down by each ratio while that helps."""
    rate, best = cache(rate), min(max(start, least), most)
    for ratio in ratios:
        began, rating = best, rate(best)
        for factor, whole in ((ratio, math.ceil), (1 / ratio, math.floor)):
            while rate(rank := min(max(whole((best or 0.5) * factor), least), most)) < rating:
                best, rating = rank, rate(rank)
            if best != began:
                break
    return best


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
