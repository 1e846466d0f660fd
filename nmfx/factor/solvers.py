"""The solvers that a study can name. Each is monitored there by the paper's spectral error."""

from collections.abc import Callable

from nmfx.factor.als import ALS
from nmfx.factor.loop import Array, Solver
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import Start

STUDY_SOLVERS: dict[str, Callable[[Array, Start, SpectralError], Solver]] = {"als": ALS}
