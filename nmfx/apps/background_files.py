"""The files of `nmfx background`."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nmfx.apps.masks import on_black
from nmfx.apps.scene import Scene
from nmfx.io import video
from nmfx.io.clips import Clip, Frame
from nmfx.io.colour import write_png
from nmfx.io.csv_file import write_csv
from nmfx.io.images import Pixels

_NUMBERED = "[0-9]" * 6 + ".png"
FILES = ("background.png", "frames.csv", "foreground.mp4", f"masks/{_NUMBERED}", f"foreground/{_NUMBERED}")
MAX_FRAMES = 999_999  # As many as six digits can number.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Separated:
    source: str | int
    scene: Scene
    share: float
    cut_out: Pixels | None


class Output:
    """The files of one run. `separate` runs on any thread; `finish` takes its results in order."""

    def __init__(self, folder: Path, kind: str, clip: Clip) -> None:
        self._folder, self._kind, self._clip = folder, kind, clip
        self.picture: Pixels | None = None
        self.count = 0
        self._said = time.monotonic()

    def separate(self, number: int, frame: Frame, scene: Scene) -> _Separated:
        pixels = frame.load()
        mask = scene.mask(pixels)
        alpha = mask * np.uint8(255)
        write_png(self._folder / _mask_name(number), alpha)
        cut_out = None if self._kind == "none" else on_black(pixels, mask)
        if cut_out is not None and self._kind == "frames":
            write_png(self._folder / f"foreground/{number:06}.png", np.dstack([cut_out, alpha]))
            cut_out = None
        return _Separated(frame.name, scene, np.count_nonzero(mask) / mask.size, cut_out)

    def finish(self, results: Iterator[_Separated]) -> None:
        write_csv(self._folder / "frames.csv", ["mask", "source", "foreground"], self._rows(results))
        write_png(self._folder / "background.png", np.asarray(self.picture))

    def _rows(self, results: Iterator[_Separated]) -> Iterator[list[object]]:
        """The rows of frames.csv. On the way, record the video and keep the middle frame's background."""
        with ExitStack() as stack:
            record: Callable[[Pixels], None] | None = None
            for self.count, result in enumerate(results, 1):
                if result.cut_out is not None:
                    path, shape = self._folder / "foreground.mp4", result.cut_out.shape[:2]
                    record = record or stack.enter_context(video.recording(path, shape, self._clip.rate))
                    record(result.cut_out)
                if self.count in (1, self._clip.count // 2):
                    self.picture = result.scene.picture()
                self._say_progress()
                yield [_mask_name(self.count), result.source, result.share]

    def _say_progress(self) -> None:
        if time.monotonic() > self._said + 10:
            self._said = time.monotonic()
            log.info("Frame %d of %d", self.count, self._clip.count)


def _mask_name(number: int) -> str:
    return f"masks/{number:06}.png"
