"""Compare a study's tables with a baseline's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from nmfx.errors import InputError

_KEYS = ("approach", "level", "k", "init", "rank", "method")


@dataclass(frozen=True)
class Tolerance:
    absolute: float = 0
    relative: float = 0


# A kind of table is known by its last columns. Round-off differs between BLAS kernels, and both methods
# amplify it, so only what is stable under that is compared: see docs/check.md.
_ITERATIONS, _SIZE = Tolerance(0.25, 0.03), Tolerance(0.01, 0.02)
_SEEDED: dict[str, dict[str, Tolerance]] = {
    "full_std": {"standard_mean": _ITERATIONS, "small_mean": _ITERATIONS, "full_mean": _ITERATIONS},
    "max": {"mean": Tolerance(1e-6, 0.02), "min": Tolerance(1e-6, 0.02)},
    "different": {"standard_mean": Tolerance(0.005), "multiscale_mean": Tolerance(0.005)},
    "snr_db": {"size_kb": _SIZE, "snr_db": Tolerance(0.2)},
}
_RACES = {"faster": ("standard_mean", "multiscale_mean"), "qr_faster": ("random_mean", "qr_mean")}
_SPEEDUP = Tolerance(relative=0.3)


@dataclass
class Comparison:
    """How many values were compared, and a line for each that drifted or is missing. True if none is."""

    compared: int = 0
    drifts: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return not self.drifts


def check(
    results: str | Path, baseline: str | Path, *, speedups: bool = False, tolerance: float = 1
) -> Comparison:
    """Compare what a seed determines: iterations, errors, accuracy, sizes and SNR.

    Parameters
    ----------
    results, baseline : path
        A study's folder, or its `tables` folder. What only `results` has is ignored.
    speedups : bool
        Compare the speed-ups too.
    tolerance : float
        Multiplies every tolerance.
    """
    if not 0 <= tolerance < math.inf:
        raise InputError(f"The tolerance is {tolerance}, but should be a finite number, 0 or more.")
    ours, theirs, comparison = _tables_folder(results), _tables_folder(baseline), Comparison()
    for file in sorted(theirs.glob("*.csv")):
        expected = _read(file)
        tolerances = _tolerances(expected, speedups)
        if not tolerances and expected.columns[-1] not in _RACES:
            continue
        if not (ours / file.name).exists():
            comparison.drifts.append(f"{file.stem}: the table is missing")
            continue
        for drift in _compare(_read(ours / file.name), expected, tolerances, tolerance):
            comparison.compared += 1
            comparison.drifts += [f"{file.stem}: {drift}"] if drift else []
    if comparison and not comparison.compared:
        raise InputError(
            f"{baseline} has no tables to compare with. Give a folder that `nmfx stats` has written."
        )
    return comparison


def _tables_folder(path: str | Path) -> Path:
    if not Path(path).is_dir():
        raise InputError(f"{path} is not a folder. Give a study's folder.")
    return Path(path, "tables") if Path(path, "tables").is_dir() else Path(path)


def _read(file: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(file, dtype=dict.fromkeys(_KEYS, str))
    except ValueError as error:
        raise InputError(f"{file} is not a table: {error}. Write it again with `nmfx stats`.") from None


def _tolerances(table: pd.DataFrame, speedups: bool) -> dict[str, Tolerance]:
    last = table.columns[-1]
    return {"speedup": _SPEEDUP} if speedups and last in _RACES else _SEEDED.get(last, {})


def _compare(
    found: pd.DataFrame, expected: pd.DataFrame, tolerances: dict[str, Tolerance], scale: float
) -> Iterator[str]:
    """For each value of the baseline, what is wrong with ours, or an empty string."""
    keys = [key for key in _KEYS if key in expected]
    rows = {tuple(row.get(key) for key in keys): row for row in found.to_dict("records")}
    for wanted in expected.to_dict("records"):
        cell = " ".join(f"{key}={wanted[key]}" for key in keys)
        row = rows.get(tuple(wanted[key] for key in keys))
        if row is None:
            yield f"{cell} is missing"
            continue
        for column, tolerance in tolerances.items():
            value, target = _value(row, column), _value(wanted, column)
            allowed = scale * (tolerance.absolute + tolerance.relative * abs(target))
            agrees = math.isnan(target) or value == target or abs(value - target) <= allowed
            shown = "missing" if math.isnan(value) else f"{value:.5g}"
            yield "" if agrees else f"{cell} {column} is {shown}, not {target:.5g} ± {allowed:.2g}"


def _value(row: dict, column: str) -> float:
    if column == "speedup":
        slow, fast = _RACES["faster" if "faster" in row else "qr_faster"]
        return _value(row, slow) / (_value(row, fast) or math.nan)
    return float(pd.to_numeric(row.get(column, math.nan), errors="coerce"))
