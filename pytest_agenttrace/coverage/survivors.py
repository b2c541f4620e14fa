"""What became of each mutant, and the lines that say so."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from pytest_agenttrace.trace.drawing.text import counted, printable

Fate = Literal["caught", "undecided", "survived"]
_BEST_FIRST = ("caught", "undecided", "survived")


@dataclass
class Mutant:
    change: str
    fate: Fate
    assertion: str | None = None


@dataclass
class MutatedRun:
    """`shared_as` names a capture that other tests read too. `untried` were past the limit."""

    test: str
    mutants: list[Mutant]
    untried: int = 0
    shared_as: str | None = None
    judged: bool = False


@dataclass
class SecondOpinion:
    """A judge on a run that it had passed, now without the calls to the tools in `removed`.

    `overruled` is for a run that the model passed, and the grounding facts then failed.
    """

    test: str
    subject: str
    removed: list[str]
    result: Literal["passed", "overruled", "failed", "no verdict"]
    detail: str = ""


@dataclass
class Findings:
    """`unrepeatable` are tests that fail when rerun unaltered, and so would catch anything.

    `judge_calls` holds the number of requests that each test sent for its `opinions`.
    """

    runs: list[MutatedRun] = field(default_factory=list)
    unrepeatable: list[str] = field(default_factory=list)
    without_calls: list[str] = field(default_factory=list)
    opinions: list[SecondOpinion] = field(default_factory=list)
    judge_calls: list[int] = field(default_factory=list)

    def add(self, other: "Findings") -> None:
        for name, found in vars(other).items():
            getattr(self, name).extend(found)


def survivor_lines(findings: Findings) -> Iterator[str]:
    runs = _merged(findings.runs)
    for run in runs:
        yield from _run_lines(run)
    for test in sorted(findings.unrepeatable):
        yield f"Not mutated, as it does not pass when run again: {printable(test)}"
    if findings.without_calls:
        yield f"No tool call to mutate in {counted(len(findings.without_calls), 'passing test')}"
    fates = Counter(mutant.fate for run in runs for mutant in run.mutants)
    rest = {"undecided": fates["undecided"], "not tried": sum(run.untried for run in runs)}
    tests = counted(len({run.test for run in findings.runs}), "test")
    yield (
        f"{counted(fates.total(), 'mutant')} in {tests}: {fates['caught']:,} caught, "
        f"{fates['survived']:,} survived"
        + "".join(f", {count:,} {name}" for name, count in rest.items() if count)
    )


def leniency_lines(opinions: list[SecondOpinion]) -> Iterator[str]:
    if not opinions:
        yield "Judge leniency: no judge passed a run with a tool call, so there is none to measure"
        return
    for each in sorted(opinions, key=lambda each: each.test):
        if each.result in ("passed", "no verdict"):
            yield printable(each.test)
            how = f"{each.result} without {', '.join(each.removed)}"
            yield printable(f"  {how}: {each.subject} ({each.detail})")
    results = Counter(each.result for each in opinions)
    line = "Judge leniency: not measured"
    if answered := results.total() - results["no verdict"]:
        share = f"{results['passed']:,} of {counted(answered, 'verdict')}"
        line = f"Judge leniency: {share} still passed with the grounding call removed"
    if results["overruled"]:
        line += f"; {results['overruled']:,} more would have, but for the grounding facts"
    yield line + f"; {results['no verdict']:,} got no verdict" * bool(results["no verdict"])


def _merged(runs: list[MutatedRun]) -> list[MutatedRun]:
    """A mutant of a shared capture is caught if any of its tests catches it."""
    groups: dict[object, list[MutatedRun]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.test):
        changes = [mutant.change for mutant in run.mutants]
        groups[(run.shared_as, *changes) if run.shared_as else id(run)].append(run)
    return [
        replace(
            group[0],
            mutants=[
                min(same, key=lambda mutant: _BEST_FIRST.index(mutant.fate))
                for same in zip(*(run.mutants for run in group), strict=True)
            ],
            judged=any(run.judged for run in group),
        )
        for group in groups.values()
    ]


def _run_lines(run: MutatedRun) -> Iterator[str]:
    by_advice = defaultdict(list)
    for mutant in run.mutants:
        if mutant.fate != "caught":
            by_advice[_advice(mutant)].append(f"  {mutant.fate}: {mutant.change}")
    if by_advice:
        yield printable(run.shared_as or run.test) + " (its judge was not asked)" * run.judged
        for advice, changes in by_advice.items():
            yield from changes
            yield from (f"    {line}" for line in advice.split("\n"))
        yield ""


def _advice(mutant: Mutant) -> str:
    if mutant.fate == "undecided":
        return "# The rerun reached no verdict, as on a replay miss."
    return mutant.assertion or "# No assertion can tell these from the true run."
