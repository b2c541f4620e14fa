"""How each test ended, traced or not."""

from collections import defaultdict
from dataclasses import dataclass

import pytest

_WEAKEST_FIRST = ("not run", "passed", "xfailed", "skipped", "error", "failed", "crashed")


@dataclass(slots=True)
class Ending:
    outcome: str = "not run"
    duration: float = 0.0
    message: str | None = None
    reruns: int = 0


class Outcomes:
    def __init__(self) -> None:
        self.by_test: dict[str, Ending] = defaultdict(Ending)
        self.collection_errors: dict[str, str] = {}

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.collection_errors[report.nodeid] = _message(report)
        elif report.skipped:
            self.by_test[report.nodeid] = Ending("skipped", message=_message(report))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        ending = self.by_test[report.nodeid]
        is_subtest = hasattr(report, "context")
        if is_subtest and not report.failed:
            return
        ending.duration += 0 if is_subtest else report.duration
        if report.outcome == "passed" and report.when != "call":
            return
        if str(report.outcome) == "rerun":
            ending.outcome = "not run"
            ending.reruns += 1
        elif _WEAKEST_FIRST.index(outcome := _outcome(report)) > _WEAKEST_FIRST.index(
            ending.outcome
        ):
            ending.outcome = outcome
            ending.message = None if report.passed else _message(report)


def _outcome(report: pytest.TestReport) -> str:
    if report.passed:
        return "passed" if report.when == "call" else "not run"
    if report.skipped:
        return "xfailed" if hasattr(report, "wasxfail") else "skipped"
    # xdist's report for a test whose worker died belongs to no phase.
    return {"call": "failed", "setup": "error", "teardown": "error"}.get(report.when, "crashed")


def _message(report: pytest.TestReport | pytest.CollectReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2]
    if report.skipped and (reason := getattr(report, "wasxfail", None)):
        return str(reason)
    if crash := getattr(report.longrepr, "reprcrash", None):
        return str(crash.message)
    lines = report.longreprtext.splitlines()
    return "\n".join([line[1:].strip() for line in lines if line.startswith("E  ")] or lines)
