"""One run of one test on one candidate: what is asked for, and what comes back."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from pytest_agenttrace.judge.verdict import Verdict
from pytest_agenttrace.trace.form import from_json
from pytest_agenttrace.trace.model import Trace

Prompts = dict[str, str]
Trouble = Literal["budget", "outage", "fatal"]


class SearchStopped(BaseException):
    """Ends the search with the best so far. Not an `Exception`, because gepa swallows those."""

    def __init__(self, trouble: Trouble, message: str) -> None:
        super().__init__(message)
        self.trouble = trouble


@dataclass(frozen=True)
class Job:
    """`prompts` holds only the targets that differ from the original.

    `ceiling` is how many live calls the whole run may have made when this job ends.
    With `coach`, each request ends with a hint to call the first of those tools not yet called.
    With `probe`, a failed trace assertion does not end the test, so all of them are seen.
    """

    test: str
    prompts: Prompts
    ceiling: int
    coach: tuple[str, ...] = ()
    probe: bool = False


@dataclass(frozen=True)
class Expectation:
    """One trace assertion: its method, and the tools that it named with their arguments' names."""

    assertion: str
    held: bool
    wanted: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    arguments: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Rollout:
    """With `trouble`, the run says nothing of the candidate, and `message` says why.

    `replies` names each model reply that it used, whether paid for now or before.
    `reached` holds each target that was in a request, with the tools offered beside it.
    """

    passed: bool = False
    skipped: bool = False
    score: float = 0.0
    message: str = ""
    trouble: Trouble | None = None
    stored_trace: dict[str, Any] | None = None
    verdict: Verdict | None = None
    expectations: list[Expectation] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    reached: dict[str, list[str]] = field(default_factory=dict)
    temperature: float | None = 0.0

    @property
    def trace(self) -> Trace:
        return from_json(self.stored_trace) if self.stored_trace else Trace()

    @property
    def is_perfect(self) -> bool:
        return self.passed and self.score == 1


@dataclass(frozen=True)
class Failure:
    """A training test that failed, or passed with a score below 1."""

    test_id: str
    message: str
    trace: Trace
    verdict: Verdict | None


@dataclass(frozen=True)
class Case:
    """A test that can be run. `literals` are the constants in its code and parameters."""

    id: str
    split: str | None = None
    weight: float = 1.0
    literals: tuple[str, ...] = ()


# Yields the jobs' rollouts in order. It may work ahead, and is closed when no more are wanted.
Evaluate = Callable[[Iterable[Job]], Generator[Rollout]]


def default_score(passed: bool, assertions_held: int, verdicts: Iterable[Verdict]) -> float:
    """From a half to 1 for a pass, and under a half for a failure, however near it came."""
    marks = [(verdict.score - 1) / 4 for verdict in verdicts if verdict.score]
    judged = sum(marks) / len(marks) if marks else None
    if passed:
        return 1.0 if judged is None else (1 + judged) / 2
    return (assertions_held + (judged or 0) / 2) / (assertions_held + 1) / 2
