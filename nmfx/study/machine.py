"""What a timing depends on."""

import hashlib
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

import nmfx

_LIBRARIES = ("numpy", "scipy", "numba", "pillow")


def details() -> dict[str, Any]:
    versions = {"nmfx": nmfx.__version__, "python": platform.python_version()}
    return {
        "versions": versions | {name: version(name) for name in _LIBRARIES},
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": _cpu(),
        "blas": _blas(),
        "blas_threads": 1,
    }


@cache
def label(workers: int) -> str:
    """One line for each stored run. Timings under different labels are not alike."""
    host = hashlib.sha256(platform.node().encode()).hexdigest()[:6]
    return f"{_cpu()} (host {host}), {_blas()}, {workers} at a time"


def _cpu() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


def _blas() -> str:
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    names = {f"{pool['internal_api']} {pool.get('architecture') or ''}".strip() for pool in pools}
    return " + ".join(sorted(names)) or "system BLAS"
