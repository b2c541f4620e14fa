"""What a traced test hands to the process that reports on the run."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

import pytest

from pytest_agenttrace.settings import Mode

Outcome = Literal["passed", "failed", "xfailed", "skipped"]


@dataclass
class RunResult:
    """One run that the test asserted on: its own, or a `capture()`.

    `changed` holds the calls gained or lost per tool, or None if the calls are as they last were.
    `export` and `old_baseline` are for a capture that several tests share.
    `lenders` are the cassettes that it borrowed from and still needs, having saved none itself.
    """

    file: str
    name: str
    mode: Mode
    trace: dict[str, Any]
    changed: dict[str, int] | None = None
    pinned: bool = False
    rerecorded: bool = False
    export: str | None = None
    old_baseline: str | None = None
    lenders: list[str] = field(default_factory=list)


@dataclass
class Result:
    """`extras` holds what other parts of the plugin noted, each under its own name."""

    outcome: Outcome
    mode: Mode
    runs: list[RunResult] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    miss: str | None = None
    drawing: str | None = None
    extras: dict[str, Any] = field(default_factory=dict)

    def attach(self, report: pytest.TestReport) -> None:
        # One ASCII string: a value that xdist cannot send may end the run with exit code 0.
        report.__dict__["agenttrace"] = json.dumps(self, default=vars)


def result_of(report: pytest.TestReport) -> Result | None:
    """The result on a traced test's teardown report."""
    text = report.__dict__.get("agenttrace")
    if text is None:
        return None
    fields = json.loads(text)
    return Result(**{**fields, "runs": [RunResult(**run) for run in fields["runs"]]})
