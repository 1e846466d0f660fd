"""The experiments. Each has a section of the config under its name, and plans its cells from that."""

from collections.abc import Callable, Iterable

from nmfx.study import classify, compress, sweep
from nmfx.study.cell import Cell
from nmfx.study.config import Config
from nmfx.study.ingest import Inputs

EXPERIMENTS: dict[str, Callable[[Config, Inputs], Iterable[Cell]]] = {
    "sweep": sweep.plan,
    "classify": classify.plan,
    "compress": compress.plan,
}
Plan = dict[str, list[Cell]]


def configured(config: Config) -> list[str]:
    return [name for name in EXPERIMENTS if getattr(config, name)]


def plan(config: Config, inputs: Inputs, names: Iterable[str]) -> Plan:
    return {name: list(EXPERIMENTS[name](config, inputs)) for name in names}
