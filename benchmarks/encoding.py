"""`encode` and `decode` beside Pillow's WebP and AVIF, each at the least quality that keeps the same PSNR."""

import math
from bisect import bisect_left
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import nmfx
from benchmarks.harness import DATA, OUT, Quality, Row, Rows, command, kept, measure, once, script
from benchmarks.peers import files

PSNR = 36
FORMATS = {"Pillow's WebP": "webp", "Pillow's AVIF": "avif"}


def judge(source: str, _: object) -> Quality:
    """Of the one file in `OUT`."""
    (path,), original = Path(OUT).iterdir(), Image.open(source)
    decoded = (
        nmfx.decode(path).reconstruction()
        if path.suffix == ".imf"
        else Image.open(path).convert(original.mode)
    )
    error = np.mean((np.asarray(original, float) - np.asarray(decoded)) ** 2)
    return {"PSNR": 10 * math.log10(255**2 / error), "bytes": path.stat().st_size}


def encoder(source: str, suffix: str) -> partial:
    """The search for the quality is not timed, though nmfx's own search is."""
    save = partial(files.convert, source, f"{OUT}/picture.{suffix}")

    def psnr(quality: int) -> float:
        return once(partial(save, quality=quality), partial(judge, source)).quality["PSNR"]

    return partial(save, quality=bisect_left(range(100), PSNR, key=psnr))


def beside_pillow(title: str, ours: partial, peers: dict[str, partial], quality=None) -> Rows:
    name = ours.func.__name__
    for call, job, theirs in (
        (name, ours, peers),
        (
            f"nmfx {name}",
            command(name, *ours.args, **ours.keywords),
            {k: script(v) for k, v in peers.items()},
        ),
    ):
        scores = {peer: measure(other, quality) for peer, other in theirs.items()}
        mine = measure(job, quality)
        yield from (Row(call, title, mine, *pair) for pair in scores.items())


def compare(name: str, source: str) -> Rows:
    title, decoders, png = "{} ({}×{})".format(name, *Image.open(source).size), {}, f"{OUT}/picture.png"
    encoders = {peer: encoder(source, suffix) for peer, suffix in FORMATS.items()}
    ours = partial(nmfx.encode, source, out=f"{OUT}/picture.imf", psnr=PSNR)
    yield from beside_pillow(title, ours, encoders, partial(judge, source))
    ours = partial(nmfx.decode, f"{kept('imf')}/picture.imf", out=png)
    for peer, suffix in FORMATS.items():
        once(encoders[peer])
        decoders[peer] = partial(files.convert, f"{kept(suffix)}/picture.{suffix}", png)
    yield from beside_pillow(f"{title}, to PNG", ours, decoders)


def rows() -> Rows:
    yield from compare("sample photo", str(nmfx.sample("photo", "photo.png")))
    names = [["barbara", "boat"], ["peppers", "cameraman"]]
    tiles = [
        [Image.open(DATA / f"images/{name}.png").convert("L").resize((512, 512)) for name in row]
        for row in names
    ]
    Image.fromarray(np.block([[np.asarray(tile) for tile in row] for row in tiles])).save("four.png")
    yield from compare("four grey test images", "four.png")
