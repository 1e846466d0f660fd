"""The solvers by name. A new one is a file with a function from a Problem to a Solver, and a line here."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from nmfx.factor.loop import Array, Converged, Solver, StopRule
from nmfx.factor.problem import Problem
from nmfx.factor.recipes_paper import paper_als
from nmfx.factor.settled import Settled
from nmfx.factor.spectral import SpectralError
from nmfx.factor.starts import PAPER_STARTS, Start


def _imported(name: str) -> Callable[..., Solver]:
    """The maker of a solver, imported when it is called: most need numba, which is slow to load."""
    return lambda *args: resolve_name(f"nmfx.factor.{name}")(*args)


class Method(NamedTuple):
    """A solver and its defaults. `tidy` says whether its components are then scaled and ordered."""

    make: Callable[[Problem], Solver]
    max_iter: int = 500
    tol: float | None = None
    stop: Callable[..., StopRule] = Settled
    starts: tuple[str, ...] = ("auto", "nndsvd", "random", "QRColPivot")
    tidy: bool = True


# By loss, then by name.
SOLVERS = {
    "frobenius": {
        "auto": Method(_imported("recipes_hals:warmed_hals")),
        "hals": Method(_imported("recipes_hals:plain_hals")),
        "als": Method(paper_als, 25, 0.01, stop=Converged, starts=("auto", *PAPER_STARTS), tidy=False),
    },
    "kl": {
        "auto": Method(_imported("recipes_kl:warmed_kl")),
        "mu": Method(_imported("recipes_kl:plain_kl")),
    },
}

# A study monitors every solver by the paper's spectral error. A may be bytes; the error holds it as float64.
STUDY_SOLVERS: dict[str, Callable[[Array, Start, SpectralError], Solver]] = {
    "als": _imported("als:ALS"),
    "hals": _imported("hals:SpectralHALS"),
}
