"""The size of a picture at a given SNR: as an .imf file, and under the usual image codecs."""

from bisect import bisect_left
from functools import cache
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from nmfx.errors import InputError
from nmfx.factor.loop import Array

IMAGE_CODECS: dict[str, dict[str, Any]] = {
    "jpeg": {"optimize": True},
    "webp": {"method": 6},
    "avif": {"speed": 4},
}
CODECS = ("codec", *IMAGE_CODECS)

# A file, and the picture that it decodes to.
Coded = tuple[bytes, Array]


def snr(V: Array, approximation: Array) -> float:
    """10 log10(ΣV² / Σ(V − Ṽ)²). A black picture has none."""
    V = V.astype(np.float64)
    signal, noise = np.square(V).sum(), np.square(V - approximation).sum()
    with np.errstate(divide="ignore"):
        return float(10 * np.log10(signal / noise)) if signal else float("nan")


def as_imf(picture: Array, decibels: float, rank: int, seed: int) -> Coded | None:
    """None if the rank cannot reach that SNR."""
    from nmfx.codec.goal import Goal
    from nmfx.codec.pictures import decode_picture, encode_picture

    try:
        content = encode_picture(picture, Goal(snr=decibels), rank=rank, seed=seed)
    except InputError:
        return None
    return content, decode_picture(content)


def as_image(picture: Array, decibels: float, codec: str, **options: Any) -> Coded | None:
    """At the least quality that reaches that SNR, or None if none does."""
    image = Image.fromarray(picture)

    @cache
    def at(quality: int) -> Coded:
        image.save(stream := BytesIO(), codec, quality=quality, **IMAGE_CODECS[codec], **options)
        return stream.getvalue(), np.asarray(Image.open(stream).convert(image.mode))

    quality = bisect_left(range(101), True, key=lambda quality: snr(picture, at(quality)[1]) >= decibels)
    return at(quality) if quality <= 100 else None
