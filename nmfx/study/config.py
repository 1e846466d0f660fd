"""What a study's YAML file may say. docs/config.md is the reference."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from nmfx.errors import suggest
from nmfx.factor.imf import METHODS
from nmfx.factor.solvers import STUDY_SOLVERS
from nmfx.factor.starts import PAPER_STARTS

PROTOCOLS = ("stopStandard", "stopConverged", "errors")
SAMPLE = "sample:"


def _not_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


def _as_text(value: Any) -> Any:
    """YAML reads a name such as 2024 or 2024-05-01 as a number or a date."""
    return value if isinstance(value, bool | list | dict | None) else str(value)


def _as_list(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _as_words(value: Any) -> Any:
    return re.split(r"\s*[,;]\s*|\s+", value.strip()) if isinstance(value, str) else _as_list(value)


def _as_size(value: Any) -> Any:
    sides = re.split(r"\s*[xX×,]\s*", value.strip()) if isinstance(value, str) else _as_list(value)
    if len(sides) != 2:
        raise ValueError("Input should be a height and a width, such as [120, 160] or 120x160")
    return sides


def _count_or_names(value: Any) -> str:
    is_count = isinstance(value, int | float) or (
        isinstance(value, str) and re.fullmatch("[1-9][0-9]*", value)
    )
    return "[count]" if is_count else "[names]"


def _distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _distinct_names(named: dict[str, Any]) -> dict[str, Any]:
    if len({name.casefold() for name in named}) < len(named):
        raise ValueError("Names should differ by more than their case, as they become file names")
    return named


def _whole(least: int, most: int) -> Any:
    return Annotated[int, Field(ge=least, le=most), BeforeValidator(_not_bool)]


def _one_of(choices: Iterable[str]) -> Any:
    """A name from `choices`, typed in any case."""
    by_folded = {choice.casefold(): choice for choice in choices}

    def canonical(name: str) -> str:
        if name.casefold() not in by_folded:
            raise ValueError(f"{name!r} is not known. {suggest(name, by_folded.values())}")
        return by_folded[name.casefold()]

    return Annotated[str, AfterValidator(canonical), Field(json_schema_extra={"enum": [*by_folded.values()]})]


def _several(item: Any, *, distinct: bool = True) -> Any:
    """A list, which may be typed as one value or as `10, 20`."""
    parse = BeforeValidator(_as_words, json_schema_input_type=list[item] | item)
    return Annotated[list[item], Field(min_length=1), parse, AfterValidator(_distinct if distinct else list)]


Text = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]
Name = Annotated[str, Field(min_length=1, max_length=60), BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(_as_list, json_schema_input_type=list[str] | str)]
Fraction = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_not_bool)]
Tolerance = Annotated[float, Field(ge=0, lt=1), BeforeValidator(_not_bool)]
Count: Any = _whole(1, 10**6)
Seed: Any = _whole(0, 2**64 - 1)
Ranks: Any = _several(_whole(1, 4096))
Levels: Any = _several(_whole(1, 16))
Trials: Any = _whole(1, 30)
Size = Annotated[tuple[Count, Count], BeforeValidator(_as_size, json_schema_input_type=list[int] | str)]
Classes: Any = Annotated[
    Annotated[Count, Tag("[count]")] | Annotated[Texts, Field(min_length=1), Tag("[names]")],
    Discriminator(_count_or_names),
]
Solvers: Any = _several(_one_of(STUDY_SOLVERS))
Inits: Any = _several(_one_of(PAPER_STARTS))
Protocols: Any = _several(_one_of(PROTOCOLS))
Methods: Any = _several(_one_of([*METHODS, "codec"]))
Probabilities: Any = _several(Annotated[float, Field(gt=0, le=1), BeforeValidator(_not_bool)], distinct=False)
AccuracyTest: Any = _one_of(["wilcoxon", "t"])
Origin: Any = _one_of(["own", "paper", "stand-in"])
Alternative: Any = _one_of(["two-sided", "one-sided"])


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Dataset(Section):
    source: Text
    """A folder of class folders."""
    ranks: Ranks
    """The values of k."""
    size: Size | None = None
    """Height and width to resize to. Without it, all the images must have one size."""
    classes: Classes | None = None
    """The first N classes, or a list of their names. Without it, all."""
    per_class: Count | None = None
    """The first N images of each class. Without it, all."""
    exclude: Texts = []
    """Patterns of file names to leave out."""
    accuracy_test: AccuracyTest = "wilcoxon"
    """The test that compares accuracies."""
    origin: Origin = "own"
    """The paper's images, or a stand-in for them, are reported beside the published tables."""


class Method(Section):
    solvers: Solvers = ["als"]
    """als is the paper's solver."""
    levels: Levels = [2, 3]
    """How many times 2×2 pixels are averaged."""
    inits: Inits = list(PAPER_STARTS)
    """How W starts."""
    max_iter: Count = 25
    """The cap on the iterations of each phase."""
    tol: Tolerance = 0.01
    """The relative change of the error that counts as converged."""


class Sweep(Section):
    protocols: Protocols = list(PROTOCOLS)
    """The paper's experiments."""
    runs: Count = 100
    """Random starts for each class. The QR start runs once a class."""


class Classify(Section):
    runs: Count = 100
    """Random splits."""
    test_fraction: Fraction = 0.25
    """The share of each class that is held out."""


class Compress(Section):
    images: Annotated[dict[Name, Text], Field(min_length=1), AfterValidator(_distinct_names)]
    """A name and a file for each picture."""
    ranks: Ranks = list(range(10, 61, 5))
    """The values of R."""
    runs: Count = 50
    """Random starts."""
    iterations: Count = 500
    """Iterations of each run."""
    methods: Methods = list(METHODS)
    """The IMF variants, and nmf, their baseline. Add codec for the .imf file beside JPEG, WebP and AVIF."""
    probabilities: Probabilities = [0.9, 0.8, 0.7]
    """The chances of rounding up, in the order that the quantizer tries them."""
    trials: Trials = 2
    """Draws at each probability."""


class Stats(Section):
    alpha: Fraction = 0.05
    """The significance level."""
    alternative: Alternative = "two-sided"
    """One-sided asks whether multiscale or QR is faster, and whether multiscale is less accurate."""
    margin: Fraction = 0.01
    """The loss of accuracy that the claims count as none: 0.01 is one percentage point."""


class Config(Section):
    """A study. A section that is left out is not run."""

    seed: Seed = 0
    """Every run's seed is made from this and the run's identity."""
    datasets: Annotated[dict[Name, Dataset], AfterValidator(_distinct_names)] = {}
    method: Method = Method()
    sweep: Sweep | None = None
    classify: Classify | None = None
    compress: Compress | None = None
    stats: Stats = Stats()

    def uses_samples(self) -> bool:
        pictures = self.compress.images.values() if self.compress else ()
        return any(
            source.startswith(SAMPLE) for source in (*pictures, *(d.source for d in self.datasets.values()))
        )

    @model_validator(mode="before")
    @classmethod
    def _empty_sections_take_defaults(cls, content: dict[str, Any]) -> dict[str, Any]:
        empty = [key for key in ("method", "sweep", "classify", "stats") if content.get(key, {}) is None]
        return content | {key: {} for key in empty}

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not self.datasets and (self.sweep or self.classify or not self.compress):
            raise ValueError("There are no `datasets`. Add one, or let `nmfx init FOLDER` write a config")
        return self
