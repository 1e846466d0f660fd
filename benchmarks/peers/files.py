"""Plain scripts around Pillow and pandas."""

from pathlib import Path

import numpy as np
from PIL import Image


def convert(source: str, out: str, **options: int) -> None:
    Image.open(source).save(out, **options)


def ingest(folder: str, shape: tuple[int, int], out: str) -> None:
    for label in filter(Path.is_dir, Path(folder).iterdir()):
        images = [Image.open(path).convert("L").resize(shape[::-1]) for path in sorted(label.iterdir())]
        np.save(f"{out}/{label.name}.npy", np.column_stack([np.ravel(image, "F") for image in images]))


def check(results: str, baseline: str) -> None:
    import pandas as pd

    for path in Path(baseline, "tables").glob("*.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(Path(results, "tables", path.name)), pd.read_csv(path))
