"""A claim, and the rule that turns the cases which agree with it into a verdict."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from nmfx.report.results import Results, select
from nmfx.report.table import Table

REPLICATED, PARTLY, NOT_REPLICATED = "replicated", "partly", "not replicated"
TOO_FEW, NOT_TESTED = "too few runs to say", "not tested"

# The share of cases that must agree with a claim made of all cases, and with one made of most.
ALL, MOST = 0.9, 2 / 3
_SOME = 1 / 3
LEAST_RUNS = 5


@dataclass(frozen=True)
class Finding:
    verdict: str
    evidence: str


@dataclass(frozen=True)
class Claim:
    number: int
    experiment: str
    statement: str
    paper: str
    rule: str
    judge: Callable[[Results, list[Table]], Finding]

    def assess(self, results: Results, tables: list[Table]) -> Finding:
        """The judge's finding, unless cells that could overturn it have hardly been run."""
        finding, plan = self.judge(results, tables), getattr(results, self.experiment).plan
        if finding.verdict == NOT_TESTED:
            return finding
        if self.experiment == "compress":
            plan, least = plan[plan["method"] != "codec"], LEAST_RUNS
        else:
            plan = select(plan, solver="als")
            least = plan["planned"].clip(upper=LEAST_RUNS)  # A QR start is run once.
        if short := int((plan["stored"] < least).sum()):
            lack = f"{short} of the {len(plan)} cells of {self.experiment} have too few runs."
            return Finding(TOO_FEW, f"{lack} So far: {finding.evidence}")
        return finding


def untested(needs: str) -> Finding:
    return Finding(NOT_TESTED, f"It needs stored runs of {needs}.")


def count(cases: Iterable[bool | None], needed: float, what: str, more: str = "") -> Finding:
    """Judge by the share of `cases` that agree. A case is None where it has too few runs to tell."""
    listed = list(cases)
    decided = [bool(case) for case in listed if case is not None]
    open_ = len(listed) - len(decided)
    undecided = f", and {open_} have too few runs to tell" if open_ else ""
    evidence = f"{sum(decided)} of {len(listed)} {what}{undecided}. {more}".strip()
    if open_ > len(decided) or not decided:
        return Finding(TOO_FEW, evidence)
    share = sum(decided) / len(decided)
    return Finding(REPLICATED if share >= needed else PARTLY if share >= _SOME else NOT_REPLICATED, evidence)


def rule(case: str, needed: float) -> str:
    share = "90%" if needed == ALL else "two thirds"
    return f"{case} Replicated if {share} of the cases agree, partly if a third do."


def span(values: Iterable[float], format_: str) -> str:
    """ "1.2 to 3.4", ignoring NaN."""
    known = [value for value in values if value == value]
    return f"{min(known):{format_}} to {max(known):{format_}}" if known else "unknown"
