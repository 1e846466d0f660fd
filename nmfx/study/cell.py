"""A cell is one setting of an experiment, to be run some number of times."""

import hashlib
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from nmfx.factor.loop import Array
from nmfx.study.shelf import Matrix

Row = dict[str, Any]


@dataclass(frozen=True)
class Measured:
    """What one run gave. A row's single values go to the runs' CSV file; its lists stay in the journal."""

    rows: list[Row]
    factors: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Cell(ABC):
    # Raise an experiment's VERSION with any change to its numbers, so that no old run is reused.
    VERSION: ClassVar[int]
    EXPERIMENT: ClassVar[str]

    seed: int
    inputs: tuple[Matrix, ...]
    runs: int
    # For one task: the stored record of the same run at another level, whose standard approach is the same.
    twin: Row | None = field(default=None, compare=False, repr=False)

    @abstractmethod
    def labels(self) -> Row:
        """The columns that name this cell in the runs' CSV file."""

    @abstractmethod
    def settings(self) -> Row:
        """All else that its numbers depend on, besides the seed and the inputs."""

    @abstractmethod
    def measure(self, run: int) -> Measured: ...

    @abstractmethod
    def work(self) -> float:
        """A run's time, in units that are alike within an experiment."""

    @abstractmethod
    def memory(self) -> int:
        """About how many bytes a worker needs for a run."""

    def identity(self) -> Row:
        inputs = [[matrix.name, matrix.digest, *matrix.shape] for matrix in self.inputs]
        shared = {"experiment": self.EXPERIMENT, "version": self.VERSION, "seed": self.seed, "inputs": inputs}
        return shared | self.labels() | self.settings()

    @cached_property
    def key(self) -> str:
        """Runs are stored under this, so they are found again only if nothing that matters has changed."""
        return f"{self.EXPERIMENT}-{digest(self.identity())[:20]}"

    def family(self) -> str:
        """The same for cells that differ only in their level."""
        return digest(self.identity() | {"level": None})

    def rng(self, *identity: object) -> np.random.Generator:
        """Random numbers that depend on the study's seed and `identity`, and on nothing else."""
        return np.random.default_rng(int(digest([self.seed, self.EXPERIMENT, *identity]), 16))


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
