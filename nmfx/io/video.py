"""Video files, through PyAV, which is the extra `video`."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from nmfx.errors import InputError
from nmfx.io.clips import Clip, Frame, check_size
from nmfx.io.images import Pixels, Shape

_BT601 = 6  # FFmpeg's number for the colour matrix with which it turns RGB into YUV.


def is_available() -> bool:
    return find_spec("av") is not None


def require(job: str) -> None:
    if not is_available():
        raise InputError(f"{job} needs PyAV, the extra `video`. Run: pip install av")


def video_clip(path: Path) -> Clip:
    """The first video stream of a file, upright."""
    require(f"Reading {path} as a video")
    with _stream(path) as stream:
        shape = (stream.height, stream.width)
        check_size(shape, path)
        count, rate = _measure(stream)
    return Clip(partial(_frames, path, shape), count, rate, [path])


@contextmanager
def recording(path: Path, shape: Shape, rate: Fraction) -> Iterator[Callable[[Pixels], None]]:
    """A function that adds an RGB frame to a new MP4 file: H.264 in 4:2:0, which every player opens."""
    import av

    # 4:2:0 needs even sides.
    padding = ((0, shape[0] % 2), (0, shape[1] % 2), (0, 0))
    with av.open(str(path.resolve()), "w", options={"movflags": "faststart"}) as container:
        options = {"preset": "ultrafast", "crf": "20"}
        stream = container.add_stream("libx264", rate.limit_denominator(10**5), options)
        stream.height, stream.width = (side + side % 2 for side in shape)
        stream.pix_fmt = "yuv420p"
        stream.codec_context.colorspace = _BT601
        converter = av.video.reformatter.VideoReformatter()

        def add(pixels: Pixels) -> None:
            even = np.pad(pixels, padding) if np.any(padding) else pixels
            frame = av.VideoFrame.from_numpy_buffer(even, format="rgb24")
            container.mux(stream.encode(converter.reformat(frame, format="yuv420p")))

        yield add
        container.mux(stream.encode())


@contextmanager
def _stream(path: Path) -> Iterator[Any]:
    import av

    try:
        with av.open(str(path.resolve()), metadata_errors="replace") as container:
            # FFmpeg would show a text file as a film of a terminal.
            if not container.streams.video or container.format.name == "tty":
                raise InputError(f"{path} holds no video. Give a video file, or a folder of frames.")
            if container.streams.video[0].codec_context is None:
                raise InputError(f"{path} is in a codec that PyAV lacks. Convert it.")
            yield container.streams.video[0]
    except av.FFmpegError as error:
        raise InputError(
            f"{path} cannot be read as a video: {error.strerror}. Convert or replace it."
        ) from None


def _measure(stream: Any) -> tuple[int, Fraction]:
    """The count and mean rate of the frames, from their packets: headers often lack these, or are wrong."""
    count, first, last = 0, math.inf, -math.inf
    for packet in stream.container.demux(stream):
        if packet.is_corrupt:
            raise InputError(f"{stream.container.name} is cut short or damaged. Convert or replace it.")
        count += packet.size > 0
        if (time := packet.dts if packet.pts is None else packet.pts) is not None:
            first, last = min(first, time), max(last, time)
    if last > first:
        return count, (count - 1) / ((last - first) * stream.time_base)
    return count, stream.guessed_rate or Fraction(25)


def _frames(path: Path, shape: Shape) -> Iterator[Frame]:
    with _stream(path) as stream:
        stream.thread_type = "AUTO"
        number = 0
        for number, frame in enumerate(stream.container.decode(stream), 1):
            yield Frame(number, partial(_pixels, frame, shape))
        if number == 0:
            raise InputError(f"No frame of {path} can be decoded. Convert or replace it.")


def _pixels(frame: Any, shape: Shape) -> Pixels:
    rgb = frame.to_ndarray(format="rgb24", height=shape[0], width=shape[1])
    # A phone stores its frames sideways, with a note of the turn.
    return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90)))
