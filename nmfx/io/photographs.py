"""The CC0 and public-domain photographs in scikit-image's wheel, from which every sample is made."""

from importlib.util import find_spec
from pathlib import Path

PHOTOGRAPHS = {
    "astronaut": "astronaut.png",
    "brick": "brick.png",
    "camera": "camera.png",
    "cat": "chelsea.png",
    "coffee": "coffee.png",
    "grass": "grass.png",
    "gravel": "gravel.png",
    "retina": "retina.jpg",
    "rocket": "rocket.jpg",
}


def photograph(name: str) -> Path:
    # Finding the package without importing it saves the time that its import takes.
    spec = find_spec("skimage")
    assert spec is not None
    assert spec.origin is not None
    return Path(spec.origin).parent / "data" / PHOTOGRAPHS[name]
