"""A sample matrix, made up: the spectra of mixtures of four substances."""

from pathlib import Path

import numpy as np

from nmfx.io.csv_file import write_csv

# Each substance absorbs in a few bands: their centres and widths, in nanometres.
_BANDS = ([(430, 14), (660, 12)], [(480, 22)], [(545, 12), (580, 10)], [(620, 20), (720, 25)])
_MIXTURES = 40


def write_matrix(path: Path) -> None:
    """A row for each wavelength and a column for each mixture, with a little noise."""
    rng, nm = np.random.default_rng(0), np.arange(400, 760, 4)
    W = np.array([sum(np.exp(-(((nm - at) / width) ** 2) / 2) for at, width in bands) for bands in _BANDS]).T
    H = 10 * rng.dirichlet(np.full(len(_BANDS), 0.5), _MIXTURES).T
    A = np.abs(W @ H + rng.normal(0, 0.08, (len(nm), _MIXTURES))).round(2)
    header = ["wavelength", *(f"mix{number}" for number in range(1, _MIXTURES + 1))]
    write_csv(path, header, ([f"{at} nm", *row] for at, row in zip(nm, A.tolist(), strict=True)))
