"""Video files, through PyAV, which is the extra `video`."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
    """The first video stream of a file, as a player shows it."""
    require(f"Reading {path} as a video")
    with _stream(path) as stream:
        # DV, DVDs and many recorders store pixels that are not square.
        shape = (stream.cctx.height, max(round(stream.cctx.width * (stream.sample_aspect_ratio or 1)), 1))
        check_size(shape, path)
        times, rate = _frame_times(stream, path), stream.guessed_rate or Fraction(25)
    clip = Clip(partial(_frames, path, shape), len(times), rate, [path])
    if len(times) < 2 or not times[-1] > 0:
        return clip
    return replace(clip, rate=Fraction((len(times) - 1) / times[-1]).limit_denominator(10**5), times=times)


@contextmanager
def recording(path: Path, shape: Shape, rate: Fraction) -> Iterator[Callable[[Pixels], None]]:
    """A function that adds an RGB frame to a new MP4 file: H.264 in 4:2:0, which every player opens."""
    import av

    # 4:2:0 needs even sides.
    padding = ((0, shape[0] % 2), (0, shape[1] % 2), (0, 0))
    with av.open(path, "w", options={"movflags": "faststart"}) as container:
        options = {"preset": "ultrafast", "crf": "20"}
        stream = container.add_stream("libx264", rate.limit_denominator(10**5), options)
        codec = stream.cctx
        codec.height, codec.width = (side + side % 2 for side in shape)
        codec.pix_fmt, codec.colorspace = "yuv420p", _BT601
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
        with av.open(path) as container:
            # FFmpeg would show a text file as a film of a terminal.
            if not container.streams.video or container.format.name == "tty":
                raise InputError(f"{path} holds no video. Give a video file, or a folder of frames.")
            if container.streams.video[0].cctx is None:
                raise InputError(f"{path} is in a codec that PyAV lacks. Convert it.")
            yield container.streams.video[0]
    except av.FFmpegError as error:
        raise InputError(
            f"{path} cannot be read as a video: {error.strerror}. Convert or replace it."
        ) from None


def _frame_times(stream: Any, path: Path) -> NDArray[np.float64]:
    """Each frame's seconds after the first, or NaN, from the packets: headers often lack these."""
    times, end, is_damaged = array("d"), 0.0, False
    for packet in stream.container.demux():
        if packet.size == 0:
            continue
        time = np.nan if packet.pts is None else packet.pts * float(packet.time_base)
        end = max(end, time + (packet.duration or 0) * float(packet.time_base))
        if packet.stream is stream:
            is_damaged |= packet.is_corrupt
            if not packet.is_discard:  # A trimmed file keeps frames from before its start.
                times.append(time)
    if is_damaged or _ends_early(stream, end, len(times)):
        raise InputError(
            f"{path} is cut short or damaged. Replace it, or save what is left of it as a new file."
        )
    return np.sort(times) - np.min(times, initial=np.inf)


def _ends_early(stream: Any, end: float, count: int) -> bool:
    """Matroska and WebM just stop where they were cut, but their header tells when the last packet ends."""
    container = stream.container
    # A stream has a duration of its own only where the header has none, and FFmpeg guesses from the bit rate.
    if "matroska" not in container.format.name or stream.duration or not (container.duration and count):
        return False
    gap = (end - (container.start_time or 0) / 1e6) / count  # The last frame may not tell its length.
    return bool(container.duration / 1e6 - end > max(0.25, 2 * gap))


def _frames(path: Path, shape: Shape) -> Iterator[Frame]:
    with _stream(path) as stream:
        stream.cctx.thread_type = "AUTO"
        number = 0
        for number, frame in enumerate(stream.container.decode(stream), 1):
            yield Frame(number, partial(_pixels, frame, shape))
        if number == 0:
            raise InputError(f"No frame of {path} can be decoded. Convert or replace it.")


def _pixels(frame: Any, shape: Shape) -> Pixels:
    rgb = frame.to_ndarray(format="rgb24", height=shape[0], width=shape[1])
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        rgb = _upright(rgb, *np.frombuffer(matrix, np.int32)[[0, 1, 3, 4]])
    return np.ascontiguousarray(rgb)


def _upright(rgb: Pixels, a: int, b: int, c: int, d: int) -> Pixels:
    """A phone stores frames turned or mirrored, with a note that (x, y) is shown at (ax + cy, bx + dy)."""
    if abs(b) > abs(a):
        rgb, a, d = rgb.swapaxes(0, 1), c, b
    return rgb[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
