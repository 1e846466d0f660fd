"""A clip as a stream of masks, in memory that does not grow with its length.

A scout reads ahead and keeps evenly spaced samples of the window around the present frame. Every half
window, the scene is learned afresh from them.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import TypeVar

from nmfx.apps.checks import check_up_to
from nmfx.apps.scene import Method, Scene, robust_fitting, svd_fitting
from nmfx.errors import InputError
from nmfx.factor.checks import checked_choice, checked_count
from nmfx.io.clips import Clip, Frame
from nmfx.io.images import Pixels

SAMPLES = 40

# Each method, and its rank unless another is asked for.
METHODS: dict[str, tuple[Method, int]] = {"robust": (robust_fitting, 3), "svd": (svd_fitting, 1)}

Result = TypeVar("Result")


@dataclass
class Settings:
    method: str = "robust"
    rank: int | None = None
    threshold: float = 12
    window: int = 600
    seed: int = 0

    def __post_init__(self) -> None:
        self.method = checked_choice(self.method, "method", METHODS)
        if self.rank is not None:
            check_up_to(self.rank, "The rank", SAMPLES - 1)
        checked_count(self.window, "The number of frames in a window", least=SAMPLES)
        if not 0 < self.threshold < 255:
            raise InputError(f"The threshold must be between 0 and 255 grey levels, not {self.threshold}.")


def with_scenes(clip: Clip, settings: Settings, pool: Executor) -> Iterator[tuple[Frame, Scene]]:
    """Each frame of the clip, and the scene that it belongs to."""
    method, usual_rank = METHODS[settings.method]
    step = math.ceil(min(clip.count, settings.window) / SAMPLES)
    hop = step * SAMPLES // 2
    scout = islice(clip.frames(), 0, None, step)
    samples: deque[Pixels] = deque(maxlen=SAMPLES)
    # The window of a hop reaches a quarter of its length to either side, but stays inside the clip.
    advances = chain([SAMPLES, SAMPLES // 4], repeat(SAMPLES // 2))
    for index, frame in enumerate(clip.frames()):
        if index % hop == 0 and (loads := [pool.submit(f.load) for f in islice(scout, next(advances))]):
            samples.extend(load.result() for load in loads)
            rank = settings.rank or usual_rank
            scene = Scene(
                samples, method, rank=rank, threshold=settings.threshold, seed=settings.seed, pool=pool
            )
        yield frame, scene


def in_order(jobs: Iterable[Callable[[], Result]], pool: Executor, ahead: int) -> Iterator[Result]:
    """The results of `jobs`. Unlike `pool.map`, this starts only a few jobs `ahead` of their use."""
    running: deque[Future[Result]] = deque()
    for job in jobs:
        running.append(pool.submit(job))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
