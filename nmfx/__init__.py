"""Fast nonnegative matrix factorization: replicate two papers, or use it on your own files."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that `nmfx --help` loads nothing heavy.
_HOMES = {
    "InputError": "errors",
    "Fit": "factor.loop",
    "factorize": "factor.factorize",
    "NMF": "api.estimator",
    "load_fit": "api.fits",
    "save_fit": "api.fits",
    "factorize_file": "api.factorize",
    "encode": "api.codec",
    "decode": "api.codec",
    "train": "api.recognition",
    "predict": "api.recognition",
    "eigenfaces": "api.eigenfaces",
    "background": "api.background",
    "topics": "api.topics",
    "recommend": "api.recommend",
    "label_documents": "api.topics",
    "load_recommender": "api.recommend",
    "foreground_masks": "api.background",
    "load_model": "apps.recognizer",
    "sample": "api.samples",
    "best_of": "factor.restarts",
    "choose_rank": "factor.rank",
    "project": "factor.project",
    "check": "report.drift",
    "fetch": "api.fetch",
    "init": "api.init",
    "Study": "api.study",
    "replicate": "api.study",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nmfx' has no attribute {name!r}")
    return getattr(import_module(f"nmfx.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
